"""`pdmlib lab`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from ...bundled import bundled


def lab(
    folder: Annotated[
        Path, Argument(help="Where your copies of the chapters are kept. Yours are never replaced.")
    ] = Path("notebooks"),
) -> None:
    """Open the chapters in JupyterLab."""
    from jupyterlab.labapp import LabApp

    first = copy_chapters(folder)[0]
    sys.argv[1:] = []  # Jupyter's extensions would read our arguments as their own
    LabApp.launch_instance([f"--ServerApp.root_dir={folder.resolve()}", str(first.resolve())])


def copy_chapters(folder: Path) -> list[Path]:
    """Copy in the chapters that `folder` lacks, and give the paths of them all."""
    from ...files.atomic import replacing

    sources = sorted(bundled("notebooks").glob("*.ipynb"))
    for source in sources:
        if not (folder / source.name).exists():
            with replacing(folder / source.name) as draft:
                draft.write_bytes(source.read_bytes())
    return [folder / source.name for source in sources]
