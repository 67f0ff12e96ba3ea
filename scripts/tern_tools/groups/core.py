"""The targets of the runtime itself: forks, stealing, the heap, the cache and the transport."""

from collections.abc import Iterator

from ..launch import PLACEMENTS, Job
from ..probes import Compilation, Program
from ..rows import MIB, ExtraMemory, Figure, Row, SlowDown, SpeedUp, as_memory, as_rate

FIB_40 = "examples/fib -n 40 --json"
NQUEENS_14 = "examples/nqueens -n 14 --json"
T1L = "examples/uts -t 1 -a 3 -d 13 -b 4 -r 29 --json"
T3L = "examples/uts -t 0 -b 2000 -q 0.200014 -m 5 -r 7 --json"
CILKSORT = f"examples/cilksort -n {16 * MIB} --json --cutoff"

ALL_PLACEMENTS = ("shared", "split", "tcp")
REMOTE_PLACEMENTS = ("split", "tcp")
GET_SIZES = {8: "8 B", 512: "512 B", 4 << 10: "4 KiB", 64 << 10: "64 KiB", MIB: "1 MiB"}


def on(ranks: int | None, command: str, placement: str = "shared", backend: str = "", name: str = "seconds") -> Figure:
    program, *args = command.split()
    env = PLACEMENTS[placement] | ({"TERN_BACKEND": backend} if backend else {})
    return Figure(Program(Job(program, args, ranks, env)), name)


def serial(command: str) -> Figure:
    return on(None, f"{command} --serial")


def raw(program: str, placement: str, name: str) -> Figure:
    """A baseline whose two ranks spin. Left to share a processor, they would wait out each other's time slices."""
    return Figure(Program(Job(program, ranks=2, env=PLACEMENTS[placement] | {"HYDRA_BINDING": "hwthread"})), name)


def forks() -> Iterator[Row]:
    yield Row("fib(35), 1 rank : oneTBB, 1 thread", on(1, "examples/fib -n 35 --json"), on(None, "bench/fib_tbb"),
              SpeedUp(30))
    tiny = "bench/tiny_forks --json"
    for placement in ALL_PLACEMENTS:
        yield Row(f"tiny forks, 2 ranks {placement} : 1 rank", on(2, tiny, placement), on(1, tiny), SlowDown(1.1),
                  runs=4)


def stealing() -> Iterator[Row]:
    for work, command, runs in ("fib(40)", FIB_40, 2), ("nqueens(14)", NQUEENS_14, 2), ("T1L", T1L, 1):
        for placement in ALL_PLACEMENTS:
            yield Row(f"{work}, 2 ranks {placement} : 1 rank", on(2, command, placement), on(1, command),
                      SpeedUp(1.8), runs=runs)
        for placement in REMOTE_PLACEMENTS:
            yield Row(f"{work}, 2 ranks {placement} mpi : 1 rank", on(2, command, placement, "mpi"), on(1, command),
                      SpeedUp(1.7), runs=runs)
    yield Row("T1L, 1 rank : serial", on(1, T1L), serial(T1L), SpeedUp(0.9))
    yield Row("T1L, 8 ranks shared : 2 ranks", on(8, T1L), on(2, T1L), SlowDown(1.25))
    for placement, speed_up in ("shared", 1.7), ("tcp", 1.4):
        yield Row(f"T3L, 2 ranks {placement} : 1 rank", on(2, T3L, placement), on(1, T3L), SpeedUp(speed_up))


def heap() -> Iterator[Row]:
    coarse, fine = f"{CILKSORT} 4096", f"{CILKSORT} 64"
    for placement, speed_up in ("shared", 1.8), ("split", 1.7), ("tcp", 1.5):
        yield Row(f"cilksort 4096, 2 ranks {placement} : serial", on(2, coarse, placement), serial(coarse),
                  SpeedUp(speed_up))
    yield Row("cilksort 64, 1 rank : serial", on(1, fine), serial(fine), SlowDown(1.15))
    tree = "bench/binary_tree --json"
    yield Row("binary tree, 1 rank : new and pointers", on(1, tree), serial(tree), SlowDown(2))
    loop = "bench/get_loop --json"
    yield Row("get() home : scalar loads", on(1, loop), serial(loop), SlowDown(2))
    yield Row("get() cached : scalar loads", on(2, loop, "split"), serial(loop), SlowDown(8))


def transfers() -> Iterator[Row]:
    for placement in REMOTE_PLACEMENTS:
        for backend in "ucx", "mpi":
            for path in "window", "heap":
                for size, label in GET_SIZES.items():
                    yield Row(f"get_nb {path} {placement} {backend}, {label} : raw",
                              on(2, "bench/get_tern", placement, backend, f"{path} {size}"),
                              raw(f"bench/get_{backend}", placement, f"raw {size}"), SlowDown(1.15))
        yield Row(f"stream {placement} : raw ucx", on(2, "bench/stream_tern", placement, name="seconds_per_byte"),
                  raw("bench/stream_ucx", placement, "seconds_per_byte"), SpeedUp(0.8), as_rate)


def footprint() -> Iterator[Row]:
    for placement in ALL_PLACEMENTS:
        yield Row(f"memory a rank, {placement} : bare MPI", on(2, "bench/memory_tern", placement, name="bytes"),
                  on(2, "bench/memory_mpi", placement, name="bytes"), ExtraMemory(32 * MIB), as_memory)
    yield Row("compiling fib : oneTBB", Figure(Compilation("bench/fib_tern.cpp")),
              Figure(Compilation("bench/fib_tbb.cpp")), SlowDown(2))


def rows() -> Iterator[Row]:
    for part in forks, stealing, heap, transfers, footprint:
        yield from part()
