"""Tracing: a known boundary must come back from pictures as people take them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial import KDTree

from pdmlib.shapes.paths import as_points
from pdmlib.vision.outline.scenes import boundaries

Y, X = np.mgrid[:200, :220] - np.array([100.3, 110.6])[:, None, None]
TURN = np.linspace(0, 2 * np.pi, 4000)


def radius(angle):
    return 50 + 12 * np.cos(3 * angle)  # concave between its three lobes


TRUTH = as_points(radius(TURN) * np.exp(1j * TURN)) + np.array([110.6, 100.3])
COVER = np.clip(radius(np.arctan2(Y, X)) - np.hypot(X, Y) + 0.5, 0, 1)
NOISE = np.random.default_rng(0).normal(size=COVER.shape)


def laid(ground, colour):
    if np.shape(colour) == (3,):
        return np.atleast_3d(ground * (1 - COVER)) + COVER[..., None] * colour
    return ground * (1 - COVER) + colour * COVER


def shadow(depth, softness):
    return 1 - depth * ndimage.gaussian_filter(np.roll(COVER, (9, 9), (0, 1)), softness)


def worst_miss(image, shift=0, zoom=1):
    ring = as_points(boundaries([image], 256).in_pixels()[0])
    return KDTree(TRUTH).query((ring - shift + 0.5) / zoom - 0.5)[0].max()


PICTURES = {
    "light on dark": laid(10, 200),
    "noise": laid(100, 160) + 10 * NOISE,
    "soft shadow of a dark object": laid(200 * shadow(0.4, 4), 40),
    "shadow of a light object": laid(150 * shadow(0.4, 3), 200),
    "hard shadow of a coloured object": laid(200 * shadow(0.4, 0.5), (60, 140, 40)),
    "hue alone": laid(np.full(X.shape, 120), (160, 120, 80)),
    "vignette and slope": laid(200 - (X**2 + Y**2) / 200 + X / 4, 130),
    "brighter specks": laid(150 + 100 * ndimage.binary_dilation(NOISE > 3.4) * (X**2 > 5e3), 110),
    "two tones": laid(200, np.where(X > 0, 20, 130)),
    "black and white on grey": laid(120, np.where(X > 0, 20, 230)),
    "a hole": laid(200, np.where(np.hypot(X, Y) < 25, 200, 30)),
    "alpha, over any colours": np.dstack([NOISE, -NOISE, NOISE, COVER]),
    "opaque alpha": np.dstack([laid(1, 0), np.ones_like(X)]),
    "a mask": COVER > 0.5,
}


@pytest.mark.parametrize("name", PICTURES)
def test_the_boundary_is_found(name):
    seam = name in ("two tones", "black and white on grey")  # which nicks the boundary
    assert worst_miss(PICTURES[name]) < (1.5 if seam else 0.7)


@given(st.sampled_from(["uint8", ">u2", "int32", "float16"]), st.booleans(), st.integers(0, 400))
def test_dtype_polarity_and_margin_do_not_matter(dtype, inverted, margin):
    image = np.pad(laid(10, 200), margin, mode="edge")
    image = (255 - image if inverted else image).astype(dtype)
    image.flags.writeable = False
    assert worst_miss(image, shift=margin) < 0.3


@pytest.mark.parametrize("power", [-200, -30, -6, 6, 30, 200])
def test_the_unit_of_brightness_does_not_matter(power):
    assert worst_miss(laid(1, 3) * 10.0**power) < 0.3


def test_a_tight_crop_and_a_large_photograph():
    assert worst_miss(laid(0, 1)[44:157, 66:174], shift=np.array([-66, -44])) < 1.5
    large = laid(0, 255).astype(np.uint8).repeat(15, axis=0).repeat(15, axis=1)
    assert worst_miss(large, zoom=15) < 1


@pytest.mark.parametrize("blank", [0 * X, 0 * X + 7, 100 + 5 * NOISE, np.zeros((9, 9, 4))])
def test_a_blank_picture_is_named(blank):
    with pytest.raises(ValueError, match="Image 1 is blank"):
        boundaries([COVER, blank], 256)
