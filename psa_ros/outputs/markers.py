"""The scene as a visualization_msgs/MarkerArray, and when to send one."""

import math
from collections import Counter
from functools import cache
from typing import Any

from psa_ros.monitor.config.schema import Config
from psa_ros.monitor.report import Report, State
from psa_ros.outputs import Classes, split_time
from psa_ros.outputs.scene import Scene, Shape

MARKER_ARRAY = "visualization_msgs/msg/MarkerArray"
_RATE = 4.0
_LIFETIME = 4.0
"""In periods: long enough not to flicker, and soon over when the monitor dies."""


class Painter:
    """Give ``due`` every cycle's report, and ``paint`` it when that is true."""

    def __init__(self, config: Config, classes: Classes) -> None:
        self._scene = Scene(config.base_frame)
        self._class = cache(classes)
        # Cycles keep a simulation's pace, as lifetimes do, and go on when its clock stops.
        self._cycles = max(1, round(config.rate / _RATE))
        self._lifetime = split_time(_LIFETIME * self._cycles / config.rate)
        self._waited = 0
        self._state: State | None = None

    def due(self, report: Report) -> bool:
        """Whether it is time for new markers: a few times a second, and at a change of state."""
        self._scene.follow(report)
        self._waited += 1
        if self._waited < self._cycles and report.state is self._state:
            return False
        self._waited, self._state = 0, report.state
        return True

    def paint(self, report: Report) -> Any:
        """Return the MarkerArray of a report."""
        of = self._class
        marker, header = of("visualization_msgs/msg/Marker"), of("std_msgs/msg/Header")
        point, vector = of("geometry_msgs/msg/Point"), of("geometry_msgs/msg/Vector3")
        rgba = of("std_msgs/msg/ColorRGBA")
        paint = cache(lambda c: rgba(r=c[0], g=c[1], b=c[2], a=c[3]))
        stamp = self._time("Time", split_time(report.stamp))
        lifetime = self._time("Duration", self._lifetime)
        counts: Counter[str] = Counter()
        markers = []
        for shape in self._scene.shapes(report):
            x, y, z = shape.size
            markers.append(
                marker(
                    header=header(stamp=stamp, frame_id=shape.frame),
                    ns=shape.group,
                    id=counts[shape.group],
                    type=getattr(marker, shape.kind),
                    pose=self._pose(shape),
                    scale=vector(x=x, y=y, z=z),
                    color=paint(shape.colour),
                    lifetime=lifetime,
                    # The newest transform is used, where one at the stamp is yet to come.
                    frame_locked=True,
                    points=[point(x=p.real, y=p.imag, z=0.0) for p in shape.points],
                    colors=[paint(colour) for colour in shape.colours],
                    text=shape.text,
                )
            )
            counts[shape.group] += 1
        return of(MARKER_ARRAY)(markers=markers)

    def _time(self, kind: str, time: tuple[int, int]) -> Any:
        return self._class(f"builtin_interfaces/msg/{kind}")(sec=time[0], nanosec=time[1])

    def _pose(self, shape: Shape) -> Any:
        of, half = self._class, shape.yaw / 2.0
        place = of("geometry_msgs/msg/Point")(x=shape.at.real, y=shape.at.imag, z=shape.height)
        turn = of("geometry_msgs/msg/Quaternion")(x=0.0, y=0.0, z=math.sin(half), w=math.cos(half))
        return of("geometry_msgs/msg/Pose")(position=place, orientation=turn)
