//! Writing arrays: little-endian, row-major, and with the values aligned to 64 bytes.

use alloc::{collections::BTreeSet, format, string::String, vec::Vec};
use core::fmt;
use std::{
    fs::File,
    io::{BufWriter, Seek, Write},
    path::Path,
};

use zip::{CompressionMethod, ZipWriter, result::ZipError, write::SimpleFileOptions};

use super::{Error, ErrorKind, Format, error::MAX_NAME_LEN, fuse::Fuse, values::swap_bytes};
use crate::{
    DType, Order,
    array::{Array, Backing, View},
    npy::{ByteOrder, descr, header::MAGIC},
};

const ALIGN: usize = 64;

/// The most bytes of a strided array that are gathered at a time.
const SLAB: usize = 8 << 20;

/// Saves an array as an npy file. It is replaced whole, or on any error left as it was, as
/// [`file`](crate::file) describes.
///
/// # Errors
/// As [`write`](fn@write), or as [`check_target`](crate::file::check_target).
pub fn save(path: impl AsRef<Path>, array: &Array<impl Backing>) -> Result<(), Error> {
    replace(path.as_ref(), Format::Npy, |file| write(file, array))
}

/// Saves named arrays as an uncompressed npz file, which is replaced as by [`save`].
///
/// # Errors
/// As [`save`] and [`NpzWriter::add`].
pub fn save_npz<'a, S: Backing + 'a>(
    path: impl AsRef<Path>,
    arrays: impl IntoIterator<Item = (impl AsRef<str>, &'a Array<S>)>,
) -> Result<(), Error> {
    replace(path.as_ref(), Format::Npz, |file| {
        let mut archive = NpzWriter::new(file);
        arrays.into_iter().try_for_each(|(name, array)| archive.add(name.as_ref(), array))?;
        archive.finish().map(drop)
    })
}

pub(super) fn replace(
    path: &Path,
    format: Format,
    write: impl FnOnce(&mut BufWriter<&File>) -> Result<(), Error>,
) -> Result<(), Error> {
    crate::file::replace(path, format.extension(), |error| ErrorKind::Write(error).into(), write)
}

/// Writes an array of any layout as an npy image, without making a second copy of it.
///
/// ```
/// use shapetrie::{NdArray, npy};
///
/// let mut bytes = Vec::new();
/// npy::write(&mut bytes, &NdArray::from_slice(&[2, 2], &[1_u8, 2, 3, 4])?.transpose())?;
/// assert_eq!(npy::Image::parse(&bytes)?.as_slice::<u8>()?, [1, 3, 2, 4]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If writing fails, or the dtype is bfloat16, which NumPy lacks.
pub fn write(mut out: impl Write, array: &Array<impl Backing>) -> Result<(), Error> {
    let array = array.view();
    Ok(write_image(&mut out, &header(&array)?, array)?)
}

/// Writes an npz archive, one array at a time.
///
/// ```
/// use std::io::Cursor;
/// use shapetrie::{DType, NdArray, npy::{NpzWriter, Reader}};
///
/// let mut archive = NpzWriter::new(Cursor::new(Vec::new())).compressed();
/// archive.add("mask", &NdArray::zeros(DType::Bool, &[100, 100])?)?;
/// let file = archive.finish()?;
/// assert!(file.get_ref().len() < 1000);
/// assert!(Reader::new(file)?.names().eq(["mask"]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct NpzWriter<W: Write + Seek> {
    zip: ZipWriter<Fuse<W>>,
    options: SimpleFileOptions,
    names: BTreeSet<String>,
}

