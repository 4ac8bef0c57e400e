//! Making interners whose shapes own values.

use core::ffi::c_void;

use super::{
    boundary::{In, Loan, Out, Outcome, fail, give, interners::Destructor, st_memory},
    handles::st_interner,
    interner::{attach, create_in, st_config},
    status::{ST_BAD_PARAMS, st_status},
};
use crate::{
    Config,
    interner::{ArenaError, Lent, ValueLayout},
};

/// Ends a value: once, when its shape is evicted or its interner freed, and never while it is read.
/// It runs in whichever call lets go last, perhaps in an interrupt handler. Of the library, it may
/// call only `st_destroy`.
pub type st_drop_value = Option<unsafe extern "C" fn(context: *mut c_void, value: *mut c_void)>;

/// What each shape of a *map* can own. A map is an `st_interner`, and takes all the same calls.
#[repr(C)]
pub struct st_value_type {
    /// The bytes of a value, as from `sizeof`; from 1 to 2^31.
    pub size: usize,
    /// Its alignment, as from `alignof`.
    pub align: usize,
    /// May be null. If it is not, nobody can attach to the map.
    pub drop: st_drop_value,
    /// Passed to `drop`. It must last until the map is freed.
    pub context: Out<c_void>,
}

impl st_value_type {
    fn layout(&self) -> Outcome<ValueLayout> {
        let Self { size, align, .. } = *self;
        if (1..=1 << 31).contains(&size) && align.is_power_of_two() && size & (align - 1) == 0 {
            return Ok(ValueLayout { size, align, is_copied: false });
        }
        Err(fail(ST_BAD_PARAMS, format_args!("no value has size {size} and alignment {align}")))
    }

    fn destructor(&self) -> Option<Destructor> {
        self.drop.map(|function| Destructor { function, context: self.context.as_ptr() })
    }
}

/// The bytes that a map needs, rounded up to a multiple of 8. See `ST_MAP_BYTES`.
#[unsafe(no_mangle)]
pub extern "C" fn st_map_bytes(
    config: In<st_config>,
    values: In<st_value_type>,
    bytes: Out<usize>,
) -> st_status {
    give(bytes, || {
        let config = Config::from(config.get()?);
        config.validate()?;
        let exact = Lent::bytes(config, values.get()?.layout()?);
        let too_many = ArenaError::OutOfMemory { needed: exact as u64 };
        Ok(exact.checked_next_multiple_of(Lent::ALIGN).ok_or(too_many)?)
    })
}

/// As `st_interner_create_in`, for a map. The memory is also aligned for a value.
#[unsafe(no_mangle)]
pub extern "C" fn st_map_create_in(
    arena: In<st_memory>,
    config: In<st_config>,
    values: In<st_value_type>,
    interner: Out<st_interner>,
) -> st_status {
    let loan = Loan::take(&arena);
    give(interner, || {
        let values = values.get()?;
        create_in(loan?, config.get()?, values.layout()?, values.destructor())
    })
}

/// As `st_interner_attach`, for a map whose values have this size and alignment, and no `drop`.
#[unsafe(no_mangle)]
pub extern "C" fn st_map_attach(
    arena: In<st_memory>,
    values: In<st_value_type>,
    interner: Out<st_interner>,
) -> st_status {
    let loan = Loan::take(&arena);
    give(interner, || match values.get()? {
        values if values.drop.is_none() => attach(loan?, values.layout()?),
        _ => Err(fail(ST_BAD_PARAMS, "values that peers share cannot have a drop function")),
    })
}

/// An empty map on the heap.
#[cfg(feature = "alloc")]
#[unsafe(no_mangle)]
pub extern "C" fn st_map_create(
    config: In<st_config>,
    values: In<st_value_type>,
    interner: Out<st_interner>,
) -> st_status {
    give(interner, || {
        let values = values.get()?;
        super::interner::create(config.get()?, values.layout()?, values.destructor())
    })
}
