"""The tests over DDS use the harness of the node's tests."""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "ros"))


@pytest.fixture
def network(tmp_path):
    from dds_harness import Network

    with Network(tmp_path) as network:
        yield network
