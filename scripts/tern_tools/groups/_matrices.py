"""The rows of the group `algorithms` for the tiled matrix: the heat and matmul examples, at 4096 by 4096."""

from collections.abc import Iterator

from ..launch import Job
from ..probes import Program
from ..rows import Figure, Row, SpeedUp
from .core import ALL_PLACEMENTS, on, raw

THREADED_DGEMM = Job("bench/matmul_openblas", ["--serial", "--json"], env={"OPENBLAS_NUM_THREADS": "2"})


def rows() -> Iterator[Row]:
    for placement, speed in zip(ALL_PLACEMENTS, (1, 0.9, 0.85)):
        yield Row(f"heat, {placement} : MPI halo exchange", on(2, "examples/heat --json", placement),
                  raw("bench/heat_mpi", placement, "seconds"), SpeedUp(speed), runs=2)
    for placement, speed in zip(ALL_PLACEMENTS, (0.9, 0.85, 0.8)):
        yield Row(f"matmul, {placement} : OpenBLAS, 2 threads", on(2, "examples/matmul --json", placement),
                  Figure(Program(THREADED_DGEMM)), SpeedUp(speed))
