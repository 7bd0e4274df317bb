"""A forecast as files: tables, JSON and figures."""

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from psa_ros.offline.atomic import staged
from psa_ros.offline.forecast import figures
from psa_ros.offline.forecast.localizability import UNFIXED
from psa_ros.offline.forecast.plan import Forecast
from psa_ros.offline.forecast.sensors import sample_noise
from psa_ros.offline.forecast.wording import sentences

FILES = TABLE, SUMMARY, PROFICIENCY, LOSSES, MAP, ROUTE = (
    "forecast.csv",
    "forecast.json",
    "proficiency.png",
    "losses.png",
    "localizability.png",
    "localizability.csv",
)


def write(forecast: Forecast, directory: Path) -> list[str]:
    """Write the files, all or none, and return their names."""
    with staged(directory) as stage:
        rows = (
            f"{m.time:g},{outlook.name},{m.proficiency:.6g},{m.efficiency:.4g},{m.learning:.2f}\n"
            for outlook in forecast.rehearsal.outlooks
            for m in outlook.moments
        )
        head = "time,channel,proficiency,efficiency,learning\n"
        (stage / TABLE).write_text(head + "".join(rows), encoding="utf-8")
        summary = json.dumps(_summary(forecast), indent=1, allow_nan=False)
        (stage / SUMMARY).write_text(summary + "\n", encoding="utf-8")
        figures.proficiency(forecast).savefig(stage / PROFICIENCY)
        figures.losses(forecast).savefig(stage / LOSSES)
        if forecast.sight and forecast.survey:
            drawn = figures.localizability(forecast.sight.floor, forecast.survey, forecast.profile)
            drawn.savefig(stage / MAP)
        if route := forecast.profile:
            columns = np.c_[route.distances, route.places.real, route.places.imag, route.deviations]
            np.savetxt(
                stage / ROUTE, columns, "%.4f", ",", header="distance,x,y,bound", comments=""
            )
        return [name for name in FILES if (stage / name).exists()]


def _summary(forecast: Forecast) -> dict[str, Any]:
    plan, rehearsal = forecast.plan, forecast.rehearsal
    summary: dict[str, Any] = {
        "state": rehearsal.state.name,
        "channels": {
            outlook.name: {
                "proficiency": outlook.proficiency,
                "efficiency": outlook.efficiency,
                "learned_after": outlook.learned_after,
                "axes": {axis.pop("name"): axis for axis in map(asdict, outlook.axes)},
            }
            for outlook in rehearsal.outlooks
        },
        "losses": {
            loss.channel: {
                "failed_after": _seconds(loss.holds),
                "each_trial": list(map(_seconds, loss.failed_after)),
                "scatter": loss.scatter,
                "reason": loss.reason,
                "unchecked": loss.unchecked,
            }
            for loss in rehearsal.losses
        },
        "assumed": {
            "speed": forecast.mission.speed,
            "course": forecast.course,
            "duration": forecast.duration,
            "horizon": plan.horizon,
            "runs": plan.runs,
            "channels": {
                s.name: {"rate": s.rate, "noise": sample_noise(s)}
                | ({"accuracy": accuracy} if (accuracy := getattr(s, "claimed", 0.0)) else {})
                for s in forecast.mission.sensors
            },
        },
        "sentences": sentences(forecast),
    }
    if forecast.survey:
        known = forecast.survey.known
        summary["map"] = {
            "median_bound": float(np.median(known)),
            "unfixed_share": float(np.mean(known >= UNFIXED)),
            "weakest_stretch": asdict(forecast.profile.weakest) if forecast.profile else None,
        }
    return summary


def _seconds(time: float) -> float | None:
    return round(time, 2) if time < math.inf else None
