"""Runs a sweep, writes it as batch files, or collects it."""

import signal
import sys
from collections.abc import Sequence
from shlex import quote

from ..common.failure import Failure, reported_by
from ..common.wording import printable
from .arguments import parse_arguments, sweep_of
from .execute import execute
from .plots import write_plots
from .results import complaint, result_of
from .slurm import write_batch_files
from .store import Store
from .summary import Summary

INTERRUPTED = 130


def _collect(store: Store) -> None:
    sweep = store.read_sweep()
    summary = Summary(sweep, [result_of(run, sweep, store) for run in sweep.runs()])
    for table in (summary.table(), summary.runs_table(), summary.facts_table()):
        table.write_csv(store.folder)
    write_plots(summary, store.folder)
    print(summary.table().as_text(), *(complaint(result, store) for result in summary.results if result.failed),
          sep="\n")
    print(f"Wrote CSV and plots to {printable(str(store.folder))}", flush=True)
    if summary.gaps:
        raise Failure(summary.gaps)


def _interrupt_on_signals() -> None:
    """A run has a session of its own, so it ends with this process only if this process unwinds. nohup still holds."""
    for number in (signal.SIGHUP, signal.SIGTERM):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse_arguments(sys.argv[1:] if arguments is None else arguments)
    with reported_by("tern-scale"):
        if options.collect:
            _collect(Store(options.collect))
            return
        sweep, store = sweep_of(options), Store(options.output)
        store.claim(sweep)
        if options.sbatch:
            files = write_batch_files(sweep, store, options.timeout, options.sbatch_option)
            print("# Submit these:", *(f"sbatch {quote(str(path))}" for path in files), "# When they have ended:",
                  f"# tern-scale --collect {printable(quote(str(store.folder)))}", sep="\n")
            return
        _interrupt_on_signals()
        try:
            with store.locked():
                execute(sweep, store, options.timeout)
        except KeyboardInterrupt:
            print("tern-scale: interrupted. The same command resumes the sweep.", file=sys.stderr)
            sys.exit(INTERRUPTED)
        _collect(store)
