//! The step that makes each row of a result from one row of its input.

#[cfg(not(target_os = "none"))]
use super::vectors;
use crate::{
    array::engine,
    kernels::Float,
    ops::{OpError, Program, Tensor, reduction::Rows},
};

/// About how many elements go through all of a kernel's passes together, staying in the first-level
/// cache.
pub(super) const BATCH: usize = 2048;

/// How many elements of a row weigh as much as one of the thread thresholds.
pub(super) const ELEMENTS_PER_ELEMENT: usize = 64;

/// Whole rows: one, or at most [`BATCH`] elements.
pub(super) struct Batch<'a, T> {
    pub y: &'a mut [T],
    pub x: &'a [T],
    pub width: usize,
}

/// What is made of a row.
pub(super) trait RowFunction: 'static {
    /// In plain loops, which give the same bits on every processor.
    fn portable<T: Float>(batch: Batch<'_, T>);

    /// For rows that fill the widest vector.
    #[cfg(not(target_os = "none"))]
    fn in_vectors<S: pulp::Simd>(simd: S, batch: Batch<'_, f32>);
}

/// Applies `F` to each row.
pub(super) fn map_rows<F: RowFunction, T: Float>(
    program: &mut Program<'_>,
    rows: &Rows,
) -> Result<Tensor, OpError> {
    #[cfg(not(target_os = "none"))]
    if program.target().is_host() && vectors::suit(T::DTYPE, rows.width) {
        return run(program, rows, |batch| vectors::apply::<F>(pulp::Arch::new(), batch));
    }
    run(program, rows, F::portable::<T>)
}

fn run<T: Float>(
    program: &mut Program<'_>,
    rows: &Rows,
    kernel: fn(Batch<'_, T>),
) -> Result<Tensor, OpError> {
    let width = rows.width;
    let batch = width * (BATCH / width.max(1)).max(1);
    let mut step = program.step();
    step.cannot_fail();
    let (x, y) = (step.read::<T>(&rows.tensor)?, step.write::<T>(rows.tensor.dims())?);
    let [y] = step.run(move |io| {
        let x = io.read(x);
        engine::share(io.write(y), batch, x.len() / ELEMENTS_PER_ELEMENT, |first, y| {
            for (y, x) in y.chunks_mut(batch).zip(x[first..].chunks(batch)) {
                kernel(Batch { y, x, width });
            }
        });
        Ok(())
    })?;
    rows.restore(&y)
}
