//! Tensor shapes, interned in fixed memory, on a server or inside an interrupt handler.
//!
//! ```
//! use shapetrie::{DType, ShapeBuf, StaticInterner};
//!
//! static SHAPES: StaticInterner<1024, 4> = StaticInterner::new();
//!
//! let handle = SHAPES.try_intern(&ShapeBuf::new(DType::F32, &[1, 12, 77, 64])?)?;
//! assert_eq!(SHAPES.resolve(handle)?.strides(), [59136, 4928, 64, 1]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`shape`] has the shapes themselves, and [`interner`] turns them into 8-byte [`Handle`]s.
//! Neither needs `std` or a heap, and nor do the `runtime` of compiled models, [`random`] and the
//! headers of [`npy`].
//!
//! | Feature | Adds |
//! |---|---|
//! | `interner-alloc` | `HeapInterner` |
//! | `interner-std` | that, the retrying `intern`, `global()`, crossbeam epochs and backtraces |
//! | `alloc` | `interner-alloc`, and the modules `array`, `ops`, `graph`, `formats` and `compile` |
//! | `std` (default) | all of those, files and threads |
//! | `trace` | reading, replaying and sizing traces of shapes |
//! | `onnx` | importing ONNX models |
//! | `cli` | the `shapetrie` command |
//! | `ffi`, `ffi-panic` | the C API; the panic handler and allocator that it needs without `std` |
//! | `arbitrary` | `Arbitrary` for the value types, for fuzzing |
//! | `ndarray` | zero-copy conversion to and from the `ndarray` crate |
//! | `defmt` | `defmt::Format` for the value and error types |
//! | `rand_core` | the `rand_core` traits for [`random::Generator`] |
//!
//! A target with no operating system (`target_os = "none"`) is taken for a small machine: code and
//! buffers are then sized for a microcontroller. That changes no result and removes no capability.

#![no_std]
#![cfg_attr(
    all(test, not(clippy)),
    allow(unused, reason = "the unit tests have only part of `ffi`")
)]

#[cfg(feature = "interner-alloc")]
extern crate alloc;
#[cfg(any(feature = "interner-std", feature = "arbitrary", test, loom, shuttle))]
extern crate std;

// First, since later modules use its macros.
#[cfg(all(feature = "alloc", not(any(loom, shuttle))))]
#[macro_use]
pub mod ops;

#[cfg(feature = "alloc")]
#[cfg_attr(any(loom, shuttle), allow(unused, reason = "parts serve `ops` alone"))]
pub mod array;
#[cfg(all(feature = "alloc", not(any(loom, shuttle))))]
pub mod compile;
#[cfg(all(feature = "ffi", any(not(test), clippy), not(any(loom, shuttle))))]
#[doc(hidden)]
pub mod ffi;
/// The unit tests take only the part that they test. An exported function is always compiled, with
/// all that it calls, so the rest would have them build the whole crate a second time.
#[cfg(all(feature = "ffi", test, not(any(clippy, loom, shuttle))))]
#[allow(unsafe_code, non_camel_case_types)]
mod ffi {
    mod boundary;
    #[cfg(feature = "std")]
    mod errors;
    mod status;
}
#[cfg(feature = "std")]
pub mod file;
#[cfg(all(feature = "alloc", not(any(loom, shuttle))))]
pub mod formats;
#[cfg(all(feature = "alloc", not(any(loom, shuttle))))]
pub mod graph;
pub mod interner;
#[cfg_attr(any(loom, shuttle), allow(unused, reason = "parts serve `ops` alone"))]
pub mod ir;
#[cfg_attr(any(loom, shuttle), allow(unused, reason = "parts serve `ops` alone"))]
mod kernels;
pub mod npy;
pub mod random;
#[cfg(not(any(loom, shuttle)))]
pub mod runtime;
pub mod shape;
#[cfg(feature = "alloc")]
#[cfg_attr(any(loom, shuttle), allow(unused, reason = "parts serve `graph` alone"))]
mod sync;
#[cfg(feature = "trace")]
pub mod trace;

#[cfg(feature = "alloc")]
pub use array::{ArrayError, NdArray};
#[cfg(all(feature = "interner-std", not(any(loom, shuttle))))]
pub use interner::global;
#[cfg(not(any(loom, shuttle)))]
pub use interner::{BufferInterner, BufferShapeMap};
pub use interner::{
    Config, Handle, InternError, Interner, Phase, Stale, StaticInterner, StaticShapeMap,
};
#[cfg(feature = "interner-alloc")]
pub use interner::{HeapInterner, HeapShapeMap};
pub use shape::{DType, Flags, Order, Shape, ShapeBuf, ShapeError};

#[cfg(all(doctest, feature = "std"))]
mod manual;
