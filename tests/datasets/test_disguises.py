"""The painted disguises have the stated size and place."""

import numpy as np
import pytest

from pdmlib.datasets.disguises import eye_distance, paint_scarf, paint_sunglasses


def face(left, right, under_nose=(0, 0)):
    shapes = np.zeros((1, 144, 2))
    shapes[0, [56, 72, 99]] = left, right, under_nose
    return np.full((1, 400, 400), 255, np.uint8), shapes


@pytest.mark.parametrize("half", [(100, 0), (80, 60)])
def test_sunglasses_are_two_ellipses_on_the_line_of_the_eyes(half):
    images, shapes = face(200 - np.array(half), 200 + np.array(half))
    (painted,) = paint_sunglasses(images, shapes)
    assert eye_distance(shapes) == 200 and images.min() == 255
    assert (painted < 20).sum() == pytest.approx(2 * np.pi * 58 * 42 + 16 * 16, rel=0.005)
    for along, dark in (-1.2, True), (0, True), (1.2, True), (1.28, False):
        x, y = (200 + along * np.array(half)).round().astype(int)
        assert (painted[y, x] < 20) == dark


def test_a_scarf_covers_all_below_the_nose_with_stripes():
    (painted,) = paint_scarf(*face((100, 100), (300, 100), (200, 250)))
    assert painted[:251].min() == 255 and np.unique(painted[251:]).tolist() == [70, 170]


def test_other_images_and_landmarks_are_refused():
    images, shapes = face((100, 100), (300, 100))
    with pytest.raises(ValueError, match="144"):
        paint_scarf(images, shapes[:, :68])
    with pytest.raises(ValueError, match="Image 0 must be grey"):
        paint_scarf(images / 255, shapes)
