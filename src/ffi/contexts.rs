//! Running single ops.

use alloc::vec::Vec;
use core::ffi::c_char;

use super::{
    arrays::st_array,
    boundary::{
        In, Out, Outcome,
        array::{self, CArray},
        call, fail, give,
        objects::{self, Exclusive, Ref},
    },
    ops::{args_of, op_named, op_numbered, st_args},
    shapes::give_shape,
    status::{ST_BAD_PARAMS, ST_NOT_FOUND, st_status},
};
use crate::{
    NdArray, Shape,
    ops::{OpContext, OpError, Spelling},
};

/// The inputs, arguments and outputs of an op that is run by itself, for one call at a time. It
/// keeps the arrays that it is given alive.
pub type st_context = u64;

/// The most outputs that can be given to a context.
pub const ST_MAX_OUTPUTS: usize = 65536;

/// An [`OpContext`] copies an output whose buffer is shared, so results are written from here.
#[derive(Default)]
pub(super) struct Context {
    pub ops: OpContext,
    inputs: Vec<Ref<CArray>>,
    given: Vec<Option<Ref<CArray>>>,
    outputs: Vec<Ref<CArray>>,
    is_in_place: bool,
}

objects::kinds!(Context => Exclusive<Context>);

fn with<R>(context: st_context, body: impl FnOnce(&mut Context) -> Outcome<R>) -> Outcome<R> {
    objects::with(context, body)
}

fn change(context: st_context, body: impl FnOnce(&mut Context) -> Outcome) -> st_status {
    call(|| with(context, body))
}

impl Context {
    /// The arrays that a result is written into.
    fn targets(&self, index: usize) -> impl Iterator<Item = &Ref<CArray>> {
        let input = self.inputs.get(index).filter(|_| self.is_in_place);
        input.into_iter().chain(self.given.get(index).and_then(Option::as_ref))
    }

    fn run(&mut self, op: Spelling) -> Outcome {
        self.ops.set_inputs(self.inputs.iter().map(|input| NdArray::clone(input)));
        let outcome = self.ops.run(op).map(drop);
        self.ops.set_inputs([]);
        outcome?;

        let mut results = self.ops.take_outputs();
        let targets: Vec<_> = (0..results.len()).flat_map(|index| self.targets(index)).collect();
        for (index, result) in results.iter_mut().enumerate() {
            if self.is_in_place && index >= self.inputs.len() {
                return Err(OpError::output(index, result, None).into());
            }
            for target in self.targets(index) {
                OpError::check_output(index, result, &target.view(), self.ops.conversion)?;
            }
            self.targets(index).try_for_each(|target| target.check_writable())?;
            // A result can be a view of an input that an earlier one is about to overwrite.
            if targets.iter().any(|it| it.overlaps(result)) {
                *result = result.cast(result.dtype())?;
            }
        }
        let deliver = |(index, result): (usize, NdArray)| {
            self.targets(index).try_for_each(|target| target.assign(&result))?;
            Ok(self.targets(index).last().cloned().unwrap_or_else(|| Ref::new(CArray::new(result))))
        };
        self.outputs = results.into_iter().enumerate().map(deliver).collect::<Outcome<_>>()?;
        Ok(())
    }
}

/// A context with no inputs or arguments. `node` is the number that traces know it by.
#[unsafe(no_mangle)]
pub extern "C" fn st_context_create(node: i32, context: Out<st_context>) -> st_status {
    give(context, || {
        let mut context = Context::default();
        context.ops.node = node;
        objects::insert_exclusive(context)
    })
}

/// Replaces the inputs. On failure they stay as they were.
#[unsafe(no_mangle)]
pub extern "C" fn st_context_set_inputs(
    context: st_context,
    inputs: In<st_array>,
    count: usize,
) -> st_status {
    change(context, |context| objects::get_all(&inputs, count).map(|all| context.inputs = all))
}

/// Has each run write an output into `array`, converting to its dtype. With 0, runs make their own.
#[unsafe(no_mangle)]
pub extern "C" fn st_context_set_output(
    context: st_context,
    index: usize,
    array: st_array,
) -> st_status {
    change(context, |context| {
        let array = (array != 0).then(|| array::get(array)).transpose()?;
        if index >= ST_MAX_OUTPUTS {
            return Err(fail(ST_BAD_PARAMS, format_args!("no op has an output {index}")));
        }
        context.given.resize(context.given.len().max(index + 1), None);
        context.given[index] = array;
        Ok(())
    })
}

/// Replaces all the arguments. `args` may be null for none.
#[unsafe(no_mangle)]
pub extern "C" fn st_context_set_args(context: st_context, args: In<st_args>) -> st_status {
    change(context, |context| args_of(&args).map(|args| context.ops.args = args))
}

/// Sets whether each result is also written into the input at its place. Off at first.
#[unsafe(no_mangle)]
pub extern "C" fn st_context_set_in_place(context: st_context, is_in_place: bool) -> st_status {
    change(context, |context| {
        context.is_in_place = is_in_place;
        Ok(())
    })
}

/// Runs the op with this name or alias. On failure no array has been written.
#[unsafe(no_mangle)]
pub extern "C" fn st_context_run(context: st_context, op: In<c_char>) -> st_status {
    change(context, |context| context.run(op_named(&op)?))
}

/// The same, for the op with a class and number from `st_op_listing`.
#[unsafe(no_mangle)]
pub extern "C" fn st_context_run_numbered(
    context: st_context,
    op_class: i32,
    number: i64,
) -> st_status {
    change(context, |context| context.run(op_numbered(op_class, number)?))
}

/// The number of inputs.
#[unsafe(no_mangle)]
pub extern "C" fn st_context_input_count(context: st_context, count: Out<usize>) -> st_status {
    give(count, || with(context, |context| Ok(context.inputs.len())))
}

/// The number of outputs of the last run that succeeded.
#[unsafe(no_mangle)]
pub extern "C" fn st_context_output_count(context: st_context, count: Out<usize>) -> st_status {
    give(count, || with(context, |context| Ok(context.outputs.len())))
}

fn no_output(index: usize) -> super::boundary::Failure {
    fail(ST_NOT_FOUND, format_args!("there is no output {index}"))
}

/// A new handle to one of those outputs. It may be a read-only view of an input.
#[unsafe(no_mangle)]
pub extern "C" fn st_context_output(
    context: st_context,
    index: usize,
    array: Out<st_array>,
) -> st_status {
    give(array, || {
        with(context, |it| it.outputs.get(index).ok_or_else(|| no_output(index))?.issue())
    })
}

/// The shape of an op's output for `count` input shapes and the context's arguments, without
/// running. Fails with `ST_NOT_FOUND` past the last output.
#[unsafe(no_mangle)]
pub extern "C" fn st_context_infer(
    context: st_context,
    op: In<c_char>,
    inputs: In<In<i64>>,
    count: usize,
    index: usize,
    words: Out<i64>,
    capacity: usize,
) -> st_status {
    give_shape(words, capacity, || {
        let (op, inputs) = (op_named(&op)?, inputs.shapes(count)?);
        let inputs: Vec<&Shape> = inputs.iter().map(|shape| shape.as_shape()).collect();
        let outputs = with(context, |context| Ok(context.ops.infer(op, &inputs)?))?;
        outputs.into_iter().nth(index).ok_or_else(|| no_output(index))
    })
}
