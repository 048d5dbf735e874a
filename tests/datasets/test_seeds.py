import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pdmlib.datasets import make_seeds
from pdmlib.shapes.paths import signed_area


def test_pictures_show_their_shapes():
    seeds = make_seeds(3, rotate=True)
    assert seeds.images.shape == (18, 96, 96) and seeds.shapes.shape == (18, 40, 2)
    assert len(set(seeds.labels)) == 6
    assert_allclose((seeds.images > 115).sum(axis=(1, 2)), signed_area(seeds.shapes), rtol=0.04)
    centres = [np.argwhere(image > 115).mean(axis=0)[::-1] for image in seeds.images[12:15]]
    assert_allclose(centres, seeds.shapes[12:15].mean(axis=1), atol=0.4)


def test_tips_point_up_and_a_seed_repeats():
    seeds = make_seeds(2, random_state=4)
    assert (seeds.shapes[:, 0, 1] < seeds.shapes[:, 20, 1] - 40).all()
    assert_array_equal(seeds.images, make_seeds(2, random_state=4).images)


def test_bad_counts_are_refused():
    with pytest.raises(ValueError, match="n_per_class"):
        make_seeds(0)
