//! Reading and writing whole files, which needs `std`.

mod archive;
mod convert;
mod error;
mod format;
mod fuse;
mod map;
mod reader;
mod sequence;
mod summary;
mod values;
mod writer;

pub use convert::{Loss, convert, convert_lossy};
pub use error::{Error, ErrorKind};
pub use format::Format;
pub use reader::{Reader, load, load_all};
pub use summary::Summary;
pub use values::Entry;
pub use writer::{NpzWriter, save, save_npz, write};

/// Whatever a [`Reader`] reads. One boxed type keeps one copy of the zip code in a program.
type Stream<'a> = alloc::boxed::Box<dyn Seekable + 'a>;

trait Seekable: std::io::Read + std::io::Seek + Send {}

impl<T: std::io::Read + std::io::Seek + Send> Seekable for T {}
