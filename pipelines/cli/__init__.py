"""The command line: options, the terminal, errors and the exit status."""
