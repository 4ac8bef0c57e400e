//! Arithmetic and functions of the working types, in forms that the compiler can vectorise.

mod float;
mod fold;
mod number;
mod single;
#[cfg(not(target_os = "none"))]
pub(crate) mod vector;

pub(crate) use float::Float;
pub(crate) use fold::{largest_of, sum_of};
pub(crate) use number::Number;
