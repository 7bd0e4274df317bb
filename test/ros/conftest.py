"""Each test gets a client on real DDS, in a namespace of its own."""

import pytest


@pytest.fixture
def network(tmp_path):
    from dds_harness import Network

    with Network(tmp_path) as network:
        yield network
