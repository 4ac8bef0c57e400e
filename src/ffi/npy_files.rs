//! npy and npz files.

use alloc::vec::Vec;
use core::ffi::{c_char, c_void};

use super::{
    arrays::st_array,
    boundary::{
        In, Loan, Out, Outcome, array, call, fail, give,
        objects::{self, Exclusive},
        st_memory,
    },
    status::{ST_NOT_FOUND, st_status},
};
use crate::npy::{self, Reader};

/// An open npy or npz file, for one call at a time. Its arrays outlive it.
pub type st_npy_file = u64;

objects::kinds!(NpyFile => Exclusive<Reader<'static>>);

fn with<R>(file: st_npy_file, body: impl FnOnce(&mut Reader<'static>) -> Outcome<R>) -> Outcome<R> {
    objects::with(file, body)
}

/// Opens a file of either format.
#[unsafe(no_mangle)]
pub extern "C" fn st_npy_open(path: In<c_char>, file: Out<st_npy_file>) -> st_status {
    give(file, || objects::insert_exclusive(Reader::open(path.path()?)?))
}

/// Opens a file in lent memory, which must not change. Arrays that are uncompressed, aligned and in
/// native byte order are read-only views of it, and others are copies.
#[unsafe(no_mangle)]
pub extern "C" fn st_npy_open_memory(memory: In<st_memory>, file: Out<st_npy_file>) -> st_status {
    let loan = Loan::take(&memory);
    give(file, || objects::insert_exclusive(Reader::from_buffer(loan?.into_buffer())?))
}

/// The number of arrays.
#[unsafe(no_mangle)]
pub extern "C" fn st_npy_count(file: st_npy_file, count: Out<usize>) -> st_status {
    give(count, || with(file, |reader| Ok(reader.len())))
}

/// The name of an archive's array. Those of an npy file have none.
#[unsafe(no_mangle)]
pub extern "C" fn st_npy_name(
    file: st_npy_file,
    index: usize,
    text: Out<c_char>,
    capacity: usize,
    length: Out<usize>,
) -> st_status {
    let absent = || fail(ST_NOT_FOUND, format_args!("the file has no name at index {index}"));
    call(|| {
        with(file, |reader| {
            text.write_text(capacity, &length, reader.names().nth(index).ok_or_else(absent)?)
        })
    })
}

/// Reads an array by its place in the file.
#[unsafe(no_mangle)]
pub extern "C" fn st_npy_read(file: st_npy_file, index: usize, array: Out<st_array>) -> st_status {
    give(array, || with(file, |reader| array::insert(reader.read(index)?.array)))
}

/// Reads an archive's array by its name.
#[unsafe(no_mangle)]
pub extern "C" fn st_npy_read_named(
    file: st_npy_file,
    name: In<c_char>,
    array: Out<st_array>,
) -> st_status {
    give(array, || with(file, |reader| array::insert(reader.read_named(name.text()?)?.array)))
}

/// Saves an npy file, which is replaced whole or left as it was.
#[unsafe(no_mangle)]
pub extern "C" fn st_npy_save(path: In<c_char>, array: st_array) -> st_status {
    call(|| Ok(npy::save(path.path()?, &**array::get(array)?)?))
}

/// Saves `count` named arrays as an uncompressed npz file, in the same way.
#[unsafe(no_mangle)]
pub extern "C" fn st_npz_save(
    path: In<c_char>,
    names: In<In<c_char>>,
    arrays: In<st_array>,
    count: usize,
) -> st_status {
    call(|| {
        let (names, arrays) = (names.texts(count)?, array::get_all(&arrays, count)?);
        Ok(npy::save_npz(path.path()?, names.iter().zip(&arrays))?)
    })
}

/// An array's npy image, as a list of bytes.
#[unsafe(no_mangle)]
pub extern "C" fn st_npy_encode(
    array: st_array,
    image: Out<c_void>,
    capacity: usize,
    size: Out<usize>,
) -> st_status {
    call(|| {
        let (array, mut bytes) = (array::get(array)?, Vec::new());
        /// More than the header of any array takes.
        const HEADER: usize = 1024;
        let needed = array.len() * array.dtype().size() + HEADER;
        bytes
            .try_reserve_exact(needed)
            .or(Err(crate::ArrayError::OutOfMemory { bytes: needed }))?;
        npy::write(&mut bytes, &**array)?;
        image.write_bytes(capacity, &size, bytes.len(), || Ok(bytes))
    })
}
