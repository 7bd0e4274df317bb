"""The assessors of numeric fields, linear models, users' classes and drones."""

import math

import numpy as np
import pytest

from psa_ros.errors import UserError
from psa_ros.filters import Sensor, Transition
from psa_ros.filters.models import Model
from psa_ros.monitor.config.validate import build_config, read_only_keys
from psa_ros.monitor.measurement import Measurement
from psa_ros.monitor.report import Cause
from psa_ros.monitor.state_space import scalar_assessor, state_space_assessor

RATE = 0.1 / 3600
DT = 0.1
STEPS = np.arange(1100)
FAULT = (STEPS >= 500) & (STEPS < 700)


def configure(fields=(), others=(), **parameters):
    flat = {key.replace("__", "."): value for key, value in parameters.items()}
    for name in (*fields, *others):
        flat |= {f"channels.{name}.topic": name, f"channels.{name}.type": "some_msgs/msg/Type"}
    return build_config(flat | {f"channels.{name}.field": "data" for name in fields})


def whole_model(config):
    return state_space_assessor(config, list(config.channels), RATE)


def one_field(**scalar):
    config = configure(["v"], **{f"channels__v__scalar__{k}": v for k, v in scalar.items()})
    return scalar_assessor(config, "v", RATE)


def play(assessor, cycles):
    """Return each channel's finding and scores after each cycle of {channel: measurement}."""
    findings, scores = ({name: [] for name in assessor.evidence} for _ in range(2))
    for cycle in cycles:
        for name, measurement in cycle.items():
            assessor.observe(name, measurement)
        assessor.assess(measurement.stamp, set())
        for name, evidence in assessor.evidence.items():
            findings[name].append(evidence.finding)
            scores[name].append(evidence.scores)
    return findings, scores


def values(**signals):
    for step, row in enumerate(zip(*signals.values(), strict=True)):
        pairs = zip(signals, row, strict=True)
        yield {name: Measurement(step * DT, {"value": float(value)}) for name, value in pairs}


def first(findings):
    return next(((step, found) for step, found in enumerate(findings) if found), (None, None))


def white(seed=0):
    return np.random.default_rng(seed).standard_normal(len(STEPS))


SECTION_6 = {
    "filter__model": "linear",
    "filter__linear__dynamics": [0.9],
    "filter__linear__process_noise": [0.5],
    "filter__linear__period": DT,
    "filter__linear__observation": [2.0],
    "filter__linear__observation_noise": [0.3],
    "filter__linear__mean": [0.0],
    "filter__linear__covariance": [4.0],
}


@pytest.mark.parametrize(
    ("kind", "error"), [("kalman", 1e-9), ("ekf", 1e-9), ("ukf", 1e-9), ("particle", 0.1)]
)
def test_published_proficiency_is_equation_26(kind, error):
    rng, state, variance, cycles, expected = np.random.default_rng(0), 1.0, 4.0, [], []
    for step in range(60):
        stamp = step * DT + rng.uniform(-0.004, 0.004)
        cycles.append({"v": Measurement(stamp, {"value": rng.normal(2 * state, 0.3**0.5)})})
        expected.append(1 / (4 * variance + 0.3))
        variance = 0.81 * variance * 0.3 * expected[-1] + 0.5
        state = rng.normal(0.9 * state, 0.5**0.5)
    assessor = whole_model(configure(["v"], filter__type=kind, **SECTION_6))
    findings, scores = play(assessor, cycles)
    assert [s.proficiency for s in scores["v"]] == pytest.approx(expected, rel=error)
    assert not any(findings["v"]) and not assessor.evidence["v"].learning


def test_published_proficiency_is_equation_22():
    y = [0.5]
    for noise in white()[:30]:
        y.append(0.7 * y[-1] + noise)
    assessor = one_field(order=1, differences=False, noise=1.0, prior_variance=2.0)
    energy = np.cumsum(np.square([0, 0, *y]))
    expected = (1 + 2 * energy[:-2]) / (1 + 2 * energy[1:-1])
    assert [s.proficiency for s in play(assessor, values(v=y))[1]["v"]] == pytest.approx(expected)


