"""What others compute to tell whether a map localizer is lost. Larger is worse."""

import math
from bisect import bisect_right

import numpy as np
from scipy import ndimage

from psa_ros.monitor.scan.planar import compose
from psa_ros.sim.messages import seconds


def statistics(run):
    """Each peer's one or two numbers for each scan of a run."""
    poses = [(time, m.pose.covariance) for time, topic, m in run.events if topic == "/amcl_pose"]
    times, grid = [time for time, _ in poses], run.grid
    distances = ndimage.distance_transform_edt(grid.cells < 65) * grid.resolution
    covariance, ellipse, residual = [], [], []
    for moment in run.moments:
        matrix = poses[max(bisect_right(times, seconds(moment.scan)) - 1, 0)][1].reshape(6, 6)
        across = np.array([-math.sin(moment.believed[2]), math.cos(moment.believed[2])])
        covariance.append((max(matrix[0, 0], matrix[1, 1]), matrix[5, 5]))
        ellipse.append((np.linalg.eigvalsh(matrix[:2, :2])[1], across @ matrix[:2, :2] @ across))
        residual.append((_mean_residual(moment, run, distances), 0.0))
    return {
        "Covariance threshold (position, heading)": covariance,
        "Autoware's ellipse (long axis, lateral)": ellipse,
        "als_ros mean scan residual": residual,
    }


def _mean_residual(moment, run, distances):
    """The mean distance from the returns to the map, of those within 1 m."""
    scan, grid, (x, y, yaw) = moment.scan, run.grid, compose(moment.believed, run.mount)
    beams = np.flatnonzero((scan.ranges > scan.range_min) & (scan.ranges < scan.range_max))
    ends = scan.ranges[beams] * np.exp(1j * (yaw + scan.angle_min + scan.angle_increment * beams))
    cells = (ends + complex(x, y) - complex(*grid.origin[:2])) / grid.resolution
    found = ndimage.map_coordinates(
        distances, [cells.imag - 0.5, cells.real - 0.5], order=0, cval=2
    )
    # als_ros itself gives 0, a perfect score, where none is that near.
    return found[found <= 1.0].mean() if (found <= 1.0).any() else 1.0


def tuned(values, lost):
    """The alarms of the pair of thresholds with the best balanced accuracy on these very scans."""
    first, second = np.asarray(values).T
    weights = np.where(lost, 1.0 / lost.sum(), -1.0 / (~lost).sum())
    levels = np.linspace(0.0, 1.0, 201)
    over = first > np.quantile(first, levels)[:, None]
    best = [over | (second > limit) for limit in np.unique(np.quantile(second, levels[::4]))]
    return max((alarms[(alarms @ weights).argmax()] for alarms in best), key=weights.__rmatmul__)
