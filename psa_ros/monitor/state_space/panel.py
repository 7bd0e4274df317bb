"""Channels that observe tracks, and who is to blame when they disagree."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

from psa_ros.monitor.assessor import Assessor, Evidence, Finding
from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.measurement import Measurement, Stamped
from psa_ros.monitor.state_space.tracks import Track
from psa_ros.monitor.state_space.witness import Witness

Seat = tuple[Track, Mapping[str, float | None]]
"""A track, and the axes that it predicts with their noise variances where known."""


class Panel(Assessor):
    """Scores each channel against the track in its ``seats``."""

    def __init__(
        self,
        config: Config,
        channels: Sequence[str],
        alarms_per_second: float,
        seats: Mapping[str, Seat],
    ) -> None:
        self.config, self._per_second, self._seats = config, alarms_per_second, seats
        self.evidence = {name: Evidence() for name in channels}
        self.one_order = len(channels) > 1
        self.witnesses: dict[str, Witness] = {}
        """The witness of each channel's newest message."""
        self._all: dict[tuple[str, Track, tuple[str, ...]], Witness] = {}
        self._offered: dict[str, tuple[str, ...]] = {}
        self._excluded: Set[str] = frozenset()

    def seat(self, channel: str, measurement: Measurement) -> Seat | None:
        """Return what predicts a message, if anything does."""
        return self._seats.get(channel)

    def may_update(self, channel: str) -> bool:
        """Whether a channel's data may move its track. An estimator is never a witness."""
        return self.is_sensor(channel)

    def is_sensor(self, channel: str) -> bool:
        """Whether a channel's word counts against another's."""
        return self.config.channels[channel].role == "sensor" and channel not in self._excluded

    def observe(self, channel: str, observation: Stamped) -> None:
        if not isinstance(observation, Measurement):
            return
        self._offered[channel] = tuple(observation.values)
        track, variances = self.seat(channel, observation) or (None, {})
        axes = tuple([axis for axis in variances if axis in observation.values])
        if track is None or not axes:
            return
        witness = self._all.get((channel, track, axes))
        if witness is None:
            witness = self._add(channel, track, {axis: variances[axis] for axis in axes})
        self.witnesses[channel] = witness
        alone = all(peer.finding for peer in self._peers(witness, observation.stamp))
        witness.observe(observation, alone=alone, may_update=self.may_update(channel))

    def _add(self, channel: str, track: Track, variances: Mapping[str, float | None]) -> Witness:
        tolerance = self.config.tolerance
        # A rate is as bad as the error that it gathers in a second.
        sizes = dict.fromkeys(("yaw", "yaw_rate"), tolerance.heading)
        sizes["value"] = self.config.channels[channel].scalar.tolerance
        tolerances = [sizes.get(axis, tolerance.position) for axis in variances]
        new = Witness(
            channel, track, variances, tolerances, self._per_second, self.config.learning_time
        )
        seen = frozenset().union(*new.states)
        for other in self._all.values():
            shared = other.track is track and any(seen & states for states in other.states)
            if shared and other.channel != channel:
                new.peers.append(other)
                other.peers.append(new)
        self._all[channel, track, new.axes] = new
        return new

    def _peers(self, witness: Witness, now: float) -> list[Witness]:
        return [p for p in witness.peers if p.is_current(now) and self.is_sensor(p.channel)]

    def assess(self, now: float, excluded: Set[str]) -> None:
        self._excluded = excluded
        accused: dict[str, Finding] = {}
        for channel, offered in self._offered.items():
            evidence, witness = self.evidence[channel], self.witnesses.get(channel)
            evidence.unchecked = offered
            if witness is None:
                continue
            peers = self._peers(witness, witness.stamp)
            seen = frozenset().union(*(states for peer in peers for states in peer.states))
            checked = [a for a, s in zip(witness.axes, witness.states, strict=True) if s & seen]
            evidence.unchecked = tuple([axis for axis in offered if axis not in checked])
            evidence.checked, evidence.learning = bool(checked), witness.learning
            evidence.scores = witness.scores() or evidence.scores
            evidence.finding = finding = witness.finding
            if finding is None or not finding.ambiguous:
                continue
            healthy = [peer.channel for peer in peers if peer.finding is None]
            rivals = any(peer.finding is None or peer.finding.ambiguous for peer in peers)
            if len(healthy) > 1 or not rivals or not self.is_sensor(channel):
                evidence.finding = replace(finding, ambiguous=False)
                continue
            # With no third sensor to decide, the pose may be with the wrong one.
            evidence.finding = replace(finding, pose_lost=finding.severe and "value" not in offered)
            for peer in healthy:
                accused[peer] = Finding(finding.cause, f"disagrees with {channel}", ambiguous=True)
        for channel, finding in accused.items():
            self.evidence[channel].finding = finding

    def restart(self) -> None:
        for witness in self._all.values():
            witness.restart()
            witness.track.restart()
        self.witnesses.clear()
        self._offered.clear()
        self._excluded = frozenset()
        for channel in self.evidence:
            self.evidence[channel] = Evidence()
