"""Set executed chapters as one HTML page that needs no kernel and no network."""

import platform
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from ...files.atomic import replacing
from ...widgets.offline import MIME, assets
from .chapters import Chapter, tagged

LIBRARIES = ("pdmlib", "numpy", "scipy", "scikit-learn", "scikit-image", "numba", "matplotlib")


def write_page(chapters: list[Chapter], path: Path, title: str | None = None) -> None:
    """With a `title`, the page is a report on a user's data, without the book's front matter."""
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    numbers = {chapter.name: chapter.number for chapter in chapters}
    templates.filters.update(prose=lambda text: _prose(text, numbers), python=_python)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    script, style = assets()
    cells = [cell for chapter in chapters for cell in chapter.notebook.cells]
    html = templates.get_template("page.html").render(
        title=title,
        chapters=chapters,
        claims=[claim | {"chapter": c.number} for c in chapters for claim in c.claims],
        opening=[output for cell in cells if tagged(cell, "opening") for output in cell.outputs],
        explorer_type=MIME,
        script=Markup(script),
        style=Markup(style),
        versions={"Python": platform.python_version()} | {n: version(n) for n in LIBRARIES},
    )
    if title is not None:
        html = _without_folders(html, chapters)
    with replacing(path) as draft:
        draft.write_text(html, encoding="utf-8")


def _without_folders(html: str, chapters: list[Chapter]) -> str:
    """Shorten each absolute path that the user gave to its last part, since reports get shared."""
    values = [value for chapter in chapters for value in chapter.changes.values()]
    texts = [text for value in values for text in (value if isinstance(value, list) else [value])]
    given = {Path(text).expanduser() for text in texts if isinstance(text, str)}
    for path in sorted(given, key=lambda path: -len(str(path))):
        if path.is_absolute() and path.name:
            # Only a whole path: never the middle of an address, or of an encoded picture.
            whole = rf"(?<![\w+/]){re.escape(escape(str(path)))}(?![\w+])"
            html = re.sub(whole, escape(path.name).replace("\\", r"\\"), html)
    return html


def _prose(text: str, numbers: dict[str, str]) -> Markup:
    """Markdown with TeX as HTML with MathML. Headings move down a level, under the page's own."""
    parser = MarkdownIt("commonmark", {"html": False, "typographer": True})
    parser.enable(["table", "smartquotes"]).use(
        dollarmath_plugin, renderer=_math, double_inline=True
    )
    html = re.sub(r"<(/?)h([1-5])>", lambda m: f"<{m[1]}h{int(m[2]) + 1}>", parser.render(text))

    def relink(link: re.Match[str]) -> str:  # a file is no use here: point to its chapter, if any
        number = numbers.get(Path(link[1]).stem)
        return f'<a href="#chapter-{number}">{link[2]}</a>' if number else link[2]

    return Markup(re.sub(r'<a href="(?!https?:|#)([^"]*)">(.*?)</a>', relink, html, flags=re.S))


def _math(tex: str, options: dict[str, Any]) -> str:
    return convert(tex, display="block" if options["display_mode"] else "inline")


def _python(source: str) -> Markup:
    return Markup(highlight(source, PythonLexer(), HtmlFormatter()))
