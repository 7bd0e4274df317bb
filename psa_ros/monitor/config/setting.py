"""How a parameter is declared: once, with its meaning and its limits."""

from dataclasses import MISSING, field
from typing import Any


def setting(
    default: Any = MISSING,
    *,
    doc: str,
    low: float | None = None,
    high: float | None = None,
    choices: tuple[str, ...] = (),
    read_only: bool = False,
) -> Any:
    """Declare a field of a frozen dataclass. With no default, the parameter is required.

    ``low``, ``high`` (both inclusive) and ``choices`` also hold for each item of a list.
    ``read_only`` marks a class or a path, which must not be set over the network.
    """
    metadata = {"doc": doc, "low": low, "high": high, "choices": choices, "read_only": read_only}
    return field(default=default, metadata=metadata)
