"""`repair` on synthetic motion and real recordings, where the truth is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from benchmarks.baselines import BASELINES
from pdmlib import datasets, repair
from pdmlib.models.repair import gaussian
from pdmlib.presentation.baselines.tracks import mean_error
from pdmlib.shapes.sizes import radius

pytestmark = pytest.mark.filterwarnings("error")

SWIM = datasets.swim_tadpole(400).shapes
SOLID = np.dstack([SWIM, 0.3 * np.sin(np.arange(400)[:, None] / 15 + np.arange(10))])
NOISE = 0.06  # radii: about twice the mean length of the generator's noise


def hidden(shapes, *where):
    holed = shapes.copy()
    holed[where] = np.nan
    return holed


def differs(first, second):
    return ((first != second) & ~(np.isnan(first) & np.isnan(second))).any(axis=2)


def test_the_banded_solve_is_gaussian_conditioning(monkeypatch):
    monkeypatch.setattr(gaussian, "CHUNK", 1)  # so that the 300 frames are three chunks
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(4, 4))
    lags = np.abs(np.subtract.outer(np.arange(300), np.arange(300)))
    whole = np.kron(0.9**lags, mixing @ mixing.T + np.eye(4))
    points, unknown = rng.normal(size=(300, 2, 2)), rng.random((300, 2)) < 0.3
    precisions = gaussian.conditionals(whole[:12, :12], 4)
    solved = gaussian.most_likely(points, unknown, np.arange(300), precisions)
    gap = np.repeat(unknown.ravel(), 2)
    direct = whole[gap][:, ~gap] @ np.linalg.solve(whole[~gap][:, ~gap], points.ravel()[~gap])
    assert_allclose(solved.ravel()[gap], direct, atol=1e-6)


@pytest.mark.parametrize("truth", [SWIM, SOLID, SWIM[:40]], ids=["2-D", "3-D", "short"])
@pytest.mark.parametrize("length", [1, 10])
def test_jumps_and_gaps_are_mended_and_nothing_else_is_touched(truth, length):
    damaged = hidden(datasets.with_jumps(truth, length, 60), slice(25, 33), 7)
    kept = damaged.copy()
    mended = repair(damaged)
    assert mended.used_time
    assert_array_equal(damaged, kept)
    assert_array_equal(mended.changed, differs(damaged, truth))
    assert_array_equal(mended.changed, differs(damaged, mended.shapes))
    assert set(mended.reasons[mended.changed]) == {"jump", "missing"}
    assert mean_error(mended.shapes, truth, mended.changed) < (NOISE if len(truth) > 40 else 0.2)


def test_the_error_that_it_expects_is_the_error_that_it_makes():
    mended = repair(datasets.with_gaps(SWIM, 10, 40))
    made = np.linalg.norm(mended.shapes - SWIM, axis=2)[mended.changed].mean()
    assert np.nanmean(mended.error) == pytest.approx(made, rel=0.25)
    assert_array_equal(np.isfinite(mended.error), mended.changed)


@pytest.mark.parametrize("length", [1, 60])
def test_left_and_right_are_put_back_exactly(length):
    damaged = SWIM.copy()
    damaged[100 : 100 + length] = damaged[100 : 100 + length, [4, 3, 2, 1, 0, 9, 6, 7, 8, 5]]
    mended = repair(damaged)
    assert_array_equal(mended.shapes, SWIM)
    assert set(mended.reasons[mended.changed]) == {"exchanged"}


def test_a_point_that_drifts_far_off_is_brought_back():
    truth = datasets.swim_tadpole(1200).shapes
    damaged = truth.copy()
    damaged[100:130, 2, 1] += 2 * np.sin(np.linspace(0, np.pi, 30))
    assert mean_error(repair(damaged).shapes, truth, differs(damaged, truth)) < NOISE


def test_motion_is_not_odd_in_an_animal_that_mostly_rests():
    swim = datasets.swim_tadpole(300, noise=0.005).shapes[:, [2, 5, 7, 9]]
    rest = np.random.default_rng(0).normal(swim[0], 0.005, (2000, 4, 2))
    assert not repair(np.concatenate([rest, swim])).changed.any()


@pytest.mark.parametrize("length", [15, 60])
def test_a_rare_pose_that_is_reached_smoothly_is_left_alone(length):
    shapes = datasets.swim_tadpole(1500).shapes
    curl = 0.7 * np.sin(np.linspace(0, np.pi, length))[:, None, None]
    frames = shapes[700 : 700 + length]
    frames[:, 6:9] += curl * (frames[:, :1] - frames[:, 6:9])
    assert not repair(shapes).changed.any()


def test_jumps_stand_out_from_heavy_noise():
    truth = datasets.swim_tadpole(400, noise=0.1).shapes
    damaged = datasets.with_jumps(truth)
    changed, moved = repair(damaged).changed, differs(damaged, truth)
    assert changed[moved].mean() >= 0.95
    assert changed[~moved].mean() < 0.002


@pytest.mark.parametrize("scale", [1, 0.6, 100])
def test_a_low_likelihood_is_low_for_this_tracker_and_landmark(scale):
    damaged, likelihood = SWIM.copy(), np.full(SWIM.shape[:2], 0.9)
    damaged[50:55, 3] += 0.15  # too little to be seen without the tracker's word
    likelihood[50:55, 3], likelihood[:, 7], likelihood[9] = 0.2, 0.25, np.nan
    mended = repair(damaged, scale * likelihood)
    assert_array_equal(mended.reasons == "low likelihood", differs(damaged, SWIM))
    assert mended.changed.sum() == 5


def test_a_stretch_with_too_little_to_go_on_stays_missing():
    damaged = hidden(SWIM, slice(None), 4)
    damaged[:3] = damaged[50:54] = damaged[100:200, 1:] = np.nan
    mended = repair(damaged)
    left = np.isnan(damaged)
    left[50:54, np.arange(10) != 4] = False
    assert_array_equal(np.isnan(mended.shapes), left)
    assert mended.changed.sum() == 4 * 9


@pytest.mark.parametrize("absent", [7, slice(None)], ids=["a landmark", "the animal"])
def test_a_long_absence_does_not_stop_other_gaps_being_filled(absent):
    truth = datasets.swim_tadpole(9000).shapes
    damaged = hidden(datasets.with_gaps(truth, 30, 900), slice(2000, 7000), absent)
    gaps = np.isnan(damaged[..., 0])
    gaps[2000:7000] = False
    assert mean_error(repair(damaged).shapes, truth, gaps) < NOISE


@pytest.mark.parametrize(("seen", "filled"), [(60, 20), (1000, 1000)])
def test_a_landmark_that_is_lost_for_good_is_filled_only_if_it_is_well_known(seen, filled):
    truth = datasets.swim_tadpole(2000).shapes
    mended = repair(hidden(truth, slice(seen, None), 2))
    assert mended.changed.sum() == filled
    assert mean_error(mended.shapes, truth, mended.changed) < (0.2 if seen == 60 else NOISE)


def test_every_other_frame_may_be_blank():
    mended = repair(hidden(SWIM, slice(1, -1, 2)))
    assert mean_error(mended.shapes, SWIM, mended.changed) < NOISE


def test_skipped_frames_and_interleaved_animals_are_heeded():
    frames = np.flatnonzero(np.random.default_rng(0).random(400) < 0.7)
    animals = [SWIM[frames], SWIM[::-1][frames] + 40]
    truth = np.stack(animals, axis=1).reshape(-1, 10, 2)
    damaged = hidden(truth, slice(100, None, 41))  # whole frames: only time can fill them
    mended = repair(damaged, frames=np.repeat(5 * frames, 2), tracks=["a", "b"] * len(frames))
    assert_array_equal(mended.changed, np.isnan(damaged[..., 0]))
    assert mean_error(mended.shapes, truth, mended.changed) < NOISE


def test_clips_that_are_joined_without_saying_so_are_not_jumps():
    clips = np.concatenate([SWIM[start : start + 50] + start for start in (200, 0, 300, 100)])
    mended = repair(hidden(clips, slice(48, 50), 7))
    assert mended.changed.sum() == 2
    assert mean_error(mended.shapes, clips, mended.changed) < 2 * NOISE


@pytest.mark.parametrize("repeats", [1, 3])
def test_specimens_are_mended_by_shape_alone(repeats):
    truth = np.repeat(datasets.mosquito_wings().shapes, repeats, axis=0)
    damaged = hidden(datasets.with_jumps(truth), 4, 9)
    damaged[7, [13, 16]] = damaged[7, [16, 13]]
    damaged[20, 3] = -9999
    mended = repair(damaged)
    assert not mended.used_time
    assert_array_equal(mended.changed, differs(damaged, truth))
    assert_array_equal(mended.shapes[7], truth[7])
    assert mean_error(mended.shapes, truth, mended.changed) < 0.04


def test_hopeless_specimens_do_not_stop_the_others_being_filled():
    truth = np.random.default_rng(0).permutation(SWIM)[:120, [2, 5, 7, 9]]
    gaps = np.random.default_rng(1).random((120, 4)) < 0.3
    mended = repair(hidden(truth, gaps))
    assert mended.changed[gaps & (gaps.sum(axis=1, keepdims=True) <= 2)].mean() > 0.7
    assert mean_error(mended.shapes, truth, mended.changed) < 0.25


def test_a_very_short_clip_is_still_a_recording():
    assert repair(hidden(SWIM[:10], 5)).changed[5].all()


def test_units_and_origin_do_not_matter():
    damaged = datasets.with_gaps(datasets.with_jumps(SWIM, 3, 50))
    assert_allclose(repair(1e4 * damaged + 1e6).shapes, 1e4 * repair(damaged).shapes + 1e6, atol=1)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(12, 60), st.integers(2, 10), st.integers(0, 999))
def test_whatever_the_damage_changed_tells_the_truth(count, n, seed):
    rng = np.random.default_rng(seed)
    shapes = (SWIM, SOLID, rng.permutation(SWIM))[seed % 3][:count, :n].copy()
    shapes[rng.random((count, n)) < 0.05] += 5
    shapes[rng.random(count) < 0.05] = 0
    shapes[5:][rng.random(shapes[5:].shape) < 0.3 * rng.random()] = np.nan
    mended = repair(shapes)
    assert_array_equal(mended.changed, differs(shapes, mended.shapes))
    assert_array_equal(mended.changed, mended.reasons != "")
    assert not np.isinf(mended.shapes).any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"shapes": SWIM[:4]}, "too little"),
        ({"shapes": SWIM[:, :1]}, "2 landmarks"),
        ({"shapes": SWIM * np.inf}, "infinite"),
        ({"shapes": 0 * SWIM}, "no size"),
        ({"shapes": np.ones((9, 501, 2))}, "up to 500"),
        ({"shapes": SWIM, "likelihood": np.ones(400)}, "likelihood must be"),
        ({"shapes": SWIM, "frames": [1, 2]}, "frames must be"),
        ({"shapes": SWIM, "frames": np.full(400, np.nan)}, "finite"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        repair(**arguments)


@pytest.mark.usefixtures("field_data")
@pytest.mark.parametrize("load", [datasets.swimming_fish, datasets.running_mouse, datasets.dancer])
def test_real_gaps_are_filled_better_than_by_any_usual_way(load):
    data = load()
    damaged = datasets.with_gaps(data.shapes, 30, 120)
    gaps, mended = np.isnan(damaged[..., 0]), repair(damaged, data.likelihood)
    usual = min(mean_error(fill(damaged), data.shapes, gaps) for fill in BASELINES.values())
    assert mean_error(mended.shapes, data.shapes, gaps) < 0.9 * usual
    assert mended.changed[~gaps].mean() < 0.01
    assert "exchanged" not in mended.reasons  # the mouse's paws pass each other


def test_time_helps_a_short_and_noisy_recording(field_data):
    truth = datasets.swimming_fish().shapes[50:170:3]
    rng, size = np.random.default_rng(43), np.median(radius(truth))
    noisy = truth + rng.normal(0, 0.05 * size, truth.shape)
    jumps = rng.random(truth.shape[:2]) < 0.05
    noisy[jumps] += rng.normal(0, size, noisy[jumps].shape)
    gaps = rng.random(truth.shape[:2]) < 0.1
    mended = repair(hidden(noisy, gaps))
    assert mended.used_time and mean_error(mended.shapes, truth, gaps) < 0.08
