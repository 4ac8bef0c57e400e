//! Records of the ops that ran.

use core::ffi::c_char;

use super::{
    boundary::{Out, Outcome, call, fail, give, objects},
    controls::with_runnable,
    handles::st_object,
    shapes::st_dtype,
    status::{ST_NOT_FOUND, st_status},
};
use crate::ops::{ExecTrace, TraceRecord};

/// The ops that had run at one moment, oldest first. It never changes, and threads may share it.
pub type st_trace = u64;

objects::kinds!(Trace => ExecTrace);

/// Has a context, request, runner or state keep records of its last `capacity` ops, starting
/// afresh; 0 stops it. A traced run does not use a plan.
#[unsafe(no_mangle)]
pub extern "C" fn st_trace_start(runnable: st_object, capacity: usize) -> st_status {
    let fresh = (capacity != 0).then(|| ExecTrace::new(capacity));
    call(|| with_runnable(runnable, |_, trace| *trace = fresh))
}

/// A copy of the records so far, or `ST_NOT_FOUND` if none are being kept.
#[unsafe(no_mangle)]
pub extern "C" fn st_trace_snapshot(runnable: st_object, trace: Out<st_trace>) -> st_status {
    let absent = || fail(ST_NOT_FOUND, "tracing is off");
    give(trace, || {
        objects::insert(with_runnable(runnable, |_, it| it.clone())?.ok_or_else(absent)?)
    })
}

/// The number of records.
#[unsafe(no_mangle)]
pub extern "C" fn st_trace_count(trace: st_trace, count: Out<usize>) -> st_status {
    give(count, || Ok(objects::get::<ExecTrace>(trace)?.records().len()))
}

fn nth<T>(mut items: impl Iterator<Item = T>, what: &str, index: usize) -> Outcome<T> {
    items.nth(index).ok_or_else(|| fail(ST_NOT_FOUND, format_args!("there is no {what} {index}")))
}

fn with_record<R>(
    trace: st_trace,
    record: usize,
    body: impl FnOnce(&TraceRecord) -> Outcome<R>,
) -> Outcome<R> {
    body(nth(objects::get::<ExecTrace>(trace)?.records(), "record", record)?)
}

/// One op that ran. Each pointer is the trace's, and lasts until its handle is destroyed.
#[repr(C)]
pub struct st_trace_info {
    /// How long it took; 0 without the standard library.
    pub nanoseconds: u64,
    /// The "t" arguments.
    pub floats: *const f64,
    /// Their number.
    pub float_count: usize,
    /// The "i" arguments.
    pub ints: *const i64,
    /// Their number.
    pub int_count: usize,
    /// The "b" arguments.
    pub bools: *const bool,
    /// Their number.
    pub bool_count: usize,
    /// The number of "d" arguments.
    pub dtype_count: usize,
    /// The number of "s" arguments.
    pub string_count: usize,
    /// The number of inputs.
    pub input_count: usize,
    /// The number of outputs.
    pub output_count: usize,
    /// The id of the node or the context.
    pub node: i32,
}

/// Describes a record.
#[unsafe(no_mangle)]
pub extern "C" fn st_trace_inspect(
    trace: st_trace,
    record: usize,
    info: Out<st_trace_info>,
) -> st_status {
    let describe = |record: &TraceRecord| {
        let args = record.args();
        Ok(st_trace_info {
            nanoseconds: record.time().as_nanos() as u64,
            floats: args.floats.as_ptr(),
            float_count: args.floats.len(),
            ints: args.ints.as_ptr(),
            int_count: args.ints.len(),
            bools: args.bools.as_ptr(),
            bool_count: args.bools.len(),
            dtype_count: args.dtypes.len(),
            string_count: args.strings.len(),
            input_count: record.inputs().count(),
            output_count: record.outputs().count(),
            node: record.node(),
        })
    };
    give(info, || with_record(trace, record, describe))
}

/// The name of a record's op.
#[unsafe(no_mangle)]
pub extern "C" fn st_trace_op(
    trace: st_trace,
    record: usize,
    text: Out<c_char>,
    capacity: usize,
    length: Out<usize>,
) -> st_status {
    call(|| with_record(trace, record, |record| text.write_text(capacity, &length, record.op())))
}

/// Points at the shape of an input. It is the trace's, and lasts until that handle is destroyed.
#[unsafe(no_mangle)]
pub extern "C" fn st_trace_input(
    trace: st_trace,
    record: usize,
    index: usize,
    words: Out<*const i64>,
) -> st_status {
    let find = |record: &TraceRecord| Ok(nth(record.inputs(), "input", index)?.words().as_ptr());
    give(words, || with_record(trace, record, find))
}

/// Points at the shape of an output, on the same terms.
#[unsafe(no_mangle)]
pub extern "C" fn st_trace_output(
    trace: st_trace,
    record: usize,
    index: usize,
    words: Out<*const i64>,
) -> st_status {
    let find = |record: &TraceRecord| Ok(nth(record.outputs(), "output", index)?.words().as_ptr());
    give(words, || with_record(trace, record, find))
}

/// One of a record's "d" arguments.
#[unsafe(no_mangle)]
pub extern "C" fn st_trace_dtype(
    trace: st_trace,
    record: usize,
    index: usize,
    dtype: Out<st_dtype>,
) -> st_status {
    let find = |record: &TraceRecord| Ok(nth(record.args().dtypes.iter(), "dtype", index)?.code());
    give(dtype, || with_record(trace, record, find))
}

/// One of its "s" arguments.
#[unsafe(no_mangle)]
pub extern "C" fn st_trace_string(
    trace: st_trace,
    record: usize,
    index: usize,
    text: Out<c_char>,
    capacity: usize,
    length: Out<usize>,
) -> st_status {
    call(|| {
        with_record(trace, record, |record| {
            text.write_text(capacity, &length, nth(record.args().strings.iter(), "string", index)?)
        })
    })
}
