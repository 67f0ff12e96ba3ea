"""Writes a sweep as Slurm batch files, which leave on disk what `execute` would."""

from collections.abc import Sequence
from pathlib import Path
from shlex import join, quote

from ..common.wording import printable
from .execute import GRACE_SECONDS
from .store import OUTCOME, STDERR, STDOUT, Store
from .sweep import Run, Sweep

_RUN_FUNCTION = f"""\
# run FOLDER VARIABLE=VALUE... -- COMMAND...: skips a finished run, so the file can be submitted again.
run() {{
  local place=$1 variables=() start elapsed status timed_out=false
  [[ -e $place/{OUTCOME} ]] && return
  shift
  while [[ $1 != -- ]]; do
    variables+=("$1")
    shift
  done
  shift
  rm -rf "$place" && mkdir -p "$place" || exit
  start=$(date +%s%N)
  env "${{variables[@]}}" timeout --kill-after={GRACE_SECONDS} "${{limit_ms}}e-3" "$@" \\
    </dev/null >"$place/{STDOUT}" 2>"$place/{STDERR}"
  status=$?
  elapsed=$(($(date +%s%N) - start))
  ((status != 0 && elapsed / 1000000 >= limit_ms)) && timed_out=true
  printf '{{"status": %d, "timed_out": %s, "nanoseconds": %d}}\\n' "$status" "$timed_out" "$elapsed" \\
    >"$place/draft" && mv "$place/draft" "$place/{OUTCOME}"
}}
"""


def _script(runs: Sequence[Run], sweep: Sweep, store: Store, timeout: float, options: Sequence[str]) -> str:
    point = runs[0].point
    ranks = point.ranks or 1
    minutes = int(len(runs) * (timeout + GRACE_SECONDS) / 60) + 1
    directives = [f"--job-name=tern-scale-{point.ranks or 'serial'}", f"--nodes={sweep.nodes(point)}",
                  f"--ntasks={ranks}", f"--ntasks-per-node={min(ranks, sweep.ranks_per_node)}", f"--time={minutes}",
                  *options]
    calls = [join(["run", str(store.place(run).resolve()), *map("=".join, store.variables(run).items()), "--",
                   *sweep.launch(run.point)]) for run in runs]
    return "\n".join([
        "#!/bin/bash", *(f"#SBATCH {printable(directive)}" for directive in directives), "",
        f"cd {quote(sweep.directory)} || exit",
        'unset "${!TERN_@}" "${!UCX_@}"',
        *(f"export {quote('='.join(variable))}" for variable in sweep.environment.items()),
        f"limit_ms={max(1, round(timeout * 1000))}", "", _RUN_FUNCTION, *calls, ""])


def write_batch_files(sweep: Sweep, store: Store, timeout: float, options: Sequence[str]) -> list[Path]:
    """One for each rank count, since that is what an allocation is for, and one for the serial baseline."""
    jobs: dict[Path, list[Run]] = {}
    for run in sweep.runs():
        name = "serial" if run.point.ranks is None else f"ranks-{run.point.ranks}"
        jobs.setdefault(store.folder / f"{name}.sbatch", []).append(run)
    for path, runs in jobs.items():
        path.write_text(_script(runs, sweep, store, timeout, options), errors="surrogateescape")
    return list(jobs)
