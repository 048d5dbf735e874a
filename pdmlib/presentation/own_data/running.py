"""What the commands on a user's data share: run one chapter, and keep all of its files or none."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from typer import echo

from ...files.results import check_free, results_folder


def run_chapter(
    number: str, parameters: dict[str, Any], out: Path, title: str, writes: Iterable[str] = ()
) -> None:
    """Write the chapter's files and report.html into `out`, once all of them are complete.

    `writes` names files that every run writes, so that one in the way is refused before the work.
    """
    check_free(out, ["report.html", *writes])
    from .. import report

    with results_folder(out) as draft:
        try:
            [done] = report.run(report.choose([number], parameters | {"out": str(draft)}))
        except report.ChapterError as error:
            if error.kind not in ("ValueError", "OSError", "PermissionError"):
                raise
            raise ValueError(error.cause.replace(str(draft), str(out))) from None
        done = replace(done, changes=done.changes | {"out": str(out)})
        report.write_page([done], draft / "report.html", title)
        written = sorted(path.name for path in draft.glob("[!.]*"))
    for _, message in done.marked("announcement"):
        echo(message, err=True)
    echo(f"Wrote {', '.join(written)} in {out}")
