//! The logarithm of the softmax.

use super::pattern::{Fusion, Made, Patterns};
use crate::{
    formats::onnx::operators::softmax_along, ir::Softmax, ops::working::is_float,
    shape::axes::position,
};

/// `d - ln(sum(exp(d)))`, where `d` is the distance of `x` from its greatest element. As written,
/// that rounds the logarithm of a share near 1 to 0, which the fused op does not.
pub fn log_softmax(patterns: &Patterns<'_>, last: Made<'_>) -> Option<Fusion> {
    let [distance, logarithm] = last.by("Sub")?.pair()?;
    let (powers, axes) =
        patterns.reduced(patterns.made(logarithm, "Log")?.input(0)?, "ReduceSum")?;
    let [x, greatest] = patterns.made(distance, "Sub")?.pair()?;
    let is_found = patterns.made(powers, "Exp")?.input(0)? == distance
        && patterns.reduced(greatest, "ReduceMax")? == (x, axes.clone());
    let (&[axis], true) = (&axes[..], is_found) else { return None };
    Some(Fusion::new("LogSoftmax", &[Some(x)], move |program, call| {
        let axis = position(axis, call[0].rank()).ok().filter(|_| is_float(call[0].dtype()));
        axis.map(|axis| softmax_along(program, Softmax::Logarithm, &call[0], axis)).transpose()
    }))
}
