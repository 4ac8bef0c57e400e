//! Dense linear algebra, which is computed in `f64`.

use alloc::vec;

use super::dims_of;
use crate::{
    formats::samediff::rules::{
        Outputs,
        elementwise::{multiply, subtract},
        indices::{check_index_dtype, take},
    },
    ir::Band,
    kernels::factorization::{self, Singular, Triangle, decompose, eliminate, substitute},
    ops::{Call, OpError, Program, Tensor, typed::list, working::is_float},
};

impl From<Singular> for OpError {
    fn from(_: Singular) -> Self {
        Self::argument("a matrix", format_args!("singular"), "invertible")
    }
}

/// The dims that count some square matrices, and their size.
fn squares(x: &Tensor) -> Result<(&[i64], i64), OpError> {
    match dims_of(x)? {
        (batch, [height, width]) if height == width => Ok((batch, height)),
        _ => Err(OpError::shapes("square matrices", [x])),
    }
}

fn transposed_if(program: &mut Program<'_>, is_so: bool, x: &Tensor) -> Result<Tensor, OpError> {
    let (batch, _) = dims_of(x)?;
    program.move_axis(x, batch.len(), batch.len() + usize::from(is_so))
}

pub(super) fn cross(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x, y] = call.exactly()?;
    if x.dims() != y.dims() || x.dims().last() != Some(&3) {
        return Err(OpError::shapes("equal dims that end in 3", call.inputs));
    }
    let (next, previous, last) = (list(&[1, 2, 0])?, list(&[2, 0, 1])?, x.rank() - 1);
    let mut product = |of_x: &Tensor, of_y: &Tensor| {
        let (x, y) = (take(program, [x, of_x], last, 0)?, take(program, [y, of_y], last, 0)?);
        multiply(program, &x, &y)
    };
    let (forward, backward) = (product(&next, &previous)?, product(&previous, &next)?);
    Ok(vec![subtract(program, &forward, &backward)?])
}

pub(super) fn determinant(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x] = call.exactly()?;
    let (batch, size) = squares(x)?;
    let mut step = program.step();
    let (x, y) = (step.read::<f64>(x)?, step.write::<f64>(batch)?);
    let (factors, rows) = (step.scratch(&[size, size])?, step.scratch(&[size])?);
    step.run_all(move |io| {
        let (factors, rows) = (io.write(factors), io.write(rows));
        for (nth, y) in io.write(y).iter_mut().enumerate() {
            factors.copy_from_slice(&io.read(x)[nth * factors.len()..][..factors.len()]);
            *y = eliminate(factors, rows);
        }
        Ok(())
    })
}

pub(super) fn lu(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x] = call.exactly()?;
    let size = squares(x)?.1 as usize;
    if !is_float(x.dtype()) {
        return Err(OpError::DType { expected: "floats", found: x.dtype() });
    }
    check_index_dtype(call.args, size)?;
    let mut step = program.step();
    let (factors, rows) = (step.write(x.dims())?, step.write(&x.dims()[..x.rank() - 1])?);
    let x = step.read::<f64>(x)?;
    step.run_all(move |io| {
        let (factors, rows) = (io.write(factors), io.write(rows));
        factors.copy_from_slice(io.read(x));
        for (factors, rows) in
            factors.chunks_exact_mut(size * size).zip(rows.chunks_exact_mut(size))
        {
            eliminate(factors, rows);
        }
        Ok(())
    })
}

pub(super) fn cholesky(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x] = call.exactly()?;
    let size = squares(x)?.1 as usize;
    let mut step = program.step();
    let (y, x) = (step.write::<f64>(x.dims())?, step.read::<f64>(x)?);
    step.run_all(move |io| {
        let mut pairs =
            io.read(x).chunks_exact(size * size).zip(io.write(y).chunks_exact_mut(size * size));
        match pairs.all(|(x, y)| factorization::cholesky((x, size), y)) {
            true => Ok(()),
            false => {
                Err(OpError::argument("a matrix", format_args!("indefinite"), "positive definite"))
            }
        }
    })
}

/// The size of some square matrices, and the number of sides for each.
fn system(matrices: &Tensor, sides: &Tensor) -> Result<[usize; 2], OpError> {
    match (squares(matrices)?, dims_of(sides)?) {
        ((batch, size), (own, [height, width])) if (batch, size) == (own, height) => {
            Ok([size as usize, width as usize])
        }
        _ => Err(OpError::shapes("sides with a row for each of the matrix's", [matrices, sides])),
    }
}

