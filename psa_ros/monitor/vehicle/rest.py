"""The offset between two velocity sensors at rest, which is surely one's own bias."""

from statistics import median

PARKED_BIAS, MOST_BIAS = 0.006, 0.03
"""In rad/s: by how much a healthy gyro's bias wanders, and how large it can be at all."""
_GLIMPSE, _PROOF, _ENOUGH = 2.0, 6.0, 10.0
"""Seconds of rest that show the bias: while learning, after it, and for good."""


class RestBias:
    """Learned from the first quiet seconds at rest, unless a calibration gives it."""

    def __init__(self, given: float | None) -> None:
        self.value, self.known = given or 0.0, given is not None
        self.lenient = given is None
        """Whether any plausible bias is still tolerated."""
        self._fixed, self._time = self.known, 0.0
        self._rates: list[float] = []

    def learn(self, gap: float, seconds: float, quiet: bool) -> bool:
        """Take the difference gathered in a step at rest. Return whether it was used."""
        if not (quiet or self.known):
            self._time, self._rates = 0.0, []
        if not quiet or self._fixed or self._time >= _ENOUGH:
            return False
        self._time += seconds
        self._rates.append(gap / seconds)
        # Once the checks are sharp, a fault must have the time to raise its alarm first.
        self.known |= self._time > (_GLIMPSE if self.lenient else _PROOF)
        if self.known:
            # A shove, or a filter that finds its first heading, is no bias.
            self.value = min(max(median(self._rates), -MOST_BIAS), MOST_BIAS)
        return True

    def sharpen(self) -> None:
        """Note that the robot moves, and that its learning time is over."""
        self.lenient, self._fixed = False, self.known

    def tolerated(self, span: float, moving: float) -> float:
        """Return what an unknown bias may add up to in a window with so many seconds of motion."""
        return MOST_BIAS * (span if self._time < _ENOUGH else moving) * self.lenient
