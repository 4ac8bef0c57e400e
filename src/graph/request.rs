//! What one run is given and asked for.

use alloc::{
    string::{String, ToString},
    vec::Vec,
};
use core::fmt;

use super::{Controls, Limits, Map, VarId};
use crate::{NdArray, array::Conversion};

/// A variable's name or id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum VarRef {
    /// Its name.
    Name(String),
    /// Its id.
    Id(VarId),
}

impl From<&str> for VarRef {
    fn from(name: &str) -> Self {
        Self::Name(name.to_string())
    }
}

impl From<&String> for VarRef {
    fn from(name: &String) -> Self {
        Self::Name(name.clone())
    }
}

impl From<String> for VarRef {
    fn from(name: String) -> Self {
        Self::Name(name)
    }
}

impl From<VarId> for VarRef {
    fn from(id: VarId) -> Self {
        Self::Id(id)
    }
}

impl fmt::Display for VarRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Id(id) => id.fmt(f),
        }
    }
}

/// How far inputs may differ from what the graph declares of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Leeway {
    pub resize: bool,
    pub conversion: Conversion,
}

/// The inputs and wanted outputs of [`Graph::run`](super::Graph::run). It can be used again.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// What the run may use.
    pub limits: Limits,
    /// Its generator, cancellation and trace.
    pub controls: Controls,
    /// Whether inputs may have other dims than the graph [declares](super::Variable::dims).
    pub resize: bool,
    /// What converting an input to its declared dtype may do to it.
    pub conversion: Conversion,
    pub(super) fed: Vec<VarRef>,
    /// The place of each of those.
    places: Map<VarRef, usize>,
    pub(super) arrays: Vec<NdArray>,
    pub(super) wanted: Vec<VarRef>,
}

impl Request {
    /// No inputs, and the default results.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a variable a value, which is [converted](Self::conversion) to its declared dtype. Any variable outside
    /// loops can be fed; what would have computed it is then not run.
    pub fn feed(&mut self, variable: impl Into<VarRef>, array: NdArray) -> &mut Self {
        let variable = variable.into();
        match self.places.try_insert(variable.clone(), self.fed.len()) {
            Ok(_) => {
                self.fed.push(variable);
                self.arrays.push(array);
            }
            Err(taken) => self.arrays[*taken.entry.get()] = array,
        }
        self
    }

    pub(super) fn leeway(&self) -> Leeway {
        Leeway { resize: self.resize, conversion: self.conversion }
    }

    /// Asks for a variable. Only what the wanted ones depend on is run.
    ///
    /// If none is asked for, the run gives the results that nothing consumes and that the inputs
    /// can compute, leaving out those on branches not taken. A loss that lacks its labels does not
    /// count as a consumer.
    pub fn fetch(&mut self, variable: impl Into<VarRef>) -> &mut Self {
        self.wanted.push(variable.into());
        self
    }
}
