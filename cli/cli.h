// The `eddy` command as a function.
#pragma once

// Takes the arguments of main(), which it may reorder, and returns the exit status. It leaves
// SIGPIPE ignored.
int eddy_cli_main(int argc, char **argv);
