"""Validation digits on drawn paper: one to an image, and whole pages of them."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from pdmlib import FitClassifier, Strokes, datasets
from pdmlib.vision.strokes.lines import without_lines

SIDE = 84  # of an enlarged digit


@pytest.fixture(scope="module")
def split():
    return datasets.character_split(datasets.mnist_digits(), 25, 20, validation=True)


@pytest.fixture(scope="module")
def reader(split):
    return FitClassifier(Strokes()).fit(split[0].images, split[0].labels)


@pytest.fixture(scope="module")
def digits(split, reader):
    """Enlarged ink, from 0 to 1, of 48 digits that are read rightly as they come; and labels."""
    test = split[1]
    easy = test[reader.predict_proba(test.images)[np.arange(len(test)), test.labels] > 0.9]
    easy = easy[np.random.default_rng(0).permutation(len(easy))[:48]]
    return [ndimage.zoom(image / 255, 3, order=1) for image in easy.images], easy.labels.tolist()


def on_paper(ink, noise=3.0, shade=0.4):
    light = np.linspace(1 - shade, 1, ink.shape[1])
    grain = np.random.default_rng(0).normal(0, noise, ink.shape)
    return np.clip((235 - 205 * ink) * light + grain, 0, 255).astype(np.uint8)


def boxed(ink, inset, width=2, tone=1.0):
    box = np.zeros(ink.shape)
    box[inset : len(ink) - inset, inset : len(ink) - inset] = tone
    box[inset + width : -inset - width, inset + width : -inset - width] = 0
    return np.maximum(ink, box)


def ruled(ink, rows=(), columns=(), tone=0.7):
    lines = np.zeros(ink.shape)
    lines[list(rows)] = lines[:, list(columns)] = tone
    return np.maximum(ink, ndimage.maximum_filter(lines, 2))


def page(inks, columns=6):
    cells = [np.pad(ink, 10) for ink in inks]
    return np.pad(np.block([cells[i : i + columns] for i in range(0, len(cells), columns)]), 50)


PAPERS = {
    "one grey level of noise": lambda ink: on_paper(ink, 1, 0.1),
    "grain": lambda ink: on_paper(ink, 15, 0),
    "shade": lambda ink: on_paper(ink, 1, 0.6),
    "pencil": lambda ink: on_paper(0.35 * ink),
    "box": lambda ink: on_paper(boxed(np.pad(ink, 12), 6), 0, 0),
    "bold box round pencil": lambda ink: on_paper(boxed(np.pad(0.5 * ink, 12), 4, 5)),
    "box on the border": lambda ink: on_paper(boxed(ink, 0), 1, 0),
    "box that the ink crosses": lambda ink: on_paper(boxed(np.pad(ink, 6), 15, tone=0.8)),
    "tilted box": lambda ink: on_paper(ndimage.rotate(boxed(np.pad(ink, 12), 6), 4, order=1)),
    "ruled": lambda ink: on_paper(ruled(ink, [8, 60])),
    "white margin": lambda ink: np.pad(0.8 * on_paper(ink, 3, 0.2), 5, constant_values=255),
}


@pytest.mark.parametrize("name", PAPERS)
def test_paper_costs_no_accuracy(reader, digits, name):
    answers = reader.answers([PAPERS[name](ink) for ink in digits[0]])
    assert np.sum(answers.labels != digits[1]) <= 1
    assert answers.doubtful.sum() <= 3


def test_a_box_too_small_to_erase_gives_no_confident_mistake(reader, digits):
    answers = reader.answers([on_paper(boxed(np.pad(ink, 6), 21, tone=0.8)) for ink in digits[0]])
    assert np.sum((answers.labels != digits[1]) & (answers.probabilities.max(axis=1) > 0.9)) <= 1


LINES = range(130, 360, 104)
PAGES = {
    "shaded": lambda inks: on_paper(page(inks)),
    "chalk": lambda inks: 255 - on_paper(page(inks)),
    "sloping": lambda inks: on_paper(ndimage.rotate(page(inks), 6, order=1)),
    "ruled": lambda inks: on_paper(ruled(page(inks), LINES, [30])),
    "ruled and sloping": lambda inks: on_paper(
        ndimage.rotate(ruled(page(inks), LINES), -3, order=1)
    ),
    "squared": lambda inks: on_paper(ruled(page(inks), range(5, 410, 40), range(5, 720, 40), 0.4)),
    "boxes": lambda inks: on_paper(page([boxed(np.pad(ink, 4), 0) for ink in inks])),
    "on a desk": lambda inks: np.pad(on_paper(page(inks)), 30, constant_values=50),
    "dusty": lambda inks: on_paper(
        np.maximum(
            page(inks),
            ndimage.maximum_filter(np.random.default_rng(0).random((412, 724)), 3) > 0.9998,
        )
    ),
}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_read_in_order(reader, digits, name):
    found = reader.find(PAGES[name](digits[0][:18]))
    assert [one.label for one in found] == digits[1][:18]


def test_a_long_strip_is_read_at_full_size(reader, digits):
    strip = np.hstack([np.pad(ink[::3, ::3], 6) for ink in digits[0] * 2])
    found = [one.label for one in reader.find(on_paper(strip))]
    assert np.mean(np.equal(found, digits[1] * 2)) > 0.95


def test_places_are_in_the_pixels_of_a_large_picture(reader, digits):
    ink = np.zeros((1800, 2400), np.float32)
    ink[700:952, 1500:1752] = ndimage.zoom(digits[0][0], 3, order=1)
    (one,) = reader.find(on_paper(ink))
    inked = np.argwhere(ink > 0.2)[:, ::-1]
    assert one.centre == pytest.approx(inked.mean(axis=0), abs=3)
    assert one.box == pytest.approx([*inked.min(axis=0), *inked.max(axis=0)], abs=5)
    assert ndimage.map_coordinates(ink, one.fit.shape.T[::-1]).mean() > 0.7


def test_most_digits_that_touch_are_parted(reader, digits):
    right = 0
    for i in range(0, 24, 2):
        first, second = (np.pad(ink, ((0, 0), (0, SIDE))) for ink in digits[0][i : i + 2])
        shift = next(s for s in range(SIDE, 0, -1) if (first * np.roll(second, s, 1)).max() > 0.5)
        found = reader.find(on_paper(np.maximum(first, np.roll(second, shift, 1))))
        right += [one.label for one in found] == digits[1][i : i + 2]
    assert right >= 8


def strokes(*lines):
    """A drawn character, from lines in a square of 10."""
    picture = Image.new("F", (SIDE, SIDE))
    for line in lines:
        ImageDraw.Draw(picture).line([12 + 6 * value for value in line], 1, 4)
    return np.asarray(picture)


SEVERAL_STROKES = {
    "i": strokes((5, 3, 5, 10), (5, 0, 5, 1)),
    "=": strokes((0, 3, 10, 3), (0, 7, 10, 7)),
    "三": strokes((1, 0, 9, 0), (2, 5, 8, 5), (0, 10, 10, 10)),
    "川": strokes((2, 0, 1, 10), (5, 1, 5, 9), (8, 0, 8, 10)),
    "八": strokes((4, 0, 0, 10), (6, 0, 10, 10)),
    "L": strokes((2, 0, 2, 10, 8, 10)),
}


def test_a_character_in_several_strokes_is_one_object():
    inks, names = list(SEVERAL_STROKES.values()), list(SEVERAL_STROKES)
    assert [len(Strokes().objects(on_paper(ink))) for ink in inks] == [1] * 6
    reader = FitClassifier(Strokes(), calibrate=True).fit(inks, names)
    assert [one.label for one in reader.find(on_paper(page(inks + inks[::-1])))] == [
        *names,
        *names[::-1],
    ]
    assert not reader.evidence_.flawed(reader.evidence_.prepare(inks)).any()


@pytest.mark.parametrize(
    "ink",
    [
        boxed(np.zeros((SIDE, SIDE)), 10),
        strokes((0, 0, 10, 0, 4, 10))[10:74, 11:73],
        strokes((0, 0, 10, 0), (5, 0, 5, 10))[10:73, 12:73],
        ndimage.zoom(SEVERAL_STROKES["i"], (4, 0.5), order=0),
    ],
    ids=["a square", "a tight 7", "a tight T", "a thin i"],
)
def test_straight_strokes_are_not_taken_for_print(ink):
    ink = ink.astype(np.float32)
    assert without_lines(ink) is ink


@pytest.mark.parametrize(
    "ink",
    [
        np.zeros((200, 300)),
        ruled(np.zeros((200, 300)), [50, 150]),
        page([boxed(np.zeros((70, 70)), 0)] * 6),
    ],
    ids=["plain", "ruled", "an empty form"],
)
def test_blank_paper_holds_nothing_and_is_doubtful(reader, ink):
    for paper in on_paper(ink), on_paper(ink, 0), on_paper(ink, 3, 0):
        assert reader.find(paper) == []
        assert reader.doubtful([paper]).all()
        assert reader.predict_proba([paper]).max() < 0.5


def test_several_characters_or_half_of_one_are_doubtful(reader, digits):
    inks = digits[0]
    pictures = [page(inks[:18]), page(inks[:5], 5), page(inks[:2], 2), np.pad(inks[0], 30)[:72]]
    pictures.append(np.pad(np.hstack([inks[0], np.zeros((SIDE, 900)), inks[1]]), 20))
    answers = reader.answers([on_paper(ink) for ink in pictures])
    assert answers.doubtful.all()
    assert answers.probabilities.max() < 0.5


def test_two_small_characters_in_a_large_picture_are_doubtful(reader, digits):
    one, two = np.zeros((2, 1500, 2000), np.float32)
    one[700:784, 900:984] = two[700:784, 900:984] = digits[0][0]
    two[700:784, 975:1059] += digits[0][1]
    assert reader.doubtful([on_paper(one), on_paper(two)]).tolist() == [False, True]


def test_a_faint_crease_in_smooth_paper_is_not_ink():
    y, x = np.mgrid[:200, :300]
    crease = np.exp(-(((x - 100 - y / 3) / 3) ** 2)) * (abs(y - 100) < 40)
    assert Strokes().objects(225 - 10 * crease - x / 30) == []


def test_a_photograph_of_a_line_of_digits(reader, shared):
    photograph = np.asarray(Image.open(shared / "data/scenes/photo_1.jpg"))
    found = reader.find(photograph)
    assert "".join(str(one.label) for one in found) == "05221859"
    assert not any(one.doubtful for one in found)
    creased = photograph[350:]
    assert reader.find(creased) == []
    assert reader.doubtful([photograph, creased]).all()
