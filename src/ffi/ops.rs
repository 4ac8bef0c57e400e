//! The list of ops, their arguments, and the thresholds for threads.

use alloc::string::String;
use core::{ffi::c_char, fmt};

use super::{
    arrays::st_array,
    boundary::{In, Out, Outcome, array, call, fail, give},
    shapes::st_dtype,
    status::{ST_BAD_INPUT, st_status},
};
use crate::{
    DType,
    array::Thresholds,
    graph::Logic,
    ops::{Args, OpClass, Registry, Spelling, name_hash},
};

pub(super) fn registry() -> &'static Registry {
    core::cfg_select! {
        feature = "std" => {
            static REGISTRY: std::sync::OnceLock<Registry> = std::sync::OnceLock::new();
            REGISTRY.get_or_init(Registry::standard)
        }
        _ => {
            static REGISTRY: spin::Once<Registry> = spin::Once::new();
            static PUBLISHING: crate::sync::Lock<()> = crate::sync::Lock::new(());
            // `Once` spins while another task initialises it, so that is done under the lock.
            REGISTRY.get().unwrap_or_else(|| {
                let mut made = Some(Registry::standard());
                PUBLISHING.with(|()| REGISTRY.call_once(|| made.take().expect("taken once")))
            })
        }
    }
}

pub(super) fn op_named(name: &In<c_char>) -> Outcome<Spelling> {
    let name = name.text()?;
    registry().find(name).ok_or_else(|| fail(ST_BAD_INPUT, format_args!("there is no op {name:?}")))
}

/// The class of custom ops, whose numbers are the hashes of their names.
pub const ST_OP_CUSTOM: i32 = 21;

pub(super) fn op_numbered(class: i32, number: i64) -> Outcome<Spelling> {
    let found = match i8::try_from(class).map(OpClass) {
        Ok(OpClass::CUSTOM) => registry().find_hash(number),
        Ok(class) => registry().find_legacy(class, number, ""),
        Err(_) => None,
    };
    found.ok_or_else(|| fail(ST_BAD_INPUT, format_args!("class {class} has no op {number}")))
}

/// libnd4j's `getAllOperations`: for each class its number, a space, "hash:number:name<<" for each
/// op, and ">>". The last class, 119, has the logic ops, which run only in graphs and states.
#[unsafe(no_mangle)]
pub extern "C" fn st_op_listing(
    text: Out<c_char>,
    capacity: usize,
    length: Out<usize>,
) -> st_status {
    let listing = fmt::from_fn(|f| {
        write!(f, "{}{} ", registry().listing(), OpClass::LOGIC.0)?;
        Logic::ALL.iter().try_for_each(|&op| write!(f, "-1:{}:{}<<", op as i32, op.name()))?;
        f.write_str(">>")
    });
    call(|| text.write_text(capacity, &length, listing))
}

/// The number under which libnd4j knows the custom op of this name.
#[unsafe(no_mangle)]
pub extern "C" fn st_op_hash(name: In<c_char>, hash: Out<i64>) -> st_status {
    give(hash, || Ok(name_hash(name.text()?)))
}

/// How much work each thread must get before an operation is split, in the whole process.
#[repr(C)]
pub struct st_thresholds {
    /// Elements: 1024 at first.
    pub elements: usize,
    /// TADs: 1 at first.
    pub tads: usize,
}

/// Reads the thresholds.
#[unsafe(no_mangle)]
pub extern "C" fn st_thresholds_get(thresholds: Out<st_thresholds>) -> st_status {
    give(thresholds, || {
        Ok(st_thresholds { elements: Thresholds::elements(), tads: Thresholds::tads() })
    })
}

/// Sets the thresholds. As in libnd4j, 0 leaves one as it is.
#[unsafe(no_mangle)]
pub extern "C" fn st_thresholds_set(thresholds: In<st_thresholds>) -> st_status {
    call(|| {
        let thresholds = thresholds.get()?;
        Thresholds::set_elements(thresholds.elements);
        Thresholds::set_tads(thresholds.tads);
        Ok(())
    })
}

/// The arguments of an op; all zero for none. A call that takes them copies every list.
#[repr(C)]
pub struct st_args {
    /// libnd4j's "t" arguments.
    pub floats: In<f64>,
    /// Their number.
    pub float_count: usize,
    /// The "i" arguments.
    pub ints: In<i64>,
    /// Their number.
    pub int_count: usize,
    /// The "b" arguments.
    pub bools: In<bool>,
    /// Their number.
    pub bool_count: usize,
    /// The "d" arguments.
    pub dtypes: In<st_dtype>,
    /// Their number.
    pub dtype_count: usize,
    /// The "s" arguments.
    pub strings: In<In<c_char>>,
    /// Their number.
    pub string_count: usize,
    /// The axes of a legacy reduction.
    pub axes: In<i64>,
    /// Their number.
    pub axis_count: usize,
    /// The operand of a legacy scalar op, or 0.
    pub scalar: st_array,
}

/// A null pointer stands for no arguments.
pub(super) fn args_of(args: &In<st_args>) -> Outcome<Args> {
    let Some(args) = args.optional() else { return Ok(Args::new()) };
    let args = args.get()?;
    let dtypes = args.dtypes.list(args.dtype_count)?.iter().map(|&code| DType::from_code(code));
    Ok(Args {
        floats: args.floats.list(args.float_count)?.into(),
        ints: args.ints.list(args.int_count)?.into(),
        bools: args.bools.list(args.bool_count)?.into(),
        dtypes: dtypes.collect::<Result<_, _>>()?,
        strings: args.strings.texts(args.string_count)?.into_iter().map(String::from).collect(),
        axes: args.axes.list(args.axis_count)?.into(),
        scalar: (args.scalar != 0).then(|| array::get(args.scalar)?.frozen()).transpose()?,
    })
}
