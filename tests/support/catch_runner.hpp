#pragma once

/// Runs the Catch2 cases that the arguments select, and returns the exit status.
int run_catch(int argc, char** argv);
