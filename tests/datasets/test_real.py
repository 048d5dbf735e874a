import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pdmlib
from pdmlib import datasets
from pdmlib.datasets.faces import _repair_pgm


def class_sizes(data):
    return np.unique(data.labels, return_counts=True)[1].tolist()


def test_orl_and_its_protocols():
    faces = datasets.orl_faces()
    assert (faces.images.shape, faces.shapes.shape) == ((400, 112, 92), (400, 144, 2))
    assert sorted(i for part in faces.parts for i in part.indices) == list(range(144))
    train, test = datasets.orl_identity_split(faces)
    assert class_sizes(train) == class_sizes(test) == [5] * 40
    assert set(test.conditions) == {6, 7, 8, 9, 10}
    train, test = datasets.orl_location_split(faces)
    assert (set(train.labels), set(test.labels)) == (set(range(1, 21)), set(range(21, 41)))


@pytest.mark.parametrize("true_pair", [False, True])
def test_changed_line_ends_are_undone(true_pair):
    image = np.tile(np.arange(60, 244, 2, dtype=np.uint8), (112, 1))
    image[[9, 50, 100], 30] = 10
    image[50, 29] = 13 if true_pair else 12
    whole = b"P5\n92 112\n255\n" + image.tobytes()
    assert_array_equal(_repair_pgm(whole), image)
    assert_array_equal(_repair_pgm(whole.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")), image)


def test_mnist_is_upright_and_balanced():
    digits = datasets.mnist_digits()
    assert class_sizes(digits) == [500] * 10
    one = digits.images[digits.labels == 1].mean(axis=0)
    assert one[:, 14].sum() > 2 * one[14].sum()


def test_wings_and_trilobites():
    wings, heads = datasets.mosquito_wings(), datasets.trilobites()
    assert (wings.shapes.shape, heads.shapes.shape) == ((127, 18, 2), (300, 16, 2))
    assert (max(class_sizes(wings)), heads.labels[0]) == (57, "Hunanolenus")
    assert np.all(wings.shapes[:, 0, 0] < wings.shapes[:, 3, 0])  # the hinge is left of the tip


def test_character_draws_never_touch_validation_or_each_other():
    labels = np.repeat(["rare", "common"], [107, 400])
    data = datasets.Dataset(images=np.arange(507), labels=labels)
    held = {
        i for part in datasets.character_split(data, 25, 999, validation=True) for i in part.images
    }
    for draw in range(3):
        train, test = datasets.character_split(data, draw=draw)
        assert (class_sizes(train), class_sizes(test)) == ([25, 25], [60, 60])
        assert len({*train.images, *test.images} - held) == 170
        few, same_test = datasets.character_split(data, 5, draw=draw)
        assert set(few.images) < set(train.images)
        assert_array_equal(same_test.images, test.images)
    assert set(train.images) != set(datasets.character_split(data)[0].images)
    with pytest.raises(ValueError, match='"rare" has 107'):
        datasets.class_split(data, 107)


@pytest.mark.usefixtures("field_data")
class TestFieldData:
    def test_hands_match_r(self):
        hands = datasets.hands()
        shares = pdmlib.LinearPDM(3).fit(hands.shapes).explained_variance_ratio_
        assert_allclose(100 * shares, [66.0795, 17.5277, 7.9658], atol=0.01)
        assert [len(part) for part in datasets.hands_split(hands)] == [30, 10]
        x, y = hands.shapes[:, [24, 30]].mean(axis=1).round().astype(int).T
        red, green, _ = hands.images[np.arange(40), y, x].astype(int).T
        assert np.all(red > green + 15)  # the middle of a finger is skin

    def test_yale_tests_on_no_training_image(self):
        train, test = datasets.yale_split(datasets.yale_faces())
        assert (train.images.shape, test.shapes.shape) == ((90, 243, 320), (59, 144, 2))

    def test_emnist(self):
        characters = datasets.emnist_characters()
        assert "".join(np.unique(characters.labels)) == "0123456789ABCDEFGHIJKLMNPQRSTUVWXYZ"
        assert min(class_sizes(characters)) == 107
        tee = characters.images[characters.labels == "T"].mean(axis=0)
        assert tee.sum(axis=1).argmax() < 9

    def test_rice_and_seeds(self):
        train, test = datasets.class_split(datasets.rice_grains())
        assert (class_sizes(train), class_sizes(test)) == ([16] * 5, [50] * 5)
        seeds = datasets.plant_seeds()
        assert (class_sizes(seeds), seeds.labels[0]) == ([8] * 10, "safflower")

    def test_landmarks_lie_on_their_own_pictures(self):
        for data in datasets.fly_wings(), datasets.open_field():
            x, y = data.shapes.round().astype(int).T
            own = data.images[np.arange(len(data)), y, x].mean()
            others = data.images[np.roll(np.arange(len(data)), 1), y, x].mean()
            assert own < others - 10  # veins and fur are dark

    def test_a_locator_starts_from_the_most_complete_images(self):
        mouse = datasets.mirror_mouse()
        few, test = datasets.location_split(mouse, 3)
        pool, _ = datasets.location_split(mouse)
        hidden = np.isnan(pool.shapes).sum(axis=(1, 2))
        assert hidden[:3].max() <= hidden[3:].min()
        assert_allclose(few.shapes, pool.shapes[:3])
        assert len({image.tobytes() for image in [*pool.images, *test.images]}) == 90

    def test_leaves_and_scenes(self):
        train, test = datasets.class_split(datasets.leaves(), 2, 5)
        assert (class_sizes(train), class_sizes(test)) == ([2] * 99, [5] * 99)
        scenes = datasets.scenes()
        assert scenes[scenes.labels == "digits"].images[0].shape == (560, 768, 3)

    def test_recordings(self):
        assert datasets.swimming_fish().shapes.shape == (711, 8, 2)
        assert datasets.running_mouse()[:5].likelihood.shape == (5, 8)
        dance = datasets.dancer().shapes
        assert dance.shape == (1606, 16, 3)
        forearm = np.linalg.norm(dance[:, 3] - dance[:, 4], axis=1)
        assert np.nanstd(forearm) < 0.1 * np.nanmean(forearm)
