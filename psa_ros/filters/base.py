"""The one interface of every filter. Vectors are 1-D float arrays and matrices are full."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from psa_ros.proficiency.checks import Array
from psa_ros.proficiency.prediction import Prediction, wrap

Function = Callable[[Array], Array]


@dataclass(slots=True)
class _NoisyMap:
    """model(state) + noise. It is built for every step, so nothing is checked or copied."""

    model: Array | Function
    """A matrix, or a function from states in rows, (k, n), to results in rows."""
    noise: Array
    """The covariance of the added noise."""
    jacobian: Function | None = None
    """The function's derivative at one state, (n,) to (d, n). By default, central differences."""

    def apply(self, states: Array) -> Array:
        """Return the noiseless result for each row."""
        return self.model(states) if callable(self.model) else states.dot(self.model.T)

    def linearize(self, state: Array) -> tuple[Array, Array]:
        """Return the result and the derivative at one state."""
        if not callable(self.model):
            return self.model.dot(state), self.model
        value = self.model(state[None])[0]
        if self.jacobian is not None:
            return value, self.jacobian(state)
        sizes = 1e-5 + 1e-9 * np.abs(state)
        steps = np.diag(sizes)
        change = self.difference(self.model(state + steps), self.model(state - steps))
        return value, change.T / (2.0 * sizes)

    def difference(self, results: Array, reference: Array) -> Array:
        """Return results minus a reference."""
        return results - reference


@dataclass(slots=True)
class Transition(_NoisyMap):
    """One step of the state: ``Transition(F, Q)`` or ``Transition(f, Q, jacobian)``.

    Q may be singular. States are never wrapped: let an angle grow, and wrap it in the sensor.
    """


@dataclass(slots=True)
class Sensor(_NoisyMap):
    """What an observation is of: ``Sensor(H, R)`` or ``Sensor(h, R, jacobian)``."""

    degrees: float | None = None
    """Above 2, for Student-t noise. ``noise`` remains its covariance."""
    angles: tuple[int, ...] = ()
    """The axes of the observation that wrap at 2 pi."""

    def difference(self, results: Array, reference: Array) -> Array:
        return wrap(results - reference, self.angles)


class Filter:
    """A belief about a state. Steps replace ``mean`` and ``covariance`` and never write in them."""

    mean: Array
    covariance: Array

    def reset(self, mean: Array, covariance: Array) -> None:
        """Start again from a normal belief, whose covariance may be singular."""
        raise NotImplementedError

    def predict(self, transition: Transition) -> None:
        """Move the belief one step on."""
        raise NotImplementedError

    def expect(self, sensor: Sensor) -> Prediction:
        """Return the distribution of the sensor's next observation. Nothing changes."""
        raise NotImplementedError

    def update(self, sensor: Sensor, observed: Array) -> None:
        """Take an observation. One that is not finite raises ValueError and changes nothing."""
        raise NotImplementedError
