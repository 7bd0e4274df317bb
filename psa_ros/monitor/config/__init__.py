"""Parameters: one schema gives validation, defaults and the reference."""
