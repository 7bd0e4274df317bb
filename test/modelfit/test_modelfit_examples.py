"""Kulhavý's examples run, draw their figures and find what they should."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(name, *arguments):
        figure = tmp_path / "figure.png"
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments), str(figure)])
        runpy.run_path(str(EXAMPLES / f"modelfit_{name}.py"), run_name="__main__")
        assert figure.read_bytes().startswith(b"\x89PNG")
        return capsys.readouterr().out

    return run


def found(pattern, text):
    return [float(number) for number in re.findall(pattern, text)]


def write(path, **columns):
    table = np.column_stack(list(columns.values()))
    np.savetxt(path, table, delimiter=",", header=",".join(columns), comments="")
    return path


def test_the_approximate_posteriors_are_near_the_exact_ones(run):
    location, autoregression = found(r"variation (\S+)", run("posteriors"))
    assert location < 0.05
    assert autoregression < 0.1


def test_old_faithful_has_two_modes(run, data):
    text = run("search", "density", data / "series" / "old_faithful.csv")
    assert found(r"[\d.]+", text) == pytest.approx([54, 80], abs=2)


def test_births_have_a_yearly_season(run, data):
    text = run("search", "season", data / "series" / "us_birth_rate.csv")
    periods = found(r"period (\d+)", text)
    assert max(periods) == 12
    assert all(12 % period == 0 for period in periods)


def test_the_actuator_is_predicted_better_than_by_a_linear_model(run, data):
    linear, other = found(r"RMS (\S+)", run("search", "system", data / "series" / "actuator.csv"))
    assert other < 0.95 * linear


def test_the_search_finds_what_is_planted_and_no_more(run, tmp_path):
    u, noise = np.random.default_rng(0).normal(size=(2, 600))
    text = run("search", "density", write(tmp_path / "one.csv", y=noise))
    assert found(r"-?[\d.]+", text) == pytest.approx([0], abs=0.15)
    weekly = write(tmp_path / "weekly.csv", y=np.sin(np.arange(600) * 2 * np.pi / 7) + noise / 2)
    assert found(r"period (\d+)", run("search", "season", weekly)) == [7]
    square = write(tmp_path / "square.csv", u=u, y=np.roll(u, 2) ** 2 + noise / 5)
    assert "u2×u2" in run("search", "system", square)


def test_a_file_with_gaps_is_refused_by_name(run, tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        run("search", "density", write(tmp_path / "gaps.csv", y=[np.nan, *range(99)]))
    assert "gaps.csv" in capsys.readouterr().err
