//! libnd4j's scopes, run as a `while` or an `if`.

use alloc::vec::Vec;
use core::ffi::c_char;

use super::{
    arrays::st_array,
    boundary::{
        In, Out, Outcome,
        array::{self, CArray},
        call, fail, give,
        objects::{self, Exclusive},
    },
    graphs::st_address,
    ops::{args_of, op_named, st_args},
    status::{ST_BAD_INPUT, ST_BAD_LENGTH, st_status},
};
use crate::{
    NdArray,
    graph::{GraphState, Logic, VarId},
};

/// Numbered lists of ops: libnd4j's `GraphState`, for one call at a time. The loop or branch is node
/// 0, so ops read its value `e` at the address {0, e}.
pub type st_state = u64;

/// libnd4j's number for a loop, whose scopes are the condition and the body.
pub const ST_WHILE: i32 = 0;
/// Its number for a branch, whose scopes are the condition, the false branch and the true branch.
pub const ST_CONDITIONAL: i32 = 20;

const _: () =
    assert!(ST_WHILE == Logic::While as i32 && ST_CONDITIONAL == Logic::Conditional as i32);

objects::kinds!(State => Exclusive<GraphState>);

fn change(state: st_state, body: impl FnOnce(&mut GraphState) -> Outcome) -> st_status {
    call(|| objects::with(state, body))
}

fn ids(addresses: &In<st_address>, count: usize) -> Outcome<Vec<VarId>> {
    Ok(addresses.list(count)?.iter().map(|&address| address.into()).collect())
}

/// A state with no scopes.
#[unsafe(no_mangle)]
pub extern "C" fn st_state_create(state: Out<st_state>) -> st_status {
    give(state, || objects::insert_exclusive(GraphState::new()))
}

/// Adds an empty scope, or fails with `ST_BAD_INPUT` if its id is taken.
#[unsafe(no_mangle)]
pub extern "C" fn st_state_register_scope(state: st_state, scope: i32) -> st_status {
    change(state, |state| Ok(state.register_scope(scope)?))
}

/// Whether there is such a scope.
#[unsafe(no_mangle)]
pub extern "C" fn st_state_has_scope(state: st_state, scope: i32, found: Out<bool>) -> st_status {
    give(found, || objects::with(state, |state: &mut GraphState| Ok(state.has_scope(scope))))
}

/// Removes a scope. Here and below, an unknown one is `ST_KERNEL_FAILURE`, as in libnd4j.
#[unsafe(no_mangle)]
pub extern "C" fn st_state_forget_scope(state: st_state, scope: i32) -> st_status {
    change(state, |state| Ok(state.forget_scope(scope)?))
}

/// Puts a copy of an array at an address that no node has, for ops to read.
#[unsafe(no_mangle)]
pub extern "C" fn st_state_set_variable(
    state: st_state,
    address: st_address,
    array: st_array,
) -> st_status {
    change(state, |state| {
        array::get(array)?.frozen().map(|it| state.set_variable(address.into(), it))
    })
}

/// Appends an op to a scope, as the node with the id `node`. `args` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn st_state_attach(
    state: st_state,
    scope: i32,
    node: i32,
    op: In<c_char>,
    args: In<st_args>,
    inputs: In<st_address>,
    count: usize,
) -> st_status {
    change(state, |state| {
        Ok(state.attach(scope, node, op_named(&op)?, &ids(&inputs, count)?, args_of(&args)?)?)
    })
}

/// Appends a return, which makes its input `e` the value `e` of the loop or branch.
#[unsafe(no_mangle)]
pub extern "C" fn st_state_define_return(
    state: st_state,
    scope: i32,
    node: i32,
    inputs: In<st_address>,
    count: usize,
) -> st_status {
    change(state, |state| Ok(state.define_return(scope, node, &ids(&inputs, count)?)?))
}

/// Runs `ST_WHILE` or `ST_CONDITIONAL` over `scopes`, starting from the values `inputs`, and gives
/// new handles to the first `output_count` values at the end.
#[unsafe(no_mangle)]
pub extern "C" fn st_state_run(
    state: st_state,
    logic: i32,
    scopes: In<i32>,
    scope_count: usize,
    inputs: In<st_array>,
    input_count: usize,
    outputs: Out<st_array>,
    output_count: usize,
) -> st_status {
    change(state, |state| {
        let (values, wanted) = (array::get_all(&inputs, input_count)?, output_count);
        let too_many = |_| fail(ST_BAD_LENGTH, format_args!("no logic op has {wanted} outputs"));
        let output_count = u16::try_from(wanted).map_err(too_many)?;
        if wanted != 0 {
            outputs.check()?;
        }
        let results: Vec<NdArray> = match (logic, scopes.list(scope_count)?) {
            (ST_WHILE, &[condition, body]) => state.run_while([condition, body], &values)?,
            (ST_CONDITIONAL, &[condition, no, yes]) => {
                state.run_if([condition, no, yes], &values, output_count)?
            }
            _ => {
                let message = format_args!("no logic op {logic} takes {scope_count} scopes");
                return Err(fail(ST_BAD_INPUT, message));
            }
        };
        if results.len() < wanted {
            return Err(fail(
                ST_BAD_LENGTH,
                format_args!("there are only {} values", results.len()),
            ));
        }
        let handles = objects::insert_all(results.into_iter().take(wanted).map(CArray::new))?;
        outputs.write_all(wanted, wanted, handles)
    })
}
