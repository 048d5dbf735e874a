"""The last step, turns and sides, loose parts, pins and doubt, on drawn nets with exact joints."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw
from scipy.spatial import Delaunay

import pdmlib
from pdmlib import ActiveShapeModel, datasets
from pdmlib.shapes.sizes import radius
from pdmlib.vision.doubt import cost_limit

LAYOUT = 60 + 70 * np.indices((4, 3)).reshape(2, -1).T
LAYOUT = LAYOUT + np.random.default_rng(3).uniform(-25, 25, (12, 2))


def errors(found, truth):
    return np.linalg.norm(found - truth, axis=-1).mean(axis=-1) / radius(truth)


def nets(count, seed):
    rng, images = np.random.default_rng(seed), []
    shapes = LAYOUT + rng.normal(0, 1.2, (count, 12, 2)) + rng.uniform(-8, 8, (count, 1, 2))
    for shape in shapes:
        pen = ImageDraw.Draw(canvas := Image.new("L", (1320, 1040), 220))
        for corners in Delaunay(LAYOUT).simplices[::2]:
            pen.line((4 * shape[[*corners, corners[0]]] + 1.5).ravel().tolist(), 60, width=12)
        for centre in 4 * shape + 1.5:
            pen.circle(centre.tolist(), 14, 20)
        images.append(canvas.reduce(4) + rng.normal(0, 5, (260, 330)))
    return np.array(images), shapes


def flipped(images, shapes):
    return images[..., ::-1], shapes * (-1, 1) + (images.shape[-1] - 1, 0)


@pytest.fixture(scope="module")
def asm():
    """Trained from shuffled Series, in which one specimen of four is of the other side."""
    images, shapes = nets(4, 0)
    images[1], shapes[1] = flipped(images[1].copy(), shapes[1])
    return ActiveShapeModel().fit(*(pd.Series([*x], [3, 0, 2, 1]) for x in (images, shapes)))


@pytest.fixture(scope="module")
def fresh():
    return nets(8, 1)


def test_the_last_step_keeps_what_is_special(asm, fresh):
    images, shapes = fresh
    legal = np.array([asm.search(image).history[-2].shape for image in images])
    found = asm.locate(images)
    assert errors(found.shapes, shapes).mean() < min(0.006, errors(legal, shapes).mean() / 2)
    assert not found.mirrored.any() and not found.doubtful.any()


def test_a_series_goes_by_position(asm, fresh):
    shuffled = pd.Series([*fresh[0]], range(7, -1, -1))
    np.testing.assert_array_equal(asm.predict(shuffled), asm.predict(fresh[0]))


@pytest.mark.parametrize("mirror", [False, True])
def test_any_turn_and_either_side(asm, fresh, mirror):
    images, shapes = flipped(*fresh) if mirror else fresh
    images, shapes = np.rot90(images, axes=(1, 2)), shapes[..., ::-1] * (1, -1) + (0, 329)
    found, fit = asm.locate(images), asm.search(images[0])
    assert errors(found.shapes, shapes).max() < 0.01
    assert (found.mirrored == mirror).all() and fit.mirrored == mirror
    assert errors(asm.search(images[0], start=fit).shape, shapes[0]) < 0.01


def test_a_tight_crop(asm, fresh):
    for image, shape in zip(*fresh, strict=True):
        low, high = shape.min(axis=0).astype(int) - 3, shape.max(axis=0).astype(int) + 4
        (found,) = asm.predict([image[low[1] : high[1], low[0] : high[0]]])
        assert errors(found + low, shape) < 0.01


def test_pictures_of_other_things_are_doubtful(asm):
    noise = np.random.default_rng(0).uniform(size=(260, 330))
    assert asm.doubtful([noise, *datasets.draw_watches(2, size=260).images]).all()
    assert asm.search(noise).doubtful


def test_a_pin_stays_and_shakes_nothing(asm, fresh):
    fit = asm.search(fresh[0][0])
    place = fit.shape[3] + (4, -3)
    for start in None, fit:
        moves = asm.search(fresh[0][0], start, pins={3: place}).shape - fit.shape
        np.testing.assert_array_equal(moves[3], place - fit.shape[3])
        assert np.abs(np.delete(moves, 3, axis=0)).max() < 0.7


def test_one_pin_takes_the_fit_to_another_object(asm, fresh):
    images, shapes = fresh
    both, wanted = np.hstack([images[0], images[1, ::-1, ::-1]]), (659, 259) - shapes[1]
    assert errors(asm.search(both, shapes[0], pins={5: wanted[5]}).shape, wanted) < 0.01


@pytest.mark.parametrize(
    ("pins", "message"),
    [({12: (1, 2)}, "no landmark 12"), ({0: (np.nan, 2)}, "Pin 0"), ([(1, 2)], "pins must be")],
)
def test_bad_pins_are_named(asm, fresh, pins, message):
    with pytest.raises(ValueError, match=message):
        asm.search(fresh[0][0], pins=pins)


def test_a_refused_fit_leaves_the_model_whole(asm, fresh):
    before = asm.predict(fresh[0][:1])
    with pytest.raises(ValueError, match="outside"):
        asm.fit(fresh[0], fresh[1] + 900)
    np.testing.assert_array_equal(asm.predict(fresh[0][:1]), before)


def test_one_image_is_enough_but_not_for_doubt_without_calibration(fresh):
    images, shapes = fresh
    asm = ActiveShapeModel(calibrate=False).fit(images[:1], shapes[:1])
    assert errors(asm.predict(images[1:]), shapes[1:]).max() < 0.01
    with pytest.raises(ValueError, match="Training it again"):
        asm.doubtful(images)


def test_parts_that_move_independently(tmp_path):
    rng, images = np.random.default_rng(0), []
    shapes = np.array([[30, 30], [170, 30], [100, 70], [100, 105], [100, 140]]) + np.zeros(
        (22, 1, 1)
    )
    shapes[:, 2:, 0] += rng.uniform(-70, 70, (22, 3))
    for shape in shapes:
        pen = ImageDraw.Draw(canvas := Image.new("L", (200, 170), 40))
        for sides, centre in zip((4, 12, 3, 4, 12), shape.tolist(), strict=True):
            pen.regular_polygon((*centre, 9), sides, fill=220)
        images.append(canvas + rng.normal(0, 5, (170, 200)))
    asm = ActiveShapeModel(calibrate=False).fit(images[:12], shapes[:12])
    pdmlib.save(asm, tmp_path / "model")
    assert errors(pdmlib.load(tmp_path / "model").predict(images[12:]), shapes[12:]).max() < 0.03


def test_many_frames_of_one_pose_do_not_outvote_the_rest():
    train, test = datasets.draw_tadpoles(30), datasets.draw_tadpoles(30, random_state=1)
    noise = np.random.default_rng(0).normal(size=(600, *train.images[0].shape))
    images = [*train.images, *(train.images[0] + 2 * noise)]
    shapes = np.r_[train.shapes, train.shapes[0] + 0.1 * noise[:, :30, :2]]
    alone, crowded = (
        -ActiveShapeModel(calibrate=False).fit(*data).score(test.images, test.shapes)
        for data in ((train.images, train.shapes), (images, shapes))
    )
    assert crowded < 1.15 * alone


def test_the_limit_flags_few_good_fits_and_lies_short_of_bad_ones():
    costs = np.random.default_rng(0).normal(size=(200, 21))
    assert np.mean([row[0] > cost_limit(row[1:]) for row in costs]) < 0.06
    assert 4 < cost_limit(costs[0], np.array([10.0])) < 8
    assert cost_limit(costs[0, :1]) == np.inf


def test_real_wings_from_three_labels(field_data):
    train, test = datasets.location_split(datasets.fly_wings(), 3, draw=2)
    asm = ActiveShapeModel(calibrate=False).fit(train.images, train.shapes)
    assert asm.score(test.images, test.shapes) > -0.014


@pytest.mark.parametrize("seed", [0, 1])
def test_a_plain_grain_is_not_turned_round_and_its_points_do_not_drift(seed):
    seeds = datasets.make_seeds(30, size=256, random_state=seed)
    grains = seeds[seeds.labels == "rice"]
    images, shapes = grains.images, grains.shapes[:, ::4]
    asm = ActiveShapeModel(calibrate=False).fit(images[:20], shapes[:20])
    assert asm.score(images[20:], shapes[20:]) > -0.02
