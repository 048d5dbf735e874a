"""What `model` and `train` share: run one chapter on a user's data, and keep all or nothing."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from typer import echo

from ...files.atomic import replacing


def run_chapter(
    number: str, parameters: dict[str, Any], out: Path, title: str, optional: tuple[str, ...] = ()
) -> None:
    """Write the chapter's files and report.html into `out`, once all of them are complete.

    `optional` names files that only some runs write; an earlier run's would mislead, and go.
    """
    from .. import report

    with replacing(out / "report.html") as page:
        staging = page.parent
        try:
            [done] = report.run(report.choose([number], parameters | {"out": str(staging)}))
        except report.ChapterError as error:
            raise (ValueError(error.cause) if error.kind == "ValueError" else error) from None
        report.write_page([replace(done, changes=done.changes | {"out": str(out)})], page, title)
        written = sorted(path.name for path in staging.iterdir())
        for name in optional:
            (out / name).unlink(missing_ok=True)
        for name in set(written) - {page.name}:
            (staging / name).replace(out / name)
    echo(f"Wrote {', '.join(written)} in {out}")
