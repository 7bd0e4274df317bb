"""The reaction policy: from reports to commands, with no clock and no I/O."""
