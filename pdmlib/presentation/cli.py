"""The command line. Each command imports what it needs when it runs, to keep `--help` quick."""

import gc
import io
import signal
import sys
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer, echo

from .. import datasets
from . import report as book

app = Typer(
    help="Point distribution models: read the paper, or model your own shapes and images.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Out = Annotated[Path, Option(metavar="DIR", help="The folder for the results.")]
NDims = Annotated[int | None, Option(min=2, max=3, help="2 or 3, for a table that does not say.")]
Kind = StrEnum("Kind", ["outline", "strokes", "profiles", "landmarks"])
KINDS = (
    "outline: objects on a plain ground. strokes: characters. profiles: faces and the like, "
    "with landmark files. landmarks: learn to place landmarks, with no classes."
)
SIZE = "For outline: let size count. Every picture, now and later, must have the same scale."
COPIES = "Where your copies of the chapters are kept; yours are never replaced. Default: notebooks."
TO_JUPYTER = "Other options, such as --port 9000 or --no-browser, go to Jupyter."


def main() -> None:
    """Run a command. Bad input ends it with one line and a non-zero exit."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # tidy up, as after Ctrl-C
    # jsonschema would spend a second on this optional grammar of addresses, which no notebook uses.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    try:
        app()
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {' '.join(str(error).splitlines())}")


@app.command()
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
    settings = {}
    for text in parameter or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise ValueError(f'Write a parameter as NAME=VALUE, not "{name}".')
        settings[name.strip()] = value
    if refresh and settings:
        raise ValueError("--refresh stores the chapters' own results, so it takes no -p.")
    chosen = book.choose(chapters or (), settings)
    book.check_ours(chosen, out)
    out.mkdir(parents=True, exist_ok=True)
    datasets.fetch_main()
    done = book.run([book.with_data(chapter) for chapter in chosen])

    book.write_page(done, out / "report.html")
    for chapter in done:
        book.store_figures(chapter, out / "figures", prune=refresh)
        if refresh:
            book.store_notebook(chapter)
        for claim in chapter.claims:
            if claim["expect"] not in (claim["holds"], None):
                echo(f"{chapter.name}: {claim['statement']}: {claim['verdict']}", err=True)
    echo(f"Wrote {out / 'report.html'} and {out / 'figures'}")


@app.command()
def model(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="Landmark files, such as TPS or CSV, or a folder."),
    ],
    out: Out,
    groups: Annotated[
        Path | None,
        Option(metavar="TABLE", help="A CSV file or workbook of groups, by id, image or file."),
    ] = None,
    group: Annotated[
        str, Option(metavar="COLUMN", help="The column to colour by. Default: the strongest.")
    ] = "",
    joins: Annotated[
        str, Option(metavar="PATHS", help="Landmarks to join in drawings, such as 1-2-3-1,4-5.")
    ] = "",
    n_dims: NDims = None,
    curves: Annotated[bool, Option("--curves", help="Add the points of curves.")] = False,
    n_modes: Annotated[
        int | None, Option(min=1, help="Linear modes to keep. Default: 95% of the variance.")
    ] = None,
) -> None:
    """Model landmarks and test their groups: write a report, scores, figures and a model."""
    from .own_data.your_shapes import check_column, check_inputs, load_specimens

    paths, table = [str(file) for file in files], str(groups or "")
    check_inputs([*paths, table], out)
    found = load_specimens(paths, n_dims, curves, table, joins)  # refuse a bad file at once
    check_column(found, group)
    _note(found.notes)
    source = files[0].resolve().name + (f" and {len(files) - 1} more" if files[1:] else "")
    parameters = {
        "path": paths,
        "groups": table,
        "group": group,
        "joins": joins,
        "n_dims": n_dims or 0,
        "curves": curves,
        "n_modes": n_modes or 0.95,
    }
    writes = ("scores.csv", "aligned.csv", "model.npz")
    _run_chapter("12", parameters, out, f"Shapes in {source}", writes)


@app.command()
def repair(
    file: Annotated[
        Path, Argument(metavar="FILE", help="A tracker's table, or any file of landmarks.")
    ],
    out: Out,
    n_dims: NDims = None,
) -> None:
    """Mend gaps and wrong points: write the mended table, changes.csv and report.html."""
    from .own_data.your_shapes import check_inputs
    from .own_data.your_tracks import load_tracks, mended_name

    check_inputs([str(file)], out)
    found = load_tracks(str(file), n_dims)  # refuse a bad file at once
    parameters = {"path": str(file), "n_dims": n_dims or 0}
    writes = (mended_name(found), "changes.csv")
    _run_chapter("15", parameters, out, f"Repair of {file.resolve().name}", writes)


@app.command()
def train(
    folder: Annotated[
        Path, Argument(help="A subfolder for each class; any landmark files beside their images.")
    ],
    kind: Annotated[Kind, Option(help=KINDS, case_sensitive=False)],
    out: Out,
    size: Annotated[bool, Option("--size", help=SIZE)] = False,
) -> None:
    """Learn from a folder of images: write model.npz, held_out.csv and report.html."""
    from .own_data.your_images import read_pictures

    _note(read_pictures(str(folder), kind.value, size, progress=True).notes)  # or refuse it at once
    parameters = {"folder": str(folder), "kind": kind.value, "size": size}
    writes = ("model.npz", "held_out.csv")
    _run_chapter("13", parameters, out, f"Images in {folder.resolve().name}", writes)


@app.command()
def predict(
    model: Annotated[Path, Argument(help="A model.npz from `pdmlib train` or `pdmlib.save`.")],
    images: Annotated[list[Path], Argument(metavar="IMAGE...", help="Image files or folders.")],
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a .csv file, or landmarks as .tps, instead."),
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="DIR", help="Draw each image's answers into this folder.")
    ] = None,
) -> None:
    """Print each object's label, or each image's landmarks, and whether to check it, as CSV."""
    gc.disable()  # imports make many objects and no garbage; sweeping them takes a fifth of a run
    from .own_data.predictions import predict_files

    gc.freeze()
    gc.enable()
    if isinstance(sys.stdout, io.TextIOWrapper):  # whatever the console's own encoding
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    if predict_files(model, images, out and out.expanduser(), plot):
        raise Exit(1)


@app.command(context_settings={"ignore_unknown_options": True})
def lab(
    words: Annotated[
        list[str] | None, Argument(metavar="[FOLDER]", help=f"{COPIES} {TO_JUPYTER}")
    ] = None,
) -> None:
    """Open the chapters in JupyterLab."""
    from .jupyter import copy_chapters, launch, split_arguments

    folder, options = split_arguments(words or [])
    launch(copy_chapters(folder or Path("notebooks"))[0], options)


@app.command(context_settings={"ignore_unknown_options": True})
def label(
    words: Annotated[
        list[str], Argument(metavar="FOLDER", help=f"A folder of pictures. {TO_JUPYTER}")
    ],
    start: Annotated[
        Path | None,
        Option(metavar="FILE", help="Landmarks to start from. Default: those in the folder."),
    ] = None,
) -> None:
    """Place landmarks on a folder of pictures, helped by a model that learns as you go."""
    from ..widgets.labelling import LabelTable
    from .jupyter import copy_labeller, launch, split_arguments

    folder, options = split_arguments(words)
    if folder is None:
        raise ValueError("Give the folder that holds the pictures: pdmlib label FOLDER.")
    labels = LabelTable(folder, start)  # refuse a bad folder or file at once
    _note(labels.notes)
    notebook = copy_labeller(labels.folder, start and start.expanduser().resolve())
    echo(f"In JupyterLab, choose Run > Run All Cells. Labels are saved in {labels.path}.")
    launch(notebook, options)


def _run_chapter(
    number: str, parameters: dict[str, Any], out: Path, title: str, writes: Iterable[str]
) -> None:
    """Write a chapter's files and report.html into `out`, once all of them are complete.

    `writes` names files that every run writes, so that one in the way is refused before the work.
    """
    from ..files.results import check_free, results_folder

    check_free(out, ["report.html", *writes])
    with results_folder(out) as draft:
        try:
            [done] = book.run(book.choose([number], parameters | {"out": str(draft)}))
        except book.ChapterError as error:
            if error.kind not in ("ValueError", "OSError", "PermissionError"):
                raise
            raise ValueError(error.cause.replace(str(draft), str(out))) from None
        done.changes["out"] = str(out)
        book.write_page([done], draft / "report.html", title)
        written = sorted(path.name for path in draft.glob("[!.]*"))
    for _, message in done.marked("announcement"):
        echo(message, err=True)
    echo(f"Wrote {', '.join(written)} in {out}")


def _note(notes: Iterable[str]) -> None:
    for note in notes:
        echo(f"Note: {note}", err=True)
