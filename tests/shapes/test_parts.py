import numpy as np
import pytest

from pdmlib import Part
from pdmlib.shapes.parts import as_parts, edges

ANGLES = np.linspace(0, 2 * np.pi, 8, endpoint=False)
RING_AND_LINE = np.r_[np.c_[np.cos(ANGLES), np.sin(ANGLES)], np.c_[np.arange(5.0, 9), np.zeros(4)]]


def test_a_ring_and_a_line_are_inferred_wherever_each_shape_lies():
    shapes = np.stack([RING_AND_LINE, 50 - RING_AND_LINE])
    ring, line = as_parts(None, shapes)
    assert (ring.indices, ring.closed) == (tuple(range(8)), True)
    assert (line.indices, line.closed) == ((8, 9, 10, 11), False)


def test_only_a_closed_part_joins_its_ends():
    parts = (Part("loop", (0, 1, 2), True), Part("line", (3, 4)), Part("dot", (5,)))
    assert edges(parts).tolist() == [[0, 1], [1, 2], [2, 0], [3, 4]]


@pytest.mark.parametrize(
    ("parts", "message"), [([("tail", [11, 12])], '"tail" must list'), ([1, 2], "list of Part")]
)
def test_bad_parts_are_named(parts, message):
    with pytest.raises(ValueError, match=message):
        as_parts(parts, RING_AND_LINE[None])
