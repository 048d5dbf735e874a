"""What a chapter is written with: captioned figures, and claims that are checked as it runs.

Importing this module gives matplotlib the book's style.
"""

from base64 import b64encode
from html import escape
from io import BytesIO
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from ..plots.style import STYLE

DPI = 150  # drawn at this, and shown at two thirds of the size, to be sharp on dense screens

plt.rcParams.update(STYLE)


def figure(drawing: Figure | Axes, name: str, caption: str, alt: str) -> None:
    """Show a figure with its caption. The report numbers it and saves it as `NN-name.png`."""
    whole: Any = drawing.figure
    raw, png = BytesIO(), BytesIO()
    whole.savefig(raw, format="tiff", dpi=DPI, bbox_inches="tight", facecolor="white")
    plt.close(whole)
    picture = Image.open(raw).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(png, "png")
    about = {"name": name, "caption": caption, "alt": alt}
    display(
        {"image/png": b64encode(png.getvalue()).decode(), "text/plain": f"<Figure {name}>"},
        metadata={"image/png": {"width": picture.width * 2 // 3}, "pdmlib": {"figure": about}},
        raw=True,
    )
    words = f'<p class="tex2jax_ignore"><em>{escape(caption)}</em></p>'
    display({"text/html": words}, metadata={"pdmlib": {"caption": name}}, raw=True)


def announce(message: str) -> None:
    """Show a finding in the chapter. A command that runs the chapter repeats it in the terminal."""
    shown = {"text/html": f'<p class="tex2jax_ignore">{escape(message)}</p>', "text/plain": message}
    display(shown, metadata={"pdmlib": {"announcement": message}}, raw=True)


class Claim(NamedTuple):
    """A statement, whether it held in this run, and what each side found."""

    statement: str
    holds: bool
    paper: str
    here: str
    expect: bool | None
    headline: bool

    @property
    def verdict(self) -> str:
        """How this run compares with what the chapter's text says."""
        if self.expect is None:
            return "yes" if self.holds else "no"
        if self.expect:
            return "holds" if self.holds else "no longer holds"
        return "holds in this run" if self.holds else "does not reproduce"


class Claims:
    """The claims of one chapter. Show it to get their table."""

    def __init__(self) -> None:
        self.claims: dict[str, Claim] = {}

    def check(
        self,
        statement: str,
        holds: Any,
        paper: str = "",
        here: str = "",
        expect: bool | None = True,
        headline: bool = False,
    ) -> None:
        """Record a claim. `expect` is False if it is known not to reproduce, None if it is open.

        A `headline` claim is repeated in the report's abstract.
        """
        self.claims[statement] = Claim(statement, bool(holds), paper, here, expect, headline)

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        claims = self.claims.values()
        rows = [(c.statement, c.paper or "–", c.here or "–", c.verdict) for c in claims]
        body = "".join(f"<tr>{_cells('td', row)}</tr>" for row in rows)
        head = _cells("th", ("Claim", "In the paper", "Here", "Verdict"))
        table = f'<table class="tex2jax_ignore"><thead><tr>{head}</tr></thead>{body}</table>'
        # nbval compares the plain text, so a claim that stops holding fails the tests.
        text = "\n".join(f"{c.statement}: {c.verdict}" for c in claims)
        records = [{**c._asdict(), "verdict": c.verdict} for c in claims]
        return {"text/html": table, "text/plain": text}, {"pdmlib": {"claims": records}}


def _cells(tag: str, texts: tuple[str, ...]) -> str:
    return "".join(f'<{tag} style="text-align: left">{escape(text)}</{tag}>' for text in texts)
