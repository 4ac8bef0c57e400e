//! The results of a run, as arrays of their own.

use alloc::{string::String, vec::Vec};
use core::ops::{Deref, Index};

use crate::{NdArray, graph::VarId};

/// One result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Output {
    /// The variable's node id and output index.
    pub id: VarId,
    /// Its name, or its id as text if it has none.
    pub name: String,
    /// Its value, which may share a buffer with an input, a weight or another result.
    pub array: NdArray,
}

/// The results of a run in the order they were asked for: libnd4j's `VariablesSet`. Indexing by
/// place or by name gives an array, and panics if there is none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outputs(pub(crate) Vec<Output>);

impl Outputs {
    /// The array with this name.
    pub fn named(&self, name: &str) -> Option<&NdArray> {
        self.0.iter().find(|output| output.name == name).map(|output| &output.array)
    }
}

impl Deref for Outputs {
    type Target = [Output];

    fn deref(&self) -> &[Output] {
        &self.0
    }
}

impl Index<&str> for Outputs {
    type Output = NdArray;

    fn index(&self, name: &str) -> &NdArray {
        self.named(name).unwrap_or_else(|| panic!("there is no output {name:?}"))
    }
}

impl Index<usize> for Outputs {
    type Output = NdArray;

    fn index(&self, place: usize) -> &NdArray {
        &self.0[place].array
    }
}

impl IntoIterator for Outputs {
    type Item = Output;
    type IntoIter = alloc::vec::IntoIter<Output>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a> IntoIterator for &'a Outputs {
    type Item = &'a Output;
    type IntoIter = core::slice::Iter<'a, Output>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}
