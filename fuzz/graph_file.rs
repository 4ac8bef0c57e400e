//! What the graph targets share.

use std::{fmt::Display, sync::LazyLock};

use shapetrie::ops::Registry;

pub static REGISTRY: LazyLock<Registry> = LazyLock::new(Registry::standard);

/// The value, or nothing once the error has proved safe to print.
pub fn printable<T>(result: Result<T, impl Display>) -> Option<T> {
    result.map_err(|error| assert!(!error.to_string().contains(char::is_control), "{error}")).ok()
}
