"""A short listen to a running robot, for ``psa init``."""

import time
from contextlib import suppress
from typing import Any

from psa_ros.errors import UserError
from psa_ros.inputs.discovery import SAMPLES, wanted
from psa_ros.ros.graph import published_topics
from psa_ros.ros.interfaces import interface
from psa_ros.ros.session import connect, tool_node
from psa_ros.ros.tap import drain, profile, tap


def survey(seconds: float) -> tuple[dict[str, str], dict[str, list[Any]]]:
    """The published topics' types, and what the useful ones send within ``seconds``."""
    topics = published_topics()
    with connect() as session, tool_node("init") as node:
        taps = {}
        for name in wanted(topics):
            qos = profile(SAMPLES, reliable=False, latched=name.endswith("tf_static"))
            # A type that is not installed here can still be judged by its name.
            with suppress(UserError):
                taps[name] = tap(node, interface(topics[name]), name, qos)
        deadline = time.monotonic() + seconds
        while session.running and time.monotonic() < deadline:
            time.sleep(0.05)
        if not session.running:
            raise KeyboardInterrupt
        return topics, {name: [taken[0] for taken in drain(s)] for name, s in taps.items()}
