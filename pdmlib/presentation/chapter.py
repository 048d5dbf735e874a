"""What a chapter is written with: captioned figures, and claims that are checked as it runs.

Importing this module gives matplotlib the book's style.
"""

import warnings
from base64 import b64encode
from html import escape
from io import BytesIO, StringIO
from typing import Any

import matplotlib.pyplot as plt
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from ..plots.canvas import lacked_glyphs
from ..plots.style import STYLE
from .claims import Claims, judge

__all__ = ["Claims", "announce", "figure", "judge", "say"]

DPI = 150  # drawn at this, and shown at two thirds of the size, to be sharp on dense screens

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
