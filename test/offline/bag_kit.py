"""Small recordings and a way to run `psa`, for the offline tests."""

import csv
import io
import json
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from types import SimpleNamespace

import pytest

from psa_ros.cli.main import main
from psa_ros.offline.bags import open_bag
from psa_ros.sim.sensors import Gnss, Imu, Wheels
from psa_ros.sim.simulator import Simulator

SENSORS = (Wheels(rate=10), Imu(rate=20), Gnss())
START = 1_700_000_000.0


@cache
def drive(seconds=12):
    return tuple(Simulator(SENSORS, start=START, parked=0.5).run(seconds))


def psa(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as end:
        main([str(argument) for argument in arguments])
    return SimpleNamespace(code=end.value.code, out=out.getvalue(), err=err.getvalue())


def refusal(*arguments):
    result = psa(*arguments)
    assert result.code == 2 and result.err.count("\n") == 1, result
    return result.err


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def read(path):
    with open_bag(path) as bag:
        return list(bag.records()), bag.notes
