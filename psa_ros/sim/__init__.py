"""A simulated robot and faults, for the demo, tests, benchmarks and ``psa inject``."""
