//! Rewriting a file in the form that flash and memory maps can use in place.

use alloc::{format, string::String, vec::Vec};
use core::fmt;
use std::path::Path;

use super::{Entry, Error, ErrorKind, Format, NpzWriter, Reader, save, values::scalars, writer};
use crate::{
    ArrayError, DType, NdArray,
    array::{Conversion, Scalar},
};

/// The values of one array that its new dtype could not hold: those that became infinite, and the
/// integers and bools, old or new, that differ from their source. Rounding a float is no loss.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Loss {
    /// The array's name, if it has one.
    pub name: Option<String>,
    /// The new dtype.
    pub dtype: DType,
    /// How many values were lost.
    pub count: usize,
    /// The first of them, and what it became.
    pub example: (Scalar, Scalar),
}

/// Rewrites a file's arrays as [`save`] or [`save_npz`](super::save_npz) would, one at a time and
/// converted to `dtype` if there is one. That [may round a float](Conversion::Checked), but lose
/// nothing else. In an npz, unnamed arrays become `arr_0`, `arr_1` and so on. `path` may be the
/// file that is being read.
///
/// ```
/// use shapetrie::{DType, NdArray, npy::{self, Format, Reader}};
///
/// # let folder = tempfile::tempdir()?;
/// # let (wide, narrow) = (folder.path().join("wide.npy"), folder.path().join("narrow.npz"));
/// npy::save(&wide, &NdArray::from_slice(&[2], &[1.0, 300.0])?)?;
/// assert!(npy::convert(Reader::open(&wide)?, &narrow, Format::Npz, Some(DType::U8)).is_err());
/// npy::convert(Reader::open(&wide)?, &narrow, Format::Npz, Some(DType::U16))?;
/// assert_eq!(Reader::open(&narrow)?.read_named("arr_0")?.array.as_slice::<u16>()?, [1, 300]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If any array cannot be read, converted or written, or an npy file is asked of more arrays than
/// one, or of none. Whatever is at `path` is then left as it was.
pub fn convert(
    input: Reader<'_>,
    path: impl AsRef<Path>,
    format: Format,
    dtype: Option<DType>,
) -> Result<(), Error> {
    rewrite(input, path.as_ref(), format, dtype, &mut |entry, dtype| {
        entry.array.convert(dtype, Conversion::Checked)
    })
}

/// As [`convert`], but [casts](crate::array::Array::cast) whatever the values, and says what was lost.
///
/// # Errors
/// As [`convert`], except that no value is refused.
pub fn convert_lossy(
    input: Reader<'_>,
    path: impl AsRef<Path>,
    format: Format,
    dtype: DType,
) -> Result<Vec<Loss>, Error> {
    let mut losses = Vec::new();
    rewrite(input, path.as_ref(), format, Some(dtype), &mut |entry, dtype| {
        let cast = entry.array.cast(dtype)?;
        losses.extend(Loss::between(&entry.array, &cast, entry.name.clone()));
        Ok(cast)
    })?;
    Ok(losses)
}

fn rewrite(
    mut input: Reader<'_>,
    path: &Path,
    format: Format,
    dtype: Option<DType>,
    convert: &mut dyn FnMut(&Entry, DType) -> Result<NdArray, ArrayError>,
) -> Result<(), Error> {
    dtype.map(writer::spell).transpose()?;
    let mut cast = |entry: Entry| match dtype {
        Some(dtype) if dtype != entry.array.dtype() => {
            convert(&entry, dtype).map_err(|error| match &entry.name {
                Some(name) => ErrorKind::from(error).in_member(name),
                None => error.into(),
            })
        }
        _ => Ok(entry.array),
    };
    // Either way the input is closed before its name is reused, which Windows insists on.
    match format {
        Format::Npy => {
            let array = cast(input.read_only_array()?)?;
            drop(input);
            save(path, &array)
        }
        Format::Npz => writer::replace(path, format, move |file| {
            let mut archive = NpzWriter::new(file);
            for (index, entry) in input.entries().enumerate() {
                let entry = entry?;
                let name = entry.name.clone().unwrap_or_else(|| format!("arr_{index}"));
                archive.add(&name, &cast(Entry { name: Some(name.clone()), ..entry })?)?;
            }
            archive.finish().map(drop)
        }),
    }
}

impl Loss {
    /// What a cast lost, if anything, given the array before and after it.
    pub fn between(before: &NdArray, after: &NdArray, name: Option<String>) -> Option<Self> {
        let (before, after) = (before.view(), after.view());
        let mut lost =
            scalars(&before).zip(scalars(&after)).filter(|&(old, new)| match (old, new) {
                (Scalar::Single(_) | Scalar::Double(_), Scalar::Single(_) | Scalar::Double(_)) => {
                    old.is_finite() && !new.is_finite()
                }
                _ => whole(old) != whole(new),
            });
        let example = lost.next()?;
        Some(Self { name, dtype: after.dtype(), count: 1 + lost.count(), example })
    }
}

/// The value, if it is whole. Floats beyond 2^127 saturate.
fn whole(value: Scalar) -> Option<i128> {
    match value {
        Scalar::Bool(value) => Some(value.into()),
        Scalar::Signed(value) => Some(value.into()),
        Scalar::Unsigned(value) => Some(value.into()),
        Scalar::Single(value) => whole(Scalar::Double(value.into())),
        Scalar::Double(value) => (value.fract() == 0.0).then_some(value as i128),
    }
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, dtype, count, example: (old, new) } = self;
        write!(f, "{dtype} cannot hold {count} of the values")?;
        if let Some(name) = name {
            write!(f, " of {name:?}")?;
        }
        write!(f, ": {old} became {new}")
    }
}
