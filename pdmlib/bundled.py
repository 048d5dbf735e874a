"""Find the folders that ship with the package."""

from pathlib import Path


def bundled(name: str) -> Path:
    """The folder `data` or `notebooks`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name
