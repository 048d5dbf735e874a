"""Claims that a chapter checks as it runs, and the one rule that judges a measured difference."""

from html import escape
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

N_ERRORS = 2  # a margin within this many standard errors of zero could be luck


def judge(margins: ArrayLike) -> bool | None:
    """Whether a claim holds, given its margin on each test image or training set; None if unsure.

    A margin is positive where the claim is borne out, such as our score less the figure to reach.
    """
    values = np.asarray(margins, dtype=float).ravel()
    error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.inf
    return None if abs(values.mean()) <= N_ERRORS * error else bool(values.mean() > 0)


class Claim(NamedTuple):
    """A statement, whether it held in this run, and what each side found."""

    statement: str
    holds: bool
    paper: str
    here: str
    expect: bool | None
    headline: bool
    decided: bool  # False if the run cannot tell either way

    @property
    def verdict(self) -> str:
        """How this run compares with what the chapter's text says."""
        if not self.decided:
            return "cannot tell"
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
        """Record a claim. `holds` is None if the run cannot tell; see `judge`.

        `paper` is what a paper found, and is empty for a claim of our own. `expect` is False if
        the text says that the claim is not confirmed, and None if it is open. A `headline` claim
        of our own is repeated at the start of the report.
        """
        decided = holds is not None
        claim = Claim(statement, bool(holds), paper, here, expect, headline, decided)
        self.claims[statement] = claim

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
