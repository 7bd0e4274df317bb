"""The engine: configuration, ordering, cross-checks, blame, verdicts and reaction policy."""
