"""Flat parameters become a Config, and a mistake names its key."""

from array import array
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from psa_ros.errors import UserError
from psa_ros.monitor.config import validate
from psa_ros.monitor.config.reference import reference
from psa_ros.monitor.config.schema import MAX_CHANNELS, Config
from psa_ros.monitor.config.setting import setting
from psa_ros.monitor.config.validate import build_config, flatten, read_only_keys, settings

GPS = {"channels.gps.topic": "fix", "channels.gps.type": "sensor_msgs/msg/NavSatFix"}


def test_ros_own_parameters_are_allowed():
    own = {"use_sim_time": True, "qos_overrides./tf.subscription.depth": 5}
    assert build_config(own) == Config()


def test_numbers_are_taken_however_they_were_typed():
    config = build_config(
        {**GPS, "rate": 10, "false_alarms_per_hour": "1e-3", "filter.particles": 2e3}
        | {"channels.gps.beacon": array("q", [1, 2, 3]), "reset_topics": [""]}
    )
    assert repr((config.rate, config.filter.particles)) == "(10.0, 2000)"
    assert config.false_alarms_per_hour == 0.001
    assert repr(config.channels["gps"].beacon) == "(1.0, 2.0, 3.0)"
    assert config.reset_topics == ()


@pytest.mark.parametrize(
    ("flat", "message"),
    [
        ({"rat": 5}, "^rat: unknown parameter; the nearest is rate$"),
        ({"channels.gps.timout": 1}, "gps.timout: unknown .* nearest is channels.gps.timeout$"),
        ({"channel.imu.topic": "a"}, "nearest is channels.imu.topic$"),
        ({"channels.gps.map_file": "a"}, "nearest is channels.gps.scan.map_file$"),
        ({"rate.hz": 5}, "^rate.hz: unknown"),
        ({"filter": "ekf"}, "^filter: expected a block"),
        ({"channels": ["gps"]}, "^channels: expected named blocks"),
        ({"channels.imu.topic": "imu"}, "^channels.imu.type: .* required"),
        ({"channels.gps.topic": ""}, "^channels.gps.topic: .* required"),
        ({"channels.front-imu.topic": "a"}, "^channels.front-imu: a name must fit in a topic"),
        ({"channels.2d.topic": "a"}, "^channels.2d: a name"),
        ({"channels.a__b.topic": "a"}, "^channels.a__b: a name"),
        ({"channels.gps.role": "estimater"}, "the nearest is estimator$"),
        ({"channels.gps.axes": ["x", "why"]}, "^channels.gps.axes: 'why' is not one of"),
        ({"channels.gps.axes": "x"}, "^channels.gps.axes: expected a list"),
        ({"channels.gps.axes": [True]}, "put it in quotes"),
        ({"rate": 0}, "^rate: 0.0 is below"),
        ({"rate": 1e9}, "^rate: .* above"),
        ({"rate": float("nan")}, "^rate: expected a number"),
        ({"rate": "fast"}, "^rate: expected a number"),
        ({"rate": True}, "^rate: expected a number"),
        ({"rate": None}, "^rate: expected a number"),
        ({"filter.particles": 100.5}, "expected a whole number"),
        ({"autostart": 1}, "^autostart: expected true or false"),
    ],
)
def test_a_mistake_names_its_key(flat, message):
    with pytest.raises(UserError, match=message):
        build_config(GPS | flat)


def test_channels_are_limited():
    flat = {k.replace("gps", f"gps{n}"): v for n in range(MAX_CHANNELS) for k, v in GPS.items()}
    assert len(build_config(flat).channels) == MAX_CHANNELS
    with pytest.raises(UserError, match="limit"):
        build_config(flat | GPS)


def test_flattening_gives_back_what_is_not_default():
    flat = GPS | {"channels.gps.axes": ["x", "y"], "tolerance.position": 2.0}
    assert flatten(build_config(flat | {"rate": Config.rate})) == flat


def test_paths_are_read_only():
    keys = ["rate", "channels.laser.scan.map_file", "channels.laser.scan.map_topic"]
    assert read_only_keys(keys) == ["channels.laser.scan.map_file"]


@dataclass(frozen=True)
class Span:
    low: float = setting(0.0, doc="")
    high: float | None = setting(None, doc="")

    def __post_init__(self):
        if self.high is not None and self.high < self.low:
            raise ValueError("high: must not be below low")


@dataclass(frozen=True)
class Spans:
    spans: Mapping[str, Span] = field(default_factory=dict)
    spare: Span | None = None
    reactions: Mapping[str, Span] = field(default_factory=dict)


def test_any_schema_works_with_optional_values_and_rules_across_fields(monkeypatch):
    monkeypatch.setattr(validate, "Config", Spans)
    flat = {"spans.a.high": 2.0, "spare.low": 1.0}
    assert build_config(flat) == Spans({"a": Span(0.0, 2.0)}, Span(1.0))
    assert flatten(build_config(flat)) == flat
    with pytest.raises(UserError, match=r"^spans\.a\.high: must not be below low$"):
        build_config({"spans.a.high": -1})


def test_every_parameter_is_explained():
    assert [key for key, entry in settings() if not entry.field.metadata.get("doc")] == []


def test_the_reference_page_is_current():
    page = Path(__file__).parents[2] / "docs" / "parameters.md"
    assert page.read_text(encoding="utf-8") == reference(), (
        "run: python -m psa_ros.monitor.config.reference > docs/parameters.md"
    )


def test_a_reaction_on_an_unknown_channel_is_refused_with_the_nearest():
    flat = {
        "channels.gps.topic": "fix",
        "channels.gps.type": "sensor_msgs/msg/NavSatFix",
        "reactions.halt.type": "stop",
        "reactions.halt.channel": "gsp",
    }
    with pytest.raises(UserError, match=r"reactions\.halt\.channel.*nearest is gps"):
        build_config(flat)
