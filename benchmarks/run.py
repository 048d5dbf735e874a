"""Run the benchmarks on one core each: `python -m benchmarks.run [AREA ...] [--write]`.

With `--write`, each area's table replaces the one under its heading in docs/benchmarks.md.
"""

import os
import re
from importlib import import_module
from pathlib import Path

import typer

from pdmlib.files.atomic import replacing

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
HEADER = "| task | pdmlib | peer | target | met |\n|---|---|---|---|---|"
VERDICTS = {True: "yes", False: "**no**", None: ""}


def main(areas: list[str] = typer.Argument(None), write: bool = False) -> None:  # noqa: B008
    """Print a table for each area; by default, for all that docs/benchmarks.md lists."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # before NumPy loads
    for area in areas or re.findall(r"<!-- (\w+) -->", PAGE.read_text(encoding="utf-8")):
        lines = [HEADER]
        print(f"\n## {area}\n\n{HEADER}")
        for *texts, met in import_module(f"benchmarks.{area}").run():
            lines.append(f"| {' | '.join(texts)} | {VERDICTS[met]} |")
            print(lines[-1], flush=True)
        if write:
            before, mark, after = PAGE.read_text(encoding="utf-8").partition(f"<!-- {area} -->\n")
            after = re.sub(r"\A(\|.*\n)*", "", after)
            with replacing(PAGE) as draft:
                draft.write_text(before + mark + "\n".join([*lines, after]), encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
