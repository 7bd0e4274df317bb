"""The ``psa`` command: one module for each subcommand."""
