import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=20, deadline=None, database=None)
settings.load_profile("quick")
os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture(scope="session")
def shared():
    """The folder of real landmark files and data beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "formats").is_dir():
        pytest.skip("the real files in ../shared are not here")
    return folder


@pytest.fixture(scope="session")
def field_data():
    """The folder of the field trials' data."""
    if not os.environ.get("PDMLIB_DATA"):
        pytest.skip("PDMLIB_DATA does not name a folder with the field trials' data")
    return Path(os.environ["PDMLIB_DATA"])
