//! Softmax and normalisation.

mod batch;
mod layer;
mod softmax;

use alloc::vec;

pub(crate) use softmax::softmax;

use crate::{
    ops::{Op, OpError, Program, Tensor, Yields::Float},
    shape::axes::position,
};

pub(super) const OPS: &[Op] = &[
    Op::new(&["softmax"], |call, program| {
        Ok(vec![softmax(program, &call.exactly::<1>()?[0], call.args.int_or(0, -1))?])
    })
    .yielding(Float),
    Op::new(&["log_softmax"], softmax::log_softmax).yielding(Float),
    Op::new(&["biasadd", "bias_add"], batch::bias_add),
    Op::new(&["standardize"], layer::standardize).yielding(Float),
    Op::new(&["layer_norm"], layer::layer_norm).yielding(Float),
    Op::new(&["batchnorm"], batch::batch_norm).yielding(Float),
    Op::new(&["fused_batch_norm"], batch::fused_batch_norm).yielding(Float),
    Op::new(&["lrn"], layer::local_response_norm).yielding(Float),
];

/// A vector with an element for each place along an axis of `x`, shaped to broadcast against it.
fn along(
    program: &mut Program<'_>,
    vector: &Tensor,
    x: &Tensor,
    axis: i64,
) -> Result<Tensor, OpError> {
    let axis = position(axis, x.rank())?;
    let channels = x.dims()[axis];
    if !matches!(*vector.dims(), [len] | [1, len] if len == channels) {
        return Err(OpError::shapes("a vector with an element for each channel", [x, vector]));
    }
    let mut dims = vec![1; x.rank() - axis];
    dims[0] = channels;
    program.reshape(vector, &dims)
}
