"""A short listen to a running robot, for ``psa init``."""

import time
from contextlib import suppress
from typing import Any

from psa_ros.errors import UserError
from psa_ros.inputs.discovery import SAMPLES, wanted
from psa_ros.ros.interfaces import interface
from psa_ros.ros.session import connect, tool_node
from psa_ros.ros.tap import drain, profile, tap


def survey(seconds: float) -> tuple[dict[str, str], dict[str, list[Any]]]:
    """The published topics' types, and what the useful ones send within ``seconds``."""
    topics: dict[str, str] = {}
    taps = {}
    with connect() as session, tool_node("init") as node:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            time.sleep(0.1)
            if not session.running:
                raise KeyboardInterrupt
            new = {
                name: publishers[0].topic_type
                for name, _ in node.get_topic_names_and_types()
                if name not in topics and (publishers := node.get_publishers_info_by_topic(name))
            }
            topics |= new
            for name in wanted(new):
                qos = profile(SAMPLES, reliable=False, latched=name.endswith("tf_static"))
                # A type that is not installed here can still be judged by its name.
                with suppress(UserError):
                    taps[name] = tap(node, interface(new[name]), name, qos)
        return topics, {name: [taken[0] for taken in drain(s)] for name, s in taps.items()}