fn solution(program: &mut Program<'_>, matrices: &Tensor, sides: &Tensor) -> Outputs {
    let [size, width] = system(matrices, sides)?;
    let mut step = program.step();
    let y = step.write::<f64>(sides.dims())?;
    let (factors, rows) = (step.scratch(&[size as i64; 2])?, step.scratch(&[size as i64])?);
    let (matrices, sides) = (step.read::<f64>(matrices)?, step.read::<f64>(sides)?);
    step.run_all(move |io| {
        let (factors, rows) = (io.write(factors), io.write(rows));
        let systems = io
            .read(matrices)
            .chunks_exact(size * size)
            .zip(io.read(sides).chunks_exact(size * width));
        for ((matrix, sides), y) in systems.zip(io.write(y).chunks_exact_mut(size * width)) {
            factors.copy_from_slice(matrix);
            eliminate(factors, rows);
            for (y, &row) in y.chunks_exact_mut(width).zip(&*rows) {
                y.copy_from_slice(&sides[row as usize * width..][..width]);
            }
            substitute((factors, size), Triangle::UnitLower, y)?;
            substitute((factors, size), Triangle::Upper, y)?;
        }
        Ok(())
    })
}

pub(super) fn solve(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [matrices, sides] = call.exactly()?;
    let matrices = transposed_if(program, call.args.bool_or(0, false), matrices)?;
    solution(program, &matrices, sides)
}

pub(super) fn inverse(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x] = call.exactly()?;
    squares(x)?;
    let ones = program.broadcast_like(&Tensor::scalar(1_f64)?, x)?;
    let identities = program.emit(Band, &[&ones, &list(&[0, 0])?])?;
    solution(program, x, &identities)
}

pub(super) fn triangular_solve(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [matrices, sides] = call.exactly()?;
    let (is_lower, is_transposed) = (call.args.bool_or(0, true), call.args.bool_or(1, false));
    let triangle = if is_lower == is_transposed { Triangle::Upper } else { Triangle::Lower };
    let [size, width] = system(matrices, sides)?;
    let matrices = transposed_if(program, is_transposed, matrices)?;
    let mut step = program.step();
    let y = step.write::<f64>(sides.dims())?;
    let (matrices, sides) = (step.read::<f64>(&matrices)?, step.read::<f64>(sides)?);
    step.run_all(move |io| {
        let y = io.write(y);
        y.copy_from_slice(io.read(sides));
        let mut systems =
            io.read(matrices).chunks_exact(size * size).zip(y.chunks_exact_mut(size * width));
        Ok(systems.try_for_each(|(matrix, y)| substitute((matrix, size), triangle, y))?)
    })
}

pub(super) fn svd(call: &Call<'_>, program: &mut Program<'_>) -> Outputs {
    let [x] = call.exactly()?;
    let (batch, [height, width]) = dims_of(x)?;
    let wants_vectors = call.args.int(1)? != 0;
    let (is_full, is_tall) = (wants_vectors && call.args.int(0)? != 0, height >= width);
    let (count, len) = (height.min(width), height.max(width));
    let wide = transposed_if(program, is_tall, x)?;
    let mut step = program.step();
    let mut write = |own: &[i64]| step.write::<f64>(&[batch, own].concat());
    let long_rows = if is_full { len } else { count };
    let results = [write(&[count])?, write(&[long_rows, len])?, write(&[count, count])?];
    let wide = step.read::<f64>(&wide)?;
    let [count, len, long_rows] = [count, len, long_rows].map(|it| it as usize);
    let [values, long, short] = step.run(move |io| {
        let [values, long, short] = results.map(|result| io.write(result));
        for (nth, long) in long.chunks_exact_mut(long_rows * len).enumerate() {
            long[..count * len].copy_from_slice(&io.read(wide)[nth * count * len..][..count * len]);
            let short = &mut short[nth * count * count..][..count * count];
            decompose((long, len), &mut values[nth * count..][..count], short);
        }
        Ok(())
    })?;
    if !wants_vectors {
        return Ok(vec![values]);
    }
    let (long, short) =
        (transposed_if(program, true, &long)?, transposed_if(program, true, &short)?);
    Ok(if is_tall { vec![values, long, short] } else { vec![values, short, long] })
}
