"""Fixtures for every area."""

import os
from pathlib import Path

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.update(
    # No test may reach a robot, or hear another run of the tests.
    ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
    ROS_LOCALHOST_ONLY="1" if os.environ.get("ROS_DISTRO") == "humble" else "",
    ROS_STATIC_PEERS="",
    ROS_DISCOVERY_SERVER="",
    ROS_DOMAIN_ID=str(43 + os.getpid() % 59),
    # Otherwise rclpy sends a value of the wrong type as garbage.
    ROS_PYTHON_CHECK_FIELDS="1",
)


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings: $PSA_DATA, or ../shared/data beside the checkout."""
    folder = Path(os.environ.get("PSA_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip(f"no recordings in {folder}; set PSA_DATA")
    return folder