def healthy_signals():
    rng, falling = np.random.default_rng(1), 25 - 5e-4 * STEPS
    return {
        "heavy tails": falling + 0.01 * rng.standard_t(3, len(STEPS)),
        "coarse steps": np.round(falling, 1),
        "flickering steps": np.round(falling + 0.01 * white(), 1),
        "first step after learning": np.where(STEPS < 800, 24.0, 23.9),
        "wandering": white().cumsum(),
        "swinging": np.sin(STEPS / 20) + 0.01 * white(),
        "one spike": white() + 60 * (STEPS == 600),
        "zero": 0.0 * STEPS,
        "huge": 1e25 + 1e22 * white(),
    }


@pytest.mark.parametrize("model", ["autoregression", "random_walk"])
@pytest.mark.parametrize("name", healthy_signals())
def test_healthy_field_raises_nothing(model, name):
    assessor = one_field(model=model)
    findings, scores = play(assessor, values(v=healthy_signals()[name]))
    assert first(findings["v"]) == (None, None)
    assert all(0 < s.efficiency <= 1 and math.isfinite(s.proficiency) for s in scores["v"][1:])
    assert not assessor.evidence["v"].learning


@pytest.mark.parametrize("model", ["autoregression", "random_walk"])
@pytest.mark.parametrize(
    ("signal", "cause", "severe", "delay"),
    [
        (white() + 12 * FAULT, Cause.JUMP, False, 15),
        (white() + 100 * FAULT, Cause.JUMP, True, 1),
        (white() * (1 + 5 * FAULT), Cause.NOISE, False, 40),
        (white() + 3 * FAULT.cumsum(), Cause.DRIFT, False, 20),
        (np.where(FAULT, 5.3, 5 + white()), Cause.FROZEN, False, 20),
    ],
)
def test_field_fault_is_named_and_clears(model, signal, cause, severe, delay):
    findings = play(one_field(model=model), values(v=signal))[0]["v"]
    step, found = first(findings)
    assert 500 <= step <= 500 + delay
    assert (found.cause, found.severe, found.ambiguous) == (cause, severe, False)
    assert not any(findings[1000:])


def test_jump_size_and_detectable_bias_are_in_the_fields_unit():
    scores = play(one_field(), values(v=0.01 * white()[:500]))[1]["v"]
    step = scores[-1].detectable_bias[0] * 1.2
    assert 0.03 < step < 0.2
    found = first(play(one_field(), values(v=0.01 * white() + step * FAULT))[0]["v"])[1]
    assert found.size.low < step < found.size.high


def test_gross_fault_is_found_while_learning():
    assessor = one_field()
    findings = play(assessor, values(v=(white() + 500 * (STEPS >= 100))[:200]))[0]["v"]
    assert findings[101].severe and findings[-1] is None and assessor.evidence["v"].learning


def test_smooth_signal_is_found_again_after_a_jump():
    findings = play(one_field(), values(v=np.sin(STEPS / 20) + (STEPS >= 500)))[0]["v"]
    assert findings[502].cause is Cause.JUMP and not any(findings[700:])


def test_tolerance_decides_what_matters():
    signal = 0.01 * white() + FAULT
    assert not any(play(one_field(tolerance=2.5), values(v=signal))[0]["v"])
    assert play(one_field(tolerance=0.9), values(v=signal))[0]["v"][500].severe


def test_input_explains_what_would_be_a_jump():
    current = 5.0 * (STEPS % 100 > 50) * np.where(STEPS > 600, 20, 1) + 0.1 * white(1)
    voltage = 24 - 0.05 * current + 0.002 * white()
    config = configure(["amps", "volts"], channels__volts__scalar__input="amps")
    holder, empty = (scalar_assessor(config, name, RATE) for name in config.channels)
    assert not empty.evidence
    joint = play(holder, values(amps=current, volts=voltage))
    assert not any(joint[0]["volts"])
    assert any(play(one_field(), values(v=voltage))[0]["v"])


