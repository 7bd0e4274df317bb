"""The fit test's cells over long simulated runs, by the streaming test's own arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.optimize import bisect

from psa_ros.modelfit.checks import Array
from psa_ros.modelfit.thresholds import Thresholds
from psa_ros.modelfit.windows import WINDOWS, Cells, Distances

BLOCK = 128
PAST = int(WINDOWS[-1])


class Scanner:
    """Computes every cell for `BLOCK` instants at once."""

    def __init__(self, dim: int) -> None:
        self.cells = Cells(dim)
        self._distances = Distances(self.cells, batch=BLOCK)
        self.counts = self._distances.counts

    def blocks(self, z: Array) -> Iterator[tuple[int, Array]]:
        """Yield (t, cells by instant) for z[PAST + t :][:BLOCK]. Times `counts`, they are 2ND."""
        along = self.cells.probes @ z.T
        steps = np.square(np.diff(z, axis=0, prepend=z[:1])).sum(axis=1)
        sums = np.vstack([along, along**2, steps]).cumsum(axis=1)
        starts = sliding_window_view(sums, BLOCK, axis=1)
        moments = self._distances.moments.reshape(len(sums), len(WINDOWS), BLOCK)
        per_sample = np.repeat(1 / WINDOWS, BLOCK)
        for t in range(PAST, len(z) - BLOCK + 1, BLOCK):
            np.subtract(starts[:, t, None], starts[:, t - WINDOWS], moments)
            moments[-1] = starts[-1, t] - starts[-1, t - WINDOWS + 1]
            self._distances.moments *= per_sample
            yield t - PAST, self._distances().reshape(-1, len(WINDOWS), BLOCK)

    def bounds(self, level: float) -> Array:
        """Return the value in a block above which each cell alarms."""
        return Thresholds(self.cells, level).limits / np.maximum(self.counts, 1e-300)


class HealthyRun:
    """A run of N(0, I) samples, kept as the cells that would alarm at `level` or below."""

    def __init__(self, dim: int, samples: int, level: float, rng: np.random.Generator) -> None:
        self._scanner = Scanner(dim)
        bounds = self._scanner.bounds(level)
        found = [np.empty((4, 0))]
        piece = 32 * BLOCK
        z = rng.standard_normal((PAST, dim))
        for start in range(0, samples, piece):
            z = np.vstack([z[-PAST:], rng.standard_normal((piece, dim))])
            for t, block in self._scanner.blocks(z):
                over = np.flatnonzero(block > bounds[..., None])
                if len(over):
                    row, column, instant = np.unravel_index(over, block.shape)
                    found.append(np.array([start + t + instant, row, column, block.flat[over]]))
            self.samples = start + piece
        events = np.hstack(found)
        events = events[:, events[0].argsort()]
        self._times, self._rows, self._columns = events[:3].astype(int)
        self._values = events[3]

    def alarms(self, level: float) -> int:
        """Count the alarms of a test that is reset after each: its windows must fill again."""
        over = self._values > self._scanner.bounds(level)[self._rows, self._columns]
        count, last = 0, -1
        windows = WINDOWS[self._columns[over]].tolist()
        for time, window in zip(self._times[over].tolist(), windows, strict=True):
            if time - last >= window:
                count, last = count + 1, time
        return count


def solve_rate(rate_at: Callable[[float], float], rate: float, quiet: float, loud: float) -> float:
    """Return the setting between `quiet` and `loud` at which a measured alarm rate is `rate`."""
    return float(bisect(lambda setting: rate_at(setting) - rate, quiet, loud, rtol=1e-4))
