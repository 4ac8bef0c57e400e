"""Cases for diagonals and dense linear algebra. `tests/ops/factors.rs` checks singular vectors."""

import numpy as np
from cases import case, refusal
from shaping import counting, moved


def diagonals() -> None:
    for x in (counting(2, 3, 4), counting(4, 2).astype(np.int8), counting(2, 0, 3)):
        moved("matrix_band_part", [x], np.triu(x, -1), ints=[1, -1])
        moved("matrix_band_part", [x, np.int64(0), np.int64(1)], np.triu(np.tril(x, 1)))
        diagonal = np.diagonal(x, axis1=-2, axis2=-1)
        moved("matrix_diag_part", [x], diagonal)
        on = np.eye(*x.shape[-2:], dtype=bool)
        moved("matrix_set_diag", [x, -diagonal], np.where(on, -x, x))
    x = counting(2, 3)
    moved("matrix_diag", [x], np.stack([np.diag(row) for row in x]))
    moved("matrix_diag", [np.float32([np.inf, 1])], np.float32([[np.inf, 0], [0, 1]]))
    whole = np.diag(x.ravel()).reshape(2, 3, 2, 3)
    moved("diag", [x], whole)
    moved("diag_part", [whole + 1], x + 1)
    refusal("matrix_band_part", [x[0]], "expected matrices", ints=[0, 0])
    refusal("matrix_set_diag", [x, x[0]], "a diagonal for each matrix")
    refusal("diag_part", [x], "the same dims twice")
    moved("cross", [x, x[::-1] ** 2], np.cross(x, x[::-1] ** 2))
    refusal("cross", [x.T, x.T], "end in 3")


def algebra() -> None:
    a = np.float64([[[0, 2, 1], [1, -1, 4], [3, 5, 2]], [[4, 1, 2], [-2, 3, 1], [1, 1, 6]]])
    b, singular = counting(2, 3, 2).astype(np.float64), np.float32([[1, 2], [2, 4]])
    case("matrix_determinant", [a], np.linalg.det(a))
    case("matrix_determinant", [singular], np.float32(0))
    case("matrix_determinant", [counting(0, 0)], np.float32(1))
    case("matrix_inverse", [a], np.linalg.inv(a))
    case("solve", [a, b], np.linalg.solve(a, b))
    case("solve", [a, b], np.linalg.solve(a.mT, b), bools=[True])
    refusal("matrix_inverse", [singular], "singular")
    refusal("matrix_inverse", [b], "square matrices")
    refusal("solve", [a, b[0]], "a row for each of the matrix's")
    for is_lower, triangle in ((True, np.tril(a[1])), (False, np.triu(a[1]))):
        for is_transposed, matrix in ((False, triangle), (True, triangle.T)):
            expected = np.linalg.solve(matrix, b[0])
            case("triangular_solve", [a[1], b[0]], expected, bools=[is_lower, is_transposed])
    refusal("triangular_solve", [a, b], "singular")

    case("cholesky", [a @ a.mT], np.linalg.cholesky(a @ a.mT))
    refusal("cholesky", [a], "positive definite")
    factors = np.float64([[4, 2, 1], [0.5, 3, 1], [-0.25, 0.5, 2]])
    product = (np.tril(factors, -1) + np.eye(3)) @ np.triu(factors)
    case("lu", [product[[2, 0, 1]]], [factors, np.int32([1, 2, 0])])
    for x in (a, b, b.mT, singular, b * 1e200, counting(2, 0, 3)):
        case("svd", [x], np.linalg.svd(x, compute_uv=False), ints=[1, 0, 16])


def generate() -> None:
    diagonals()
    algebra()
