import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

from pdmlib import Part, plots
from pdmlib.vision.fits import Fit

SQUARE = np.array([[10.0, 10], [30, 10], [30, 30], [10, 30]])
PARTS = (Part("square", (0, 1, 2, 3), closed=True),)
HOSTILE = r"$\bad{$"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_a_fit_is_drawn_in_the_pixels_of_a_thinned_photograph():
    ax = plots.fit_on_image(np.zeros((1200, 2400, 4), np.uint16), SQUARE, PARTS)
    assert_allclose(ax.collections[0].get_segments()[3], SQUARE[[3, 0]])
    assert_allclose(ax.images[0].get_extent(), [0, 2400, 1200, 0], atol=2)
    assert plots.fit_on_image(None, SQUARE, PARTS).yaxis_inverted()


def test_a_bad_image_is_named():
    with pytest.raises(ValueError, match="The image is not an array"):
        plots.fit_on_image("face.png", SQUARE, PARTS)


def test_terms_stack_on_both_sides_of_zero_and_labels_stay_text():
    terms = {"a": 2.0, "b": -1.0, "c": 3.0}
    fits = {name: Fit(SQUARE, None, PARTS, terms) for name in (HOSTILE, "other", "third")}
    figure = plots.explanation(np.eye(40), fits, top=2)
    figure.canvas.draw()
    first, _, bars = figure.axes
    assert first.get_title() == f"{HOSTILE}\ncost 4"
    assert [(bar.get_x(), bar.get_width()) for bar in bars.patches[::2]] == [
        (0, 2),
        (0, -1),
        (2, 3),
    ]


def test_rows_of_the_confusion_matrix_are_true_classes():
    ax = plots.confusion([HOSTILE] * 4 + ["b"], [HOSTILE] + ["b"] * 4)
    ax.figure.canvas.draw()
    assert_allclose(ax.images[0].get_array(), [[25, 75], [0, 100]])


def test_intervals_are_wilsons_and_repeated_draws_do_not_narrow_them():
    correct = np.arange(100) < 90
    assert_allclose(plots.accuracy_interval(correct), [0.9, 0.8256, 0.9448], atol=1e-4)
    assert plots.accuracy_interval([correct] * 5) == plots.accuracy_interval(correct)
    ax = plots.ladder({"ours": correct}, {"theirs": np.ones(9)})
    assert [text.get_text() for text in ax.texts] == ["90.0", "100.0"]
