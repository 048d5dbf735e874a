"""What a chapter is written with: captioned figures, and claims that are checked as it runs.

Importing this module gives matplotlib the book's style.
"""

import warnings
from base64 import b64encode
from html import escape
from io import BytesIO, StringIO
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from ..plots.canvas import lacked_glyphs
from ..plots.style import STYLE

DPI = 150  # drawn at this, and shown at two thirds of the size, to be sharp on dense screens
N_ERRORS = 2  # a margin within this many standard errors of zero could be luck
VERDICTS = {  # by what the chapter's text expects, and whether the claim holds in this run
    (True, True): "holds",
    (True, False): "no longer holds",
    (False, True): "holds in this run",
    (False, False): "does not reproduce",
    (None, True): "yes",
    (None, False): "no",
}

plt.rcParams.update(STYLE)


def figure(
    drawing: Figure | Axes, name: str, caption: str, alt: str, svg: dict[str, str] | None = None
) -> None:
    """Show a figure with its caption. The report numbers it and saves it as `NN-name.png`.

    Given a dictionary `svg`, the figure is also put there under its name, as SVG.
    """
    whole: Any = drawing.figure
    with warnings.catch_warnings(record=True, action="always") as warned:
        png, width = _as_png(whole)
        foreign = lacked_glyphs(warned)  # in SVG the browser sets the text
        vector = _as_svg(whole) if foreign or svg is not None else ""
    plt.close(whole)
    if svg is not None:
        svg[name] = vector
    about = {"name": name, "caption": caption, "alt": alt}
    shown = {"image/png": b64encode(png).decode(), "text/plain": f"<Figure {name}>"}
    display(
        shown | ({"image/svg+xml": vector} if foreign else {}),
        metadata={"image/png": {"width": width * 2 // 3}, "pdmlib": {"figure": about}},
        raw=True,
    )
    words = f'<p class="tex2jax_ignore"><em>{escape(caption)}</em></p>'
    display({"text/html": words}, metadata={"pdmlib": {"caption": name}}, raw=True)


def _as_png(whole: Figure) -> tuple[bytes, int]:
    """The figure in 256 colours, which keeps the report small; and its width."""
    raw, png, mark = BytesIO(), BytesIO(), PngInfo()
    whole.savefig(raw, format="tiff", dpi=DPI, bbox_inches="tight", facecolor="white")
    picture = Image.open(raw).convert("RGB")
    picture = picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    mark.add_text("Software", "pdmlib")  # so that a later report knows the file for its own
    picture.save(png, "png", pnginfo=mark)
    return png.getvalue(), picture.width


def _as_svg(whole: Figure) -> str:
    """The figure with its text as text, the same on every run."""
    text = StringIO()
    with plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": "pdmlib"}):
        whole.savefig(text, format="svg", bbox_inches="tight", metadata={"Date": None})
    return text.getvalue()


def say(*sentences: str) -> None:
    """Show a paragraph that depends on the data, as text, leaving out the empty sentences."""
    _paragraph(" ".join(filter(None, sentences)), {})


def announce(message: str) -> None:
    """As `say`. A command that runs the chapter repeats it in the terminal."""
    _paragraph(message, {"announcement": message})


def _paragraph(text: str, marks: dict[str, str]) -> None:
    if text:
        shown = {"text/html": f'<p class="tex2jax_ignore">{escape(text)}</p>', "text/plain": text}
        display(shown, metadata={"pdmlib": {"paragraph": text, **marks}}, raw=True)


def judge(margins: ArrayLike) -> bool | None:
    """Whether a claim holds, given its margin on each test image or training set; None if unsure.

    A margin is positive where the claim is borne out, such as our score less the figure to reach.
    """
    values = np.asarray(margins, dtype=float).ravel()
    error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.inf
    return None if abs(values.mean()) <= N_ERRORS * error else bool(values.mean() > 0)


class Claims:
    """The claims of one chapter. Show it to get their table."""

    def __init__(self) -> None:
        self.claims: dict[str, dict[str, Any]] = {}

    def check(
        self,
        statement: str,
        holds: Any,
        paper: str = "",
        here: str = "",
        expect: bool | None = True,
        headline: bool = False,
    ) -> None:
        """Record a claim. `holds` is None if the run cannot tell; see `judge`.

        `paper` is what a paper found, and is empty for a claim of our own. `expect` is False if
        the text says that the claim is not confirmed, and None if it is open. A `headline` claim
        of our own is repeated at the start of the report.
        """
        self.claims[statement] = {
            "statement": statement,
            "holds": bool(holds),
            "paper": paper,
            "here": here,
            "expect": expect,
            "headline": headline,
            "decided": holds is not None,
            "verdict": "cannot tell" if holds is None else VERDICTS[expect, bool(holds)],
        }

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        claims = list(self.claims.values())
        rows = [(c["statement"], c["paper"] or "–", c["here"] or "–", c["verdict"]) for c in claims]
        body = "".join(f"<tr>{_cells('td', row)}</tr>" for row in rows)
        head = _cells("th", ("Claim", "In the paper", "Here", "Verdict"))
        table = f'<table class="tex2jax_ignore"><thead><tr>{head}</tr></thead>{body}</table>'
        # nbval compares the plain text, so a claim that stops holding fails the tests.
        text = "\n".join(f"{claim['statement']}: {claim['verdict']}" for claim in claims)
        return {"text/html": table, "text/plain": text}, {"pdmlib": {"claims": claims}}


def _cells(tag: str, texts: tuple[str, ...]) -> str:
    return "".join(f'<{tag} style="text-align: left">{escape(text)}</{tag}>' for text in texts)
