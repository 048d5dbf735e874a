"""`pdmlib report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo


def report(
    chapters: Annotated[
        list[str] | None, Argument(help="Numbers or names, such as 04 or faces. Default: all.")
    ] = None,
    parameter: Annotated[
        list[str] | None,
        Option("--parameter", "-p", metavar="NAME=VALUE", help="Set a chapter's parameter."),
    ] = None,
    out: Annotated[Path, Option(help="The folder for report.html and figures/.")] = Path(),
    refresh: Annotated[
        bool, Option("--refresh", help="Also store the new outputs in the notebooks.")
    ] = False,
) -> None:
    """Run the chapters, and write report.html and figures/."""
    from .. import report as book

    settings = [text.partition("=") for text in parameter or ()]
    for name, equals, _ in settings:
        if not equals:
            raise ValueError(f'Write a parameter as NAME=VALUE, not "{name}".')
    if refresh and settings:
        raise ValueError("--refresh stores the chapters' own results, so it takes no -p.")
    chosen = book.choose(chapters or (), {name.strip(): value for name, _, value in settings})
    book.check_ours(chosen, out)
    out.mkdir(parents=True, exist_ok=True)
    done = book.run(book.with_data(chosen))

    book.write_page(done, out / "report.html")
    for chapter in done:
        book.store_figures(chapter, out / "figures", prune=refresh)
        if refresh:
            book.store_notebook(chapter)
        for claim in chapter.claims:
            if claim["expect"] not in (claim["holds"], None):
                echo(f"{chapter.name}: {claim['statement']}: {claim['verdict']}", err=True)
    echo(f"Wrote {out / 'report.html'} and {out / 'figures'}")
