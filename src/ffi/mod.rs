//! The C API. `include/shapetrie.h` is generated from this module, and `docs/c-api.md` is its
//! manual. Rust callers have no use for it, other than to test it.
//!
//! [`boundary`] holds the pointers, handles and failures that every function goes through. Each
//! other file is one area of the header, and only translates to and from its layer.

#![expect(unsafe_code, reason = "`no_mangle`; outside `boundary`, each block gives its reason")]
#![expect(non_camel_case_types, reason = "the types have the names that C sees")]
#![allow(missing_debug_implementations, clippy::too_many_arguments)]

// In the sequence of the header, which the blank lines keep rustfmt from sorting.
pub mod status;

#[cfg(feature = "std")]
pub mod errors;

pub mod handles;

pub mod boundary;

#[cfg(all(feature = "ffi-panic", feature = "alloc", not(feature = "std")))]
pub mod critical_section;

pub mod shapes;

pub mod derived;

pub mod interner;

pub mod phases;

pub mod maps;

pub mod values;

pub mod inspection;

pub mod random;

pub mod npy;

pub mod quantization;

pub mod images;

#[cfg(feature = "alloc")]
pub mod arrays;

#[cfg(feature = "alloc")]
pub mod views;

#[cfg(feature = "alloc")]
pub mod elements;

#[cfg(feature = "alloc")]
pub mod caches;

#[cfg(feature = "std")]
pub mod npy_files;

#[cfg(feature = "alloc")]
pub mod ops;

#[cfg(feature = "alloc")]
pub mod contexts;

#[cfg(feature = "alloc")]
pub mod graphs;

#[cfg(feature = "alloc")]
pub mod builder;

#[cfg(feature = "alloc")]
pub mod requests;

#[cfg(feature = "alloc")]
pub mod store;

#[cfg(feature = "alloc")]
pub mod sessions;

#[cfg(feature = "alloc")]
pub mod scopes;

#[cfg(feature = "alloc")]
pub mod limits;

#[cfg(feature = "alloc")]
pub mod controls;

#[cfg(feature = "alloc")]
pub mod traces;

#[cfg(feature = "alloc")]
pub mod functions;

#[cfg(feature = "alloc")]
pub mod lifecycle;

#[cfg(feature = "alloc")]
pub mod managers;
