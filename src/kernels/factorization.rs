//! Factors of one dense, row-major matrix, for matrices that are small enough to need no blocking.

use libm::sqrt;

/// Jacobi's method converges quadratically, and takes about ten sweeps.
const MAX_SWEEPS: usize = 60;

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

fn subtract_multiple(row: &mut [f64], factor: f64, other: &[f64]) {
    row.iter_mut().zip(other).for_each(|(element, other)| *element -= factor * other);
}

fn two_rows(matrix: &mut [f64], width: usize, rows: [usize; 2]) -> [&mut [f64]; 2] {
    let ranges = rows.map(|row| row * width..(row + 1) * width);
    matrix.get_disjoint_mut(ranges).expect("two rows of the matrix")
}

fn swap_rows(matrix: &mut [f64], width: usize, rows: [usize; 2]) {
    if rows[0] != rows[1] {
        let [first, second] = two_rows(matrix, width, rows);
        first.swap_with_slice(second);
    }
}

/// Replaces a square matrix by its factors L, whose diagonal of ones is left out, and U. Their
/// product has the matrix's rows in the order that this writes to `rows`. It gives the determinant.
pub(crate) fn eliminate(matrix: &mut [f64], rows: &mut [i64]) -> f64 {
    let (size, mut determinant) = (rows.len(), 1.);
    (0..).zip(rows.iter_mut()).for_each(|(index, row)| *row = index);
    for column in 0..size {
        let magnitude = |row: usize| matrix[row * size + column].abs();
        let larger = |best, row| if magnitude(row) > magnitude(best) { row } else { best };
        let best = (column..size).fold(column, larger);
        swap_rows(matrix, size, [column, best]);
        rows.swap(column, best);
        let pivot = matrix[column * size + column];
        determinant *= if best == column { pivot } else { -pivot };
        for row in (column + 1..size).filter(|_| pivot != 0.) {
            let [above, own] = two_rows(matrix, size, [column, row]);
            let factor = own[column] / pivot;
            own[column] = factor;
            subtract_multiple(&mut own[column + 1..], factor, &above[column + 1..]);
        }
    }
    determinant
}

/// The part of a square matrix that is read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Triangle {
    Lower,
    /// The lower one, with ones in place of the diagonal.
    UnitLower,
    Upper,
}

/// A matrix has no inverse.
pub(crate) struct Singular;

/// Replaces the matrix `sides` of `size` rows by the one that the triangle multiplies to it.
pub(crate) fn substitute(
    (matrix, size): (&[f64], usize),
    triangle: Triangle,
    sides: &mut [f64],
) -> Result<(), Singular> {
    let width = sides.len() / size;
    for turn in 0..size {
        let (row, solved) = match triangle {
            Triangle::Upper => (size - 1 - turn, size - turn..size),
            _ => (turn, 0..turn),
        };
        for other in solved {
            let [own, known] = two_rows(sides, width, [row, other]);
            subtract_multiple(own, matrix[row * size + other], known);
        }
        match matrix[row * size + row] {
            _ if triangle == Triangle::UnitLower => {}
            0. => return Err(Singular),
            pivot => sides[row * width..][..width].iter_mut().for_each(|side| *side /= pivot),
        }
    }
    Ok(())
}

/// Writes the lower triangle whose product with its transpose is the matrix, of which only the
/// lower triangle is read. It says whether there is one.
pub(crate) fn cholesky((matrix, size): (&[f64], usize), factor: &mut [f64]) -> bool {
    factor.fill(0.);
    for row in 0..size {
        for column in 0..=row {
            let done = |row: usize| &factor[row * size..][..column];
            let rest = matrix[row * size + column] - dot(done(row), done(column));
            factor[row * size + column] = match row == column {
                true if rest <= 0. => return false,
                true => sqrt(rest),
                false => rest / factor[column * size + column],
            };
        }
    }
    true
}

/// The singular value decomposition, by Jacobi's rotations from one side.
///
/// `long` begins with a row of `width` for each of the `values`, which are no more than `width`.
/// Afterwards those rows were `shortᵀ · diag(values) · long`, the values descend, and the rows of
/// both matrices are orthonormal, including any further rows of `long`.
pub(crate) fn decompose((long, width): (&mut [f64], usize), values: &mut [f64], short: &mut [f64]) {
    let count = values.len();
    short.fill(0.);
    short.iter_mut().step_by(count + 1).for_each(|one| *one = 1.);
    // With the largest element at 1, no square overflows.
    let given = &mut long[..count * width];
    let scale = given.iter().fold(f64::MIN_POSITIVE, |largest, it| it.abs().max(largest));
    given.iter_mut().for_each(|element| *element /= scale);
    for _ in 0..MAX_SWEEPS {
        let mut has_turned = false;
        for pair in (0..count).flat_map(|row| (0..row).map(move |earlier| [earlier, row])) {
            has_turned |=
                make_orthogonal(two_rows(long, width, pair), two_rows(short, count, pair));
        }
        if !has_turned {
            break;
        }
    }
    for (value, row) in values.iter_mut().zip(long.chunks_exact(width)) {
        *value = sqrt(dot(row, row));
    }
    for place in 0..count {
        let larger = |best: usize, row: usize| if values[row] > values[best] { row } else { best };
        let best = (place..count).fold(place, larger);
        values.swap(place, best);
        swap_rows(long, width, [place, best]);
        swap_rows(short, count, [place, best]);
    }
    for place in 0..long.len() / width {
        let (earlier, later) = long.split_at_mut(place * width);
        let row = &mut later[..width];
        // What is left of a row whose value vanishes is only rounding.
        if values.get(place).is_none_or(|&value| value <= f64::EPSILON) {
            complete(earlier, row);
        }
        let norm = sqrt(dot(row, row));
        row.iter_mut().for_each(|element| *element /= norm);
    }
    values.iter_mut().for_each(|value| *value *= scale);
}

/// Turns two rows until they are orthogonal, and two `followers` alike. It says whether it had to.
fn make_orthogonal(rows: [&mut [f64]; 2], followers: [&mut [f64]; 2]) -> bool {
    let [first, shared, second] = [(0, 0), (0, 1), (1, 1)].map(|(a, b)| dot(rows[a], rows[b]));
    let is_needed = shared.abs() > f64::EPSILON * sqrt(first) * sqrt(second);
    if is_needed {
        let ratio = (second - first) / (2. * shared);
        let tangent = 1_f64.copysign(ratio) / (ratio.abs() + libm::hypot(1., ratio));
        let cosine = 1. / libm::hypot(1., tangent);
        for [first, second] in [rows, followers] {
            for (x, y) in first.iter_mut().zip(second) {
                (*x, *y) = (cosine * (*x - tangent * *y), cosine * (tangent * *x + *y));
            }
        }
    }
    is_needed
}

/// Makes `row` orthogonal to the orthonormal rows `earlier`, starting from the axis that they
/// cover least.
fn complete(earlier: &[f64], row: &mut [f64]) {
    let earlier = earlier.chunks_exact(row.len());
    let cover = |axis: usize| earlier.clone().map(|other| other[axis] * other[axis]).sum::<f64>();
    let covers = (0..row.len()).map(|axis| (axis, cover(axis)));
    let (axis, _) = covers.min_by(|a, b| a.1.total_cmp(&b.1)).expect("a row has elements");
    row.fill(0.);
    row[axis] = 1.;
    // The second pass takes out what rounding left in the first.
    for other in earlier.clone().chain(earlier) {
        subtract_multiple(row, dot(row, other), other);
    }
}
