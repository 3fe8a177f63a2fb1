"""Matrix products along the runs axis, in a fixed order: BLAS gives one row other bits than a batch."""

from rfduel.core.arrays import Floats
from rfduel.core.jit import slot_kernel


@slot_kernel
def set_product(result: Floats, matrix: Floats, vectors: Floats) -> None:
    """result[run] = matrix @ vectors[run]"""
    for row in range(matrix.shape[0]):
        for run in range(vectors.shape[0]):
            result[run, row] = 0.0
    add_product(result, matrix, vectors)


@slot_kernel
def add_product(result: Floats, matrix: Floats, vectors: Floats) -> None:
    """result[run] += matrix @ vectors[run]"""
    # Runs are innermost, since most plants have one or two states and most batches thousands of runs.
    for row in range(matrix.shape[0]):
        for column in range(matrix.shape[1]):
            weight = matrix[row, column]
            if weight != 0.0:
                for run in range(vectors.shape[0]):
                    result[run, row] += weight * vectors[run, column]
