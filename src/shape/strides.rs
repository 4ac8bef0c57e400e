//! Arithmetic on dims and strides.

use core::hint::select_unpredictable;

use super::{Order, ShapeError};

/// Checks that no dim is negative and that no product of dims overflows. Zero dims are left out
/// of the product, so that every choice of axes from a valid shape is valid too.
#[inline]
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
#[cfg(feature = "alloc")]
#[inline]
pub(crate) fn fill_dense(order: Order, dims: &[i64], strides: &mut [i64]) {
    let mut step = 1;
    for (dim, stride) in order.innermost_first(dims.iter().zip(strides)) {
        *stride = step;
        step *= dim;
    }
}

/// The ews and order that these axes have. If they fit both orders, the order is `declared`.
#[inline(always)]
pub(crate) fn infer_ews_and_order(
    axes: impl Iterator<Item = (i64, i64)>,
    declared: Order,
) -> (i64, Order) {
    let (mut seen, mut first, mut last) = (0, 1, (1_i64, 1_i64));
    let (mut by_rows, mut by_columns) = (true, true);
    // Without branches, so that the loop is unrolled where the rank is known.
    for (dim, stride) in axes {
        let (counts, exempt) = (dim != 1, (dim == 1) | (seen == 0));
        by_rows &= exempt | (dim.overflowing_mul(stride) == (last.1, false));
        by_columns &= exempt | (last.0.overflowing_mul(last.1) == (stride, false));
        first = select_unpredictable(counts & (seen == 0), stride, first);
        last = select_unpredictable(counts, (dim, stride), last);
        seen += u32::from(counts);
    }
    match seen {
        0 | 1 => (first, declared),
        _ if by_rows => (last.1, Order::RowMajor),
        _ if by_columns => (first, Order::ColumnMajor),
        _ => (0, declared),
    }
}
