//! Arithmetic on dims and strides.

use super::{Order, ShapeError};

/// Checks that no dim is negative and that no product of dims overflows. Zero dims are left out
/// of the product, so that every choice of axes from a valid shape is valid too.
pub(crate) fn check_dims(dims: &[i64]) -> Result<(), ShapeError> {
    let mut elements = 1_i64;
    for (axis, &dim) in dims.iter().enumerate() {
        if dim < 0 {
            return Err(ShapeError::NegativeDim { axis, dim });
        }
        elements = elements.checked_mul(dim.max(1)).ok_or(ShapeError::TooManyElements { axis })?;
    }
    Ok(())
}

/// Checks that no sum of coordinates times strides overflows.
pub(super) fn check_span(dims: &[i64], strides: &[i64]) -> Result<(), ShapeError> {
    let mut span = 1_i64;
    for (axis, (&dim, &stride)) in dims.iter().zip(strides).enumerate() {
        span = (dim.max(1) - 1)
            .checked_mul(stride)
            .and_then(i64::checked_abs)
            .and_then(|reach| span.checked_add(reach))
            .ok_or(ShapeError::OffsetOverflow { axis })?;
    }
    Ok(())
}

/// Writes the gapless strides of checked `dims`.
pub(crate) fn fill_dense(order: Order, dims: &[i64], strides: &mut [i64]) {
    let mut step = 1;
    for (dim, stride) in order.innermost_first(dims.iter().zip(strides)) {
        *stride = step;
        step *= dim;
    }
}

/// The ews and order that these axes have, with `declared` standing where either order would do.
pub(crate) fn infer_ews_and_order(
    axes: impl DoubleEndedIterator<Item = (i64, i64)> + Clone,
    declared: Order,
) -> (i64, Order) {
    let axes = axes.filter(|&(dim, _)| dim != 1);
    let mut probe = axes.clone();
    match (probe.next(), probe.next()) {
        (None, _) => return (1, declared),
        (Some((_, stride)), None) => return (stride, declared),
        _ => {}
    }
    let single_step = |order: Order| {
        let mut axes = order.innermost_first(axes.clone());
        let innermost = axes.next()?;
        axes.try_fold(innermost, |(dim, stride), outer| {
            (dim.checked_mul(stride) == Some(outer.1)).then_some(outer)
        })?;
        Some((innermost.1, order))
    };
    single_step(Order::RowMajor)
        .or_else(|| single_step(Order::ColumnMajor))
        .unwrap_or((0, declared))
}
