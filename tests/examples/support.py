"""Runs the examples for the tests beside this file."""

from tern_tools.launch import PLACEMENTS, Job, forget_settings

forget_settings()


def job(command, ranks=None, placement="shared", **settings):
    example, *args = command.split()
    return Job(f"examples/{example}", args, ranks, PLACEMENTS[placement] | settings)


def report(command, *where, **settings):
    """The JSON report of a run that must succeed, and warn of nothing."""
    run = job(f"{command} --json", *where, **settings)
    figures, warnings = run.report()
    assert warnings == "", f"{run} warned: {warnings}"
    return figures


def result(command, *where, **settings):
    return report(command, *where, **settings)["result"]
