import subprocess
import sys

import pytest

import pdmlib


def loaded_by(code):
    script = f"import sys; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_the_library_loads_nothing_that_draws():
    code = "import pdmlib; pdmlib.MLPPDM, pdmlib.FitClassifier, pdmlib.Strokes, pdmlib.metrics"
    assert not loaded_by(code) & {"matplotlib", "ipywidgets"}


def test_the_command_line_starts_without_numpy():
    assert "numpy" not in loaded_by("import pdmlib.presentation.cli")


@pytest.mark.parametrize("name", pdmlib.__all__)
def test_every_public_name_is_documented(name):
    assert getattr(pdmlib, name).__doc__
