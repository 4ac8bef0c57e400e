//! The values of a map's shapes.

use core::ffi::c_void;

use super::{
    boundary::{
        Failure, Id, In, Out, Outcome, call, fail, give,
        interners::{Lease, Shapes, enter},
        offer,
    },
    handles::{st_interner, st_shape},
    shapes::st_dtype,
    status::{ST_NOT_FOUND, ST_NULL_POINTER, ST_OK, ST_WRONG_KIND, st_status},
};
use crate::{
    DType, Handle, Shape, Stale,
    interner::{ValueError, ValueRef, with_dense},
};

/// Fills in `value`, which is zeros, for the shape with these `words`. The value stays at that
/// address. Any status but `ST_OK` fails the call with that status; the shape then has no value, and
/// nothing is dropped. It may call the library.
pub type st_make_value = Option<
    unsafe extern "C" fn(context: *mut c_void, words: *const i64, value: *mut c_void) -> st_status,
>;

/// Is shown a shape's value in place. The value stays whole until this returns, even if the shape is
/// evicted, and holds back no other. It may call the library.
pub type st_read_value =
    Option<unsafe extern "C" fn(context: *mut c_void, shape: st_shape, value: *const c_void)>;

type Value<'a> = ValueRef<'a, [u8]>;

#[inline]
fn enter_map(handle: st_interner) -> Outcome<Lease> {
    let map = enter(handle)?;
    match map.value_bytes() {
        0 => Err(fail(ST_WRONG_KIND, "expected a map, found an st_interner with no values")),
        _ => Ok(map),
    }
}

fn given<F>(function: Option<F>) -> Outcome<F> {
    function.ok_or_else(|| fail(ST_NULL_POINTER, "a function pointer is null"))
}

/// A function that makes values, with its context.
#[derive(Clone, Copy)]
struct Maker(unsafe extern "C" fn(*mut c_void, *const i64, *mut c_void) -> st_status, *mut c_void);

impl Maker {
    fn get_or_insert<'a>(self, map: &'a Shapes, shape: &Shape) -> Outcome<Value<'a>> {
        let fill = |shape: &Shape, value: &mut [u8]| {
            // SAFETY: the caller gave this function for this context, and for values of this size.
            match unsafe { self.0(self.1, shape.words().as_ptr(), value.as_mut_ptr().cast()) } {
                ST_OK => Ok(()),
                status => Err(fail(status, "the function that makes the value failed")),
            }
        };
        map.get_or_fill_with(shape, fill).map_err(|error| match error {
            ValueError::Intern(error) => Failure::from(error),
            ValueError::Make(failure) => failure,
        })
    }

    #[inline(always)]
    fn value_of_words<'a>(self, map: &'a Shapes, words: &In<i64>) -> Outcome<Value<'a>> {
        let found = map.find_words(words.words()?).and_then(|handle| map.value(handle));
        found.map_or_else(|| words.with_shape(|shape| self.get_or_insert(map, shape)), Ok)
    }
}

fn value_of(map: &Shapes, shape: Handle) -> Outcome<Value<'_>> {
    map.value(shape).ok_or_else(|| match map.contains(shape) {
        true => fail(ST_NOT_FOUND, "the shape has no value"),
        false => Stale.into(),
    })
}

fn show(value: &Value<'_>, read: st_read_value, context: &Out<c_void>) -> Outcome {
    let (read, shape) = (given(read)?, ValueRef::handle(value).to_bits());
    // SAFETY: the caller gave this function for this context, and the value is borrowed.
    unsafe { read(context.as_ptr(), shape, value.as_ptr().cast()) };
    Ok(())
}

fn copy_out(value: &Value<'_>, copy: &Out<c_void>, size: usize) -> Outcome<st_shape> {
    copy.write_value(size, value)?;
    Ok(ValueRef::handle(value).to_bits())
}

/// Interns a shape in a map, and copies out its value, which `make` makes if there is none. `size`
/// is that of a value. `shape`, which may be null, gets the handle. Lock-free: nobody waits for
/// `make`, so calls that race may each run it. All of them get the one value that wins, and the
/// other values are dropped. Fails as `st_try_intern` does, or as `make` did.
#[unsafe(no_mangle)]
pub extern "C" fn st_get_or_insert(
    interner: st_interner,
    words: In<i64>,
    make: st_make_value,
    context: Out<c_void>,
    value: Out<c_void>,
    size: usize,
    shape: Out<st_shape>,
) -> st_status {
    offer(shape, || {
        let (map, maker) = (enter_map(interner)?, Maker(given(make)?, context.as_ptr()));
        value.check_value(size, map.value_bytes())?;
        copy_out(&maker.value_of_words(&map, &words)?, &value, size)
    })
}

/// As `st_get_or_insert`, for the dense row-major shape with these dims. `shape` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn st_get_or_insert_dims(
    interner: st_interner,
    dtype: st_dtype,
    dims: In<i64>,
    rank: usize,
    make: st_make_value,
    context: Out<c_void>,
    value: Out<c_void>,
    size: usize,
    shape: Out<st_shape>,
) -> st_status {
    offer(shape, || {
        let (map, maker) = (enter_map(interner)?, Maker(given(make)?, context.as_ptr()));
        value.check_value(size, map.value_bytes())?;
        let (dtype, dims) = (DType::from_code(dtype)?, dims.list(rank)?);
        let found = match map.find_dims(dtype, dims).and_then(|handle| map.value(handle)) {
            Some(found) => found,
            None => with_dense(dtype, dims, |shape| maker.get_or_insert(&map, shape))?,
        };
        copy_out(&found, &value, size)
    })
}

/// As `st_get_or_insert`, but shows the value to `read` in place. Use this for a value that is large,
/// or that owns something: a copy does not keep the original from being dropped.
#[unsafe(no_mangle)]
pub extern "C" fn st_get_or_insert_in_place(
    interner: st_interner,
    words: In<i64>,
    make: st_make_value,
    read: st_read_value,
    context: Out<c_void>,
) -> st_status {
    call(|| {
        let (map, maker) = (enter_map(interner)?, Maker(given(make)?, context.as_ptr()));
        given(read)?;
        show(&maker.value_of_words(&map, &words)?, read, &context)
    })
}

/// Copies out the value of a live shape, or fails with `ST_NOT_FOUND` if it has none. Lock-free.
#[unsafe(no_mangle)]
pub extern "C" fn st_value_copy(
    interner: st_interner,
    shape: st_shape,
    value: Out<c_void>,
    size: usize,
) -> st_status {
    call(|| value.write_value(size, &value_of(&*enter_map(interner)?, Id::shape(shape)?)?))
}

/// As `st_value_copy`, but shows the value to `read` in place.
#[unsafe(no_mangle)]
pub extern "C" fn st_value_read(
    interner: st_interner,
    shape: st_shape,
    read: st_read_value,
    context: Out<c_void>,
) -> st_status {
    call(|| show(&value_of(&*enter_map(interner)?, Id::shape(shape)?)?, read, &context))
}

/// Points at the value of a resident shape, or fails with `ST_RESIDENCY` or `ST_NOT_FOUND`. It is
/// the map's, and lasts until that is destroyed or no phase or hold keeps the shape any more.
#[unsafe(no_mangle)]
pub extern "C" fn st_resident_value(
    interner: st_interner,
    shape: st_shape,
    value: Out<*const c_void>,
) -> st_status {
    give(value, || {
        let (map, shape) = (enter_map(interner)?, Id::shape(shape)?);
        // Only a resident shape has an address.
        map.device_address(shape, 0)?;
        Ok(value_of(&map, shape)?.as_ptr().cast())
    })
}
