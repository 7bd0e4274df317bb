"""A forecast as sentences and a table."""

import math
from collections.abc import Iterator
from textwrap import TextWrapper

import numpy as np

from psa_ros.monitor.report import State
from psa_ros.offline.forecast.drive import SIDE_TIME
from psa_ros.offline.forecast.localizability import UNFIXED, Profile, Survey
from psa_ros.offline.forecast.plan import Forecast
from psa_ros.offline.forecast.rehearsal import Loss, Outlook
from psa_ros.offline.forecast.sensors import sample_noise
from psa_ros.offline.forecast.sources import Level, Output, Scanner
from psa_ros.offline.wording import amount, counted, length, listing, percent
from psa_ros.sim.sensors import Beacon, Imu, Positioning, Sensor, Wheels

_HEADS = "channel", "proficiency", "axis", "predicted to", "smallest fault", "while learning"
_INDENTED = TextWrapper(100, "  ", "    ", break_long_words=False, break_on_hyphens=False)
_RARE = 0.1
"""A share of the time below which an alarm on healthy data is chance, and no forecast."""


def text(forecast: Forecast) -> list[str]:
    """Return the lines to print."""
    said = sentences(forecast)
    lines = [*said["health"], "", *table(forecast.rehearsal.outlooks)]
    for title, key in ("If a channel falls silent", "losses"), ("On the map", "map"):
        lines += ["", f"{title}:", *map(_INDENTED.fill, said[key])] * bool(said[key])
    return [*lines, "", "Assumed:", *map(_INDENTED.fill, said["assumed"])]


def sentences(forecast: Forecast) -> dict[str, list[str]]:
    """Return every sentence, by its subject."""
    return {
        "health": list(_health(forecast)),
        "losses": [_loss(loss, forecast) for loss in forecast.rehearsal.losses],
        "map": list(_map(forecast.survey, forecast.profile)) if forecast.survey else [],
        "assumed": list(_assumed(forecast)),
    }


def table(outlooks: list[Outlook]) -> list[str]:
    """Return a row for each axis."""
    rows: list[tuple[str, ...]] = [_HEADS]
    for outlook in outlooks:
        lead = outlook.name, f"{float(f'{outlook.proficiency:.3g}'):g}"
        for axis in outlook.axes:
            steady, early = axis.smallest_fault, axis.smallest_fault_learning
            faults = ["-" if size is None else amount(size, axis.name) for size in (steady, early)]
            if not axis.checked:
                faults[0] = "unchecked" if steady is None else f"{faults[0]}, unchecked"
            rows.append((*lead, axis.name, amount(axis.bound, axis.name), *faults))
            lead = "", ""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _health(forecast: Forecast) -> Iterator[str]:
    rehearsal = forecast.rehearsal
    outlooks, verdict = rehearsal.outlooks, f"With all well the robot is {rehearsal.state.name}"
    yield f"{verdict}." if rehearsal.state is State.OK else f"{verdict}. {rehearsal.message}"
    if learning := [outlook.name for outlook in outlooks if outlook.learned_after is None]:
        yield f"The drive is too short to learn {listing(learning)}; raise --duration."
    elif learned := max((outlook.learned_after or 0.0 for outlook in outlooks), default=0.0):
        yield f"Learning ends after {length(learned)}."
    for outlook in outlooks:
        if outlook.troubled > _RARE:
            yield f"{outlook.name} {outlook.trouble} for {percent(outlook.troubled)} of the time."
    scored = {outlook.name for outlook in outlooks}
    if unscored := [name for name in forecast.plan.config.channels if name not in scored]:
        yield f"Nothing scores {listing(unscored)}."


def _loss(loss: Loss, forecast: Forecast) -> str:
    lead, holds, horizon = f"Without {loss.channel}", loss.holds, length(forecast.plan.horizon)
    least, most = min(loss.failed_after), max(loss.failed_after)
    if holds == math.inf:
        rare = f" (in one trial after {length(least)})" if least < math.inf else ""
        blind = f"; {listing(loss.unchecked)} cannot be checked" if loss.unchecked else ""
        return f"{lead} the robot is still {loss.state.name} after {horizon}{rare}{blind}."
    if not loss.drifts:
        return f"{lead} the robot is FAILED after {length(holds)}: {loss.reason}."
    longest = length(most) if most < math.inf else f"over {horizon}"
    runs = f" ({length(least)} to {longest} in {len(loss.failed_after)} trials)" * (least < most)
    within = f"{forecast.plan.config.tolerance.position:g} m"
    if loss.scatter:
        within += f", beyond its usual {amount(loss.scatter, 'x')},"
    return (
        f"{lead} the pose stays within {within} for {length(holds)}{runs}. That is by the "
        "monitor's own bound, after which the robot is FAILED; the true error is mostly smaller."
    )


