//! Folding a bias and an activation into the product before them, and dropping unused steps.

use alloc::vec::Vec;

use super::{Role, Tensor, io::Kept, tensor::Place};
use crate::{ArrayError, DType, array::room};

fn slot_of(tensor: &Tensor) -> Option<usize> {
    if let Place::Slot(slot) = tensor.place { Some(slot) } else { None }
}

/// Gives back the steps that `outputs` need, fused where they can be.
pub(super) fn simplify(
    mut steps: Vec<Kept>,
    outputs: &[Tensor],
    slots: usize,
) -> Result<Vec<Kept>, ArrayError> {
    let mut readers = room::filled(0_usize, slots)?;
    outputs.iter().filter_map(slot_of).for_each(|slot| readers[slot] += 1);
    steps.reverse();
    steps.retain(|step| {
        // A run without a plan would meet the failure, so a plan must too.
        let is_needed = step.can_fail || step.results().any(|it| readers[it.slot] != 0);
        if is_needed {
            step.reads.iter().filter_map(slot_of).for_each(|slot| readers[slot] += 1);
        }
        is_needed
    });

    let mut fused: Vec<Kept> = room::with_capacity(steps.len())?;
    // For each slot that a linear step writes and one step reads, the place of the former.
    let mut products: Vec<Option<usize>> = room::filled(None, slots)?;
    for step in steps.into_iter().rev() {
        let host = step.reads.iter().enumerate().find_map(|(operand, read)| {
            products[slot_of(read)?].filter(|&host| absorb(&mut fused[host], &step, operand))
        });
        let place = host.unwrap_or(fused.len());
        if host.is_none() {
            fused.push(step);
        }
        if let Kept { role: Role::Linear, writes, .. } = &fused[place]
            && readers[writes[0].slot] == 1
        {
            products[writes[0].slot] = Some(place);
        }
    }
    Ok(fused)
}

/// Has `product` do the work of `next`, whose read `operand` is its result, if that can be.
fn absorb(product: &mut Kept, next: &Kept, operand: usize) -> bool {
    let (Some(made), [wanted]) = (product.writes.first_mut(), &next.writes[..]) else {
        return false;
    };
    let read = &next.reads[operand];
    let takes_all = read.is_dense()
        && read.len() == made.window.len()
        && read.len() == wanted.window.len()
        && [read.dtype(), wanted.window.dtype()] == [DType::F32; 2];
    let epilogue = &mut product.epilogue;
    match (next.role, &next.reads[..]) {
        _ if !takes_all || epilogue.activation.is_some() => return false,
        (Role::Activation(activation), [_]) => epilogue.activation = Some(activation),
        (Role::Add, [_, _]) if epilogue.bias.is_none() => {
            let channels = made.window.dims().last().copied().unwrap_or(1);
            epilogue.bias = as_bias(&next.reads[1 - operand], wanted.window.dims(), channels);
            if epilogue.bias.is_none() {
                return false;
            }
        }
        _ => return false,
    }
    made.slot = wanted.slot;
    true
}

/// `addend` as a dense vector, if it is known and stretches to `dims` along all but their last axis.
fn as_bias(addend: &Tensor, dims: &[i64], channels: i64) -> Option<Tensor> {
    let mut bias = addend.held().and(addend.broadcast(dims).ok())?;
    while let [rows, _, ..] = *bias.dims() {
        let repeats = rows == 1 || bias.window().strides()[0] == 0;
        bias = repeats.then(|| bias.slice_axis(0, 0).ok())??;
    }
    (bias.dims() == [channels] && bias.is_dense() && bias.dtype() == DType::F32).then_some(bias)
}