impl<W: Write + Seek> NpzWriter<W> {
    /// Starts an uncompressed archive, whose values can be used in place.
    pub fn new(out: W) -> Self {
        let stored = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored);
        let options = stored.with_alignment(ALIGN as u16);
        Self { zip: ZipWriter::new(Fuse::new(out)), options, names: BTreeSet::new() }
    }

    /// Deflates the arrays that are added from here on.
    #[must_use]
    pub fn compressed(self) -> Self {
        let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated);
        Self { options, ..self }
    }

    /// Adds an array as the member `name.npy`.
    ///
    /// # Errors
    /// As [`write`](fn@write), or if the name is taken or invalid.
    pub fn add(&mut self, name: &str, array: &Array<impl Backing>) -> Result<(), Error> {
        self.add_view(name, array.view()).map_err(|cause| cause.in_member(name))
    }

    fn add_view(&mut self, name: &str, array: View<'_>) -> Result<(), ErrorKind> {
        let (header, member) = (header(&array)?, format!("{name}.npy"));
        // Python cuts a member's name at its first NUL.
        if member.contains('\0') || name.len() > MAX_NAME_LEN {
            return Err(ErrorKind::InvalidName);
        }
        if !self.names.insert(name.into()) {
            return Err(ErrorKind::DuplicateName);
        }
        // Well short of 4 GiB, as deflating can add a little.
        let zip64 = byte_len(&array) >= 1 << 31;
        self.zip.start_file(member, self.options.large_file(zip64)).map_err(from_zip)?;
        write_image(&mut self.zip, &header, array)
    }

    /// Writes the archive's directory and gives the writer back.
    ///
    /// # Errors
    /// If writing fails, or has failed before.
    pub fn finish(self) -> Result<W, Error> {
        Ok(self.zip.finish().map_err(from_zip)?.into_inner().map_err(ErrorKind::Write)?)
    }
}

impl<W: Write + Seek> fmt::Debug for NpzWriter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NpzWriter").field("names", &self.names).finish_non_exhaustive()
    }
}

fn from_zip(error: ZipError) -> ErrorKind {
    ErrorKind::Write(error.into())
}

fn byte_len(array: &View<'_>) -> usize {
    array.len() * array.dtype().size()
}

pub(super) fn spell(dtype: DType) -> Result<(char, &'static str), ErrorKind> {
    descr::spell(dtype).ok_or(ErrorKind::NoNpyForm { dtype })
}

/// A header of format 1.0, which has room for any shape of rank 32.
fn header(array: &View<'_>) -> Result<Vec<u8>, ErrorKind> {
    let (mark, name) = spell(array.dtype())?;
    let dims = match array.dims() {
        // libnd4j can mark any dims as empty, but NumPy needs a zero among them.
        dims if array.is_empty() && !dims.contains(&0) => "0,".into(),
        [dim] => format!("{dim},"),
        dims => dims.iter().map(|dim| format!("{dim}")).collect::<Vec<_>>().join(", "),
    };
    let text = format!("{{'descr': '{mark}{name}', 'fortran_order': False, 'shape': ({dims}), }}");
    let fixed = MAGIC.len() + 4;
    let len = (fixed + text.len() + 1).next_multiple_of(ALIGN) - fixed;
    let padded = format!("{text:<width$}\n", width = len - 1);
    Ok([MAGIC, &[1, 0][..], &(len as u16).to_le_bytes(), padded.as_bytes()].concat())
}

fn write_image(out: &mut dyn Write, header: &[u8], array: View<'_>) -> Result<(), ErrorKind> {
    out.write_all(header).map_err(ErrorKind::Write)?;
    write_values(out, array)
}

/// Writes contiguous values as they lie, and halves other arrays until they are small to gather.
fn write_values(out: &mut dyn Write, array: View<'_>) -> Result<(), ErrorKind> {
    let little = ByteOrder::NATIVE == ByteOrder::Little;
    if little && let Ok(bytes) = array.as_bytes(Order::RowMajor) {
        return out.write_all(bytes).map_err(ErrorKind::Write);
    }
    if byte_len(&array) > SLAB
        && let Some((axis, &dim)) = (0..).zip(array.dims()).find(|&(_, &dim)| dim > 1)
    {
        write_values(out, array.clone().slice_axis(axis, ..dim / 2)?)?;
        return write_values(out, array.slice_axis(axis, dim / 2..)?);
    }
    let slab = array.to_contiguous(Order::RowMajor)?;
    if little {
        return write_values(out, slab.view());
    }
    let mut bytes = slab.as_bytes(Order::RowMajor)?.to_vec();
    swap_bytes(&mut bytes, array.dtype());
    out.write_all(&bytes).map_err(ErrorKind::Write)
}