def _map(survey: Survey, profile: Profile | None) -> Iterator[str]:
    known = survey.known
    if (fixed := known[known < UNFIXED]).size:
        share, usual = percent(fixed.size / known.size), amount(float(np.median(fixed)), "x")
        yield f"A scan fixes the position in {share} of the free space, typically to {usual}."
    if fixed.size < known.size:
        share = percent(1.0 - fixed.size / known.size)
        yield f"In {share} it leaves a direction open, and the robot must rely on odometry."
    if profile is None:
        return
    weak = profile.weakest
    start, end = (f"({x:.1f}, {y:.1f})" for x, y in (weak.start_at, weak.end_at))
    where = f"from {weak.start:.1f} to {weak.end:.1f} m along it, {start} to {end}"
    if weak.start == weak.end:
        where = f"at {weak.start:.1f} m along it, {start}"
    how = "not fixed" if weak.deviation >= UNFIXED else f"fixed to {amount(weak.deviation, 'x')}"
    way = f"{round(math.degrees(weak.direction)) % 180}° from the x axis"
    yield f"The route is weakest {where}: there the position is {how} in the direction {way}."
    if profile.off_free_space:
        yield f"{percent(profile.off_free_space)} of the route is in walls or unmapped space."


def _assumed(forecast: Forecast) -> Iterator[str]:
    plan, speed = forecast.plan, forecast.mission.speed
    course = {
        "route": f"along at most {speed * forecast.duration:.0f} m of the route (--duration)",
        "office": "through a furnished office (give --map and --route for your own)",
        "square": f"round a square of {speed * SIDE_TIME:g} m (--route)",
    }[forecast.course]
    drives = f"{counted(plan.runs, 'simulated run')} of {length(forecast.duration)}"
    still = all(isinstance(sensor, Level | Output) for sensor in forecast.mission.sensors)
    yield f"{drives}." if still else f"{drives} at {speed:g} m/s (--speed), {course}."
    models = (key for channel in plan.config.channels.values() for key in channel.calibration)
    witnesses = {key.partition("_vs_")[2] for key in models}
    for sensor in forecast.mission.sensors:
        channel, given = plan.config.channels[sensor.name], plan.given
        origin = (
            "calibrated" if channel.calibration or sensor.name in witnesses else "not calibrated"
        )
        if sensor.name in given.noise or sensor.name in given.accuracy:
            origin = "as given"
        known = isinstance(sensor, Output | Scanner) or channel.scalar.noise
        yield f"{sensor.name}: {sensor.rate:g} Hz, {_noise(sensor)}" + f", {origin}" * (not known)
        if isinstance(sensor, Beacon) and not channel.beacon:
            yield "  at ({:.0f}, {:.0f}), as the file gives no `beacon`".format(*sensor.position)
    if forecast.sight or forecast.course == "office":
        view = f"{math.degrees(plan.field_of_view):g}° (--field-of-view)"
        yield f"A laser sees {view} and {plan.range_max:g} m (--range), with nobody in the way."
    yield "Set these with --rate, --noise and --accuracy NAME=VALUE. psa calibrate measures noise."


def _noise(sensor: Sensor) -> str:
    noise = sample_noise(sensor)
    if isinstance(sensor, Positioning):
        return f"noise {amount(noise, 'x')}, accuracy {amount(sensor.claimed, 'x')}"
    if isinstance(sensor, Wheels | Imu):
        axis = "vx" if isinstance(sensor, Wheels) else "yaw_rate"
        return f"noise {amount(noise, axis)} at 1 m/s"
    if isinstance(sensor, Output):
        unknown = not all(sensor.model.observes(sensor.name).values())
        return "drawn from the model" + f" with noise {noise:.2g}" * unknown
    if isinstance(sensor, Level):
        return f"a constant with noise {noise:.2g}"
    return f"noise {amount(noise, 'range')}"
