"""The Python behind scripts/run, scripts/test and scripts/bench."""
