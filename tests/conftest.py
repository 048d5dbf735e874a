import os
from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings

from pdmlib import datasets

settings.register_profile("quick", derandomize=True, max_examples=20, deadline=None, database=None)
settings.load_profile("quick")
matplotlib.use("Agg")
if os.environ.get("PDMLIB_DATA"):  # nbval runs the chapters from their own folder
    os.environ["PDMLIB_DATA"] = str(Path(os.environ["PDMLIB_DATA"]).resolve())


def pytest_collection_modifyitems(items):
    """Get the chapters' data before they run, since a progress bar would fail nbval."""
    cells = [item for item in items if item.path.suffix == ".ipynb"]
    if not cells:
        return
    from pdmlib.presentation.report.chapters import FIELD_TRIALS
    from pdmlib.widgets.offline import MIME

    for notebook in {cell.parent for cell in cells}:
        notebook.skip_compare += (MIME,)
    datasets.fetch_main()
    if trials := [cell for cell in cells if cell.path.stem == FIELD_TRIALS]:
        try:
            datasets.fetch_field()
        except datasets.DataUnavailable as error:
            for cell in trials:
                cell.add_marker(pytest.mark.skip(reason=str(error)))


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
