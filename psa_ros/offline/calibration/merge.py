"""Many recordings' surveys into one configuration, with the reasons beside it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from psa_ros.errors import UserError
from psa_ros.monitor.config.calibration import CalibrationConfig
from psa_ros.monitor.config.schema import Config
from psa_ros.offline.calibration.claims import Claims
from psa_ros.offline.calibration.fitting import fit
from psa_ros.offline.calibration.survey import Survey
from psa_ros.offline.calibration.wording import describe_compass, describe_model, describe_noise

_HEALTHY = 0.1
"""The share of a recording for which a channel may be in alarm."""


@dataclass(frozen=True)
class Calibration:
    """A configuration with its models, phrases on each channel, and sentences on the recordings."""

    config: Config
    findings: dict[str, list[str]]
    warnings: list[str]


def merge(surveys: Sequence[Survey]) -> Calibration:
    """Fit every model to all recordings that have its channel on the first one's topic."""
    config = surveys[0].config
    if all(shortcomings := [_shortcoming(survey) for survey in surveys]):
        raise UserError(shortcomings[0])
    warnings = [*filter(None, shortcomings), *(w for s in surveys for w in _warnings(s, config))]
    channels, findings = dict(config.channels), {}
    for name, channel in config.channels.items():
        alike = [
            s for s in surveys if (c := s.config.channels.get(name)) and c.topic == channel.topic
        ]
        models = {
            model: fit([s.models[name, model] for s in alike if (name, model) in s.models])
            for model in dict.fromkeys(m for s in alike for owner, m in s.models if owner == name)
        }
        blocks = {model: CalibrationConfig(**fitted.values) for model, fitted in models.items()}
        channels[name] = replace(channel, calibration={**channel.calibration, **blocks})
        claims = sum((s.claims[name] for s in alike if name in s.claims), Claims())
        phrases = [*describe_noise(claims, models)]
        phrases += [text for model in models.items() for text in describe_model(*model)]
        if compasses := [s.compasses[name] for s in alike if name in s.compasses]:
            phrases.append(describe_compass(max(compasses, key=lambda compass: compass.wander)))
        findings[name] = phrases
    if not any(survey.models for survey in surveys):
        warnings.append(
            "No model was fitted: that takes two sensors which agree for long enough. With one, "
            "its noise (R) cannot be told from the robot's own motion (Q)."
        )
    return Calibration(replace(config, channels=channels), findings, warnings)


def _shortcoming(survey: Survey) -> str:
    needed = survey.config.learning_time
    if survey.duration < needed:
        return f"{survey.name} is too short: {survey.duration:.0f} s, of {needed:.0f} s of driving"
    if survey.motion < needed:
        return f"{survey.name} is too still: it moves for {survey.motion:.0f} s of {needed:.0f} s"
    return ""


def _warnings(survey: Survey, config: Config) -> Iterator[str]:
    for name, seconds in survey.faulty.items():
        if seconds > _HEALTHY * survey.duration:
            yield (
                f"{survey.name} is not healthy: {name} is in alarm for {seconds:.0f} s of "
                f"{survey.duration:.0f} s. Those stretches were left out; see psa replay."
            )
    for name, channel in survey.config.channels.items():
        if name not in config.channels or config.channels[name].topic != channel.topic:
            yield f"{survey.name}: {channel.topic} is left out, as the first bag lacks it."