def test_restart_forgets_the_level_but_not_the_noise():
    assessor = one_field()
    play(assessor, values(v=white()))
    assessor.restart()
    findings, scores = play(assessor, values(v=1000 + white()[:50]))
    assert not any(findings["v"]) and not assessor.evidence["v"].learning
    assert scores["v"][-1].spread[0] == pytest.approx(1.1, rel=0.3)


def thermometers(*names):
    linear = {"dynamics": [0.0], "process_noise": [0.001], "observation": [1.0]}
    parameters = {f"filter__linear__{key}": value for key, value in linear.items()}
    return whole_model(configure(names, filter__model="linear", **parameters))


def test_two_sensors_that_drift_apart_are_ambiguous():
    assessor = thermometers("a", "b")
    findings, _ = play(assessor, values(a=white(1), b=white(2) + 0.1 * FAULT.cumsum() * FAULT))
    assert findings["a"][690].ambiguous and findings["b"][690].ambiguous
    assert not any(findings["a"][:500] + findings["b"][:500] + findings["b"][1000:])
    assert assessor.evidence["a"].checked and not assessor.evidence["a"].unchecked


@pytest.mark.parametrize(("offset", "cause"), [(3.5, Cause.BIAS), (40.0, Cause.JUMP)])
def test_third_sensor_decides_and_the_fault_never_becomes_normal(offset, cause):
    cycles = values(a=white(1), b=white(2) + offset * FAULT, c=white(3))
    findings, _ = play(thermometers("a", "b", "c"), cycles)
    assert not any(findings["a"] + findings["c"] + findings["b"][900:])
    assert all(found and not found.ambiguous for found in findings["b"][560:700])
    assert findings["b"][690].cause is cause
    assert findings["b"][690].size.size == pytest.approx(offset, abs=1.0)


def test_field_that_the_model_does_not_observe_is_left_out():
    config = configure(["v", "other"], filter__linear__outputs=["v.value"], **SECTION_6)
    assert list(whole_model(config).evidence) == ["v"]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("dynamics", [1.0, 2.0]),
        ("process_noise", [-1.0]),
        ("observation", [1.0, 2.0]),
        ("outputs", ["nobody.value"]),
        ("mean", [1.0, 2.0]),
    ],
)
def test_bad_matrix_names_its_key(key, value):
    with pytest.raises(UserError, match=rf"filter\.linear\.{key}"):
        whole_model(configure(["v"], **SECTION_6 | {f"filter__linear__{key}": value}))


class Squared(Model):
    mean, covariance = np.array([3.0]), np.array([[0.01]])

    def transition(self, dt):
        return Transition(np.eye(1), np.array([[1e-4 * dt]]))

    def observes(self, channel):
        return {"value": 0.04}

    def sensor(self, channel, axes, noise):
        return Sensor(np.square, noise)


@pytest.mark.parametrize("kind", ["ekf", "ukf", "particle"])
def test_users_own_class(kind):
    name = f"{__name__}:Squared"
    config = configure(["v"], filter__model="custom", filter__model_class=name, filter__type=kind)
    signal = (9 + 0.2 * white() + 3 * FAULT)[440:520]
    findings, scores = play(whole_model(config), values(v=signal))
    assert scores["v"][0].proficiency == pytest.approx(1 / (36 * 0.01 + 0.04), rel=0.05)
    assert first(findings["v"])[0] == 60


@pytest.mark.parametrize("name", ["", "nowhere:Thing", "math:pi", "psa_ros.filters.models:Model"])
def test_class_that_does_not_work_is_a_users_mistake(name):
    with pytest.raises(UserError, match=r"filter\.model_class"):
        whole_model(configure(["v"], filter__model="custom", filter__model_class=name))
    assert read_only_keys(["filter.model_class"])
