"""Starting the command line, and building the report."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from .files import command
from .harness import Row, duration, in_turn

PDMLIB = Path(sys.executable).with_name("pdmlib")


def run() -> Iterator[Row]:
    """Every row. The whole report uses every core."""
    ours, numpy = in_turn([PDMLIB, "--help"], [sys.executable, "-c", "import numpy"])
    result, peer = f"{duration(ours)} ({ours / numpy:.2f}x)", f"`import numpy` {duration(numpy)}"
    yield Row("`pdmlib --help`", result, peer, "within 2x", ours <= 2 * numpy)

    with TemporaryDirectory() as folder:
        for n_train in 200, 2000:
            _, text = command("report", "01", "-p", f"n_train={n_train}", "--out", folder)
            yield Row(f"`pdmlib report 01`, {n_train:,} tadpoles", text)
        time, text = command("report", "--out", folder)
        yield Row("`pdmlib report`, on two cores", text, "", "5 minutes", time <= 300)
        size = Path(folder, "report.html").stat().st_size / 1e6
        yield Row("Size of `report.html`", f"{size:.1f} MB", "", "15 MB", size < 15)
