//! What keeps a model from being imported.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::{String, ToString},
    vec::Vec,
};

use crate::graph::LoadError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    Opset,
    Operator,
    Attribute,
    Type,
    Sparse,
}

impl Feature {
    fn plural(self) -> &'static str {
        match self {
            Self::Opset => "opsets",
            Self::Operator => "operators",
            Self::Attribute => "attributes",
            Self::Type => "types",
            Self::Sparse => "sparse or segmented tensors",
        }
    }
}

/// All that is wrong with a model. An import goes on to its end, to find all that is unsupported.
#[derive(Default)]
pub struct Problems {
    unsupported: BTreeMap<Feature, BTreeSet<String>>,
    /// The first thing that made no sense.
    invalid: Option<String>,
}

impl Problems {
    pub fn refuse(&mut self, feature: Feature, name: impl ToString) {
        self.unsupported.entry(feature).or_default().insert(name.to_string());
    }

    pub fn invalid(&mut self, fault: impl ToString) {
        self.invalid.get_or_insert_with(|| fault.to_string());
    }

    pub fn is_empty(&self) -> bool {
        self.unsupported.is_empty() && self.invalid.is_none()
    }

    /// What is unsupported comes first, since it may be why something else seems to make no sense.
    pub fn into_result(self) -> Result<(), LoadError> {
        let list = |(feature, names): (Feature, BTreeSet<String>)| {
            format!("{} ({})", feature.plural(), Vec::from_iter(names).join(", "))
        };
        match self.unsupported.is_empty() {
            true => self.invalid.map_or(Ok(()), |fault| Err(LoadError::InvalidOnnx(fault))),
            false => {
                Err(LoadError::UnsupportedOnnx(self.unsupported.into_iter().map(list).collect()))
            }
        }
    }
}

/// A name from a file, as a message may show it: quoted, escaped, and cut short if it is very long.
pub fn quoted(name: &str) -> String {
    format!("{:?}", &name[..name.floor_char_boundary(200)])
}
