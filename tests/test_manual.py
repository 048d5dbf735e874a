"""Every Python example in the README and the manual runs, a page at a time."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, name(page), "exec"), names)
    assert any("pdmlib" in example for example in examples(page))


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reading_path_is_as_short_as_it_says():
    text = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    path = text.partition("## A reading path")[2].partition("##")[0]
    files = [ROOT / "pdmlib" / name for name in re.findall(r"`(\S+\.py)`", path)]
    assert 0 < sum(len(file.read_bytes().splitlines()) for file in files) < 1700


def test_the_readmes_figures_are_the_benchmarks():
    """Each row's link names, as its title, the row of the benchmarks that it repeats."""
    measured = (ROOT / "docs" / "benchmarks.md").read_text(encoding="utf-8").splitlines()
    results = (ROOT / "README.md").read_text(encoding="utf-8").partition("## Results")[2]
    rows = re.findall(r'^\| \[.*?\]\(\S+ "(.+?)"\) \|(.*)', results, re.M)
    assert len(rows) == results.partition("##")[0].count("\n| ") - 1
    for task, cells in rows:
        [source] = [line for line in measured if line.startswith(f"| {task} |")]
        figures = re.compile(r"\d+\.\d+")
        assert set() < set(figures.findall(cells)) <= set(figures.findall(source)), task
