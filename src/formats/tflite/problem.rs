//! What keeps a model from being imported.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::{String, ToString},
    vec::Vec,
};

use crate::ArrayError;

pub type Result<T> = core::result::Result<T, Problem>;

#[derive(Clone, Debug)]
pub enum Problem {
    /// The model makes no sense. This ends the import.
    Invalid(String),
    /// The model has something of this kind and name. The import goes on, to find them all.
    Unsupported(Feature, String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    CustomOp,
    BuiltinOp,
    Hybrid,
    Sparse,
    Uint8,
    Int16,
    Type,
    Option,
}

impl Feature {
    /// What to call several of them, and what to do about it.
    fn words(self) -> (&'static str, &'static str) {
        const FULL_INTEGER: &str = "convert with a representative dataset and TFLITE_BUILTINS_INT8";
        match self {
            Self::CustomOp => ("custom ops", "do their work in your own code, outside the model"),
            Self::BuiltinOp => ("builtin ops", "rewrite those layers with the supported ops"),
            Self::Hybrid => ("hybrid ops, with int8 weights under float activations", FULL_INTEGER),
            Self::Sparse => ("sparse tensors", "convert without EXPERIMENTAL_SPARSITY"),
            Self::Uint8 => ("uint8 tensors", FULL_INTEGER),
            Self::Int16 => ("int16 tensors", FULL_INTEGER),
            Self::Type => ("other types", "convert to float32 or int8"),
            Self::Option => ("options", "rewrite those layers without them"),
        }
    }

    pub fn named(self, name: impl ToString) -> Problem {
        Problem::Unsupported(self, name.to_string())
    }
}

pub fn invalid(fault: impl ToString) -> Problem {
    Problem::Invalid(fault.to_string())
}

impl From<ArrayError> for Problem {
    fn from(error: ArrayError) -> Self {
        invalid(error)
    }
}

/// All that a model has and that is not supported.
#[derive(Default)]
pub struct Refusals(BTreeMap<Feature, BTreeSet<String>>);

impl Refusals {
    pub fn add(&mut self, feature: Feature, name: String) {
        self.0.entry(feature).or_default().insert(name);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A sentence for each kind of feature.
    pub fn into_sentences(self) -> Vec<String> {
        let sentence = |(feature, names): (Feature, BTreeSet<String>)| {
            let (kind, remedy) = feature.words();
            format!("{kind} ({}): {remedy}", Vec::from_iter(names).join(", "))
        };
        self.0.into_iter().map(sentence).collect()
    }
}
