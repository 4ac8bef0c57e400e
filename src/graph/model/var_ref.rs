//! How a caller names a variable.

use alloc::string::{String, ToString};
use core::fmt;

use super::VarId;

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
