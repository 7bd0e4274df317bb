"""Any numeric field of any message, by its path."""

import re
from numbers import Real
from typing import Any

from psa_ros.errors import UserError
from psa_ros.inputs.converter import Converter, Shared
from psa_ros.monitor.measurement import Measurement, Unusable

LARGEST = 1e30
"""Beyond any quantity in SI units, and below the largest float32, which drivers use for "none"."""
_STEP = r"[A-Za-z]\w*(\[\d{1,9}\])?"


class FieldInput(Converter):
    """A path such as ``voltage``, ``effort[2]`` or ``twist.twist.linear.x``."""

    def __init__(self, name: str, shared: Shared) -> None:
        super().__init__(name, shared)
        path = self.channel.field
        if not re.fullmatch(rf"{_STEP}(\.{_STEP})*", path, re.ASCII):
            raise UserError(f"channels.{name}.field: {path!r} is no path like `a.b[2].c`")
        self._steps = [int(s) if s.isdigit() else s for s in re.findall(r"\w+", path)]

    def convert(self, message: Any, stamp: float) -> Measurement | Unusable:
        value, path = message, self.channel.field
        try:
            for step in self._steps:
                value = value[step] if isinstance(step, int) else getattr(value, step)
        except (AttributeError, IndexError, TypeError):
            value = None
        if not isinstance(value, Real):
            self.note("field", f"has no number at {path}")
            return Unusable(stamp, f"has no number at {path}")
        number = float(value)
        if not abs(number) < LARGEST:
            return Unusable(stamp, f"gives {path} = {number:.3g}")
        return Measurement(stamp, {"value": number})
