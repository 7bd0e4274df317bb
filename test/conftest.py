"""Fixtures for every area."""

import os
from pathlib import Path

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings: $PSA_DATA, or ../shared/data beside the checkout."""
    folder = Path(os.environ.get("PSA_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip(f"no recordings in {folder}; set PSA_DATA")
    return folder
