import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.stats import special_ortho_group
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from pdmlib import LinearPDM, Procrustes, align, datasets
from pdmlib.shapes.procrustes import similarity
from pdmlib.shapes.sizes import centroid_size

seeds, dims = st.integers(0, 10_000), st.sampled_from([2, 3])


def family(seed, n_dims, n=12):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(9, n_dims)) + 0.1 * rng.normal(size=(n, 9, n_dims))


def scatter(shapes, seed, resize=True):
    rng = np.random.default_rng(seed)
    n, _, d = shapes.shape
    size = rng.uniform(0.5, 2, (n, 1, 1)) if resize else 1
    return size * shapes @ special_ortho_group.rvs(d, n, seed) + rng.normal(size=(n, 1, d))


def test_hands_match_the_r_package_shapes(field_data):
    ratios = LinearPDM(3).fit(datasets.hands().shapes).explained_variance_ratio_
    assert 100 * ratios == pytest.approx([66.0795, 17.5277, 7.9658], abs=0.001)


def test_the_mean_in_2d_is_the_first_complex_eigenvector():
    shapes = scatter(family(0, 2), 0)
    z = shapes @ [1, 1j]
    z -= z.mean(axis=1, keepdims=True)
    z /= np.linalg.norm(z, axis=1, keepdims=True)
    expected = np.linalg.eigh(z.T @ z.conj())[1][:, -1]
    assert abs(np.vdot(expected, Procrustes().fit(shapes).mean_ @ [1, 1j])) == pytest.approx(1)


@given(seeds, dims, st.booleans())
def test_transform_of_the_training_set_is_align(seed, n_dims, scale):
    shapes = scatter(family(seed, n_dims), seed)
    shapes[0, 0] = np.nan if seed % 2 else shapes[0, 0]
    before = shapes.copy()
    aligned = Procrustes(scale).fit(shapes).transform(shapes)
    np.testing.assert_allclose(aligned, align(shapes, scale), atol=1e-12)
    np.testing.assert_array_equal(np.isnan(aligned), np.isnan(shapes))
    np.testing.assert_array_equal(shapes, before)


@given(seeds, dims, st.integers(-6, 6))
def test_pose_order_and_units_do_not_matter(seed, n_dims, power):
    shapes = family(seed, n_dims)
    other = align(scatter(shapes, seed)[::-1] * 10.0**power)[::-1]
    expected = pdist(align(shapes).reshape(len(shapes), -1))
    np.testing.assert_allclose(pdist(other.reshape(len(shapes), -1)), expected, atol=1e-8)


@given(seeds, dims)
def test_without_scale_sizes_are_kept(seed, n_dims):
    shapes = scatter(family(seed, n_dims), seed)
    assert centroid_size(align(shapes, scale=False)) == pytest.approx(centroid_size(shapes))


@given(seeds, dims)
def test_a_mirrored_shape_is_never_flipped(seed, n_dims):
    shapes = family(seed, n_dims)
    shapes[0, :, 0] *= -1
    procrustes = Procrustes().fit(shapes)
    for aligned in align(shapes, scale=False), procrustes.lift(procrustes.transform(shapes)):
        before, after = (s[0] - s[0].mean(axis=0) for s in (shapes, aligned))
        assert np.linalg.det(before.T @ after) > 0


@given(seeds, dims)
def test_similarity_recovers_a_pose_from_the_points_that_count(seed, n_dims):
    shapes = family(seed, n_dims)
    moved = scatter(shapes, seed)
    spoiled, weights = moved.copy(), np.ones(shapes.shape[:2])
    spoiled[:, 0], weights[:, 0] = 99, 0
    pose = similarity(shapes, spoiled, weights)
    np.testing.assert_allclose(pose.apply(shapes), moved, atol=1e-9)
    np.testing.assert_allclose(pose.undo(moved), shapes, atol=1e-9)


def spoil(index, value):
    shapes = family(0, 2)
    shapes[index] = value
    return shapes


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        (np.zeros((5, 8)), r"not \(5, 8\)"),
        (np.zeros((8, 2)), r"pass \[shape\]"),
        ([np.ones((4, 2)), np.ones((5, 2))], "Shape 1 has the size"),
        ([[["a", "b"]]], "real numbers"),
        (spoil((3, 2, 0), np.inf), "Shape 3, landmark 2 is infinite"),
        (spoil(4, 7.0), "Shape 4 has no size"),
        (spoil(5, np.nan), "Shape 5 has only missing"),
        (spoil((slice(None), 6), np.nan), "Landmark 6 is missing from every shape"),
    ],
)
def test_bad_shapes_are_named(shapes, message):
    with pytest.raises(ValueError, match=message):
        align(shapes)


def test_new_shapes_need_a_fit_with_the_same_landmarks():
    with pytest.raises(NotFittedError):
        Procrustes().transform(family(0, 2))
    with pytest.raises(ValueError, match="fitted to 9 landmarks in 2-D"):
        Procrustes().fit(family(0, 2)).transform(family(0, 3))


def test_a_masked_landmark_is_a_missing_one():
    shapes = datasets.make_tadpoles(8).shapes
    mask = np.zeros(shapes.shape, dtype=bool)
    mask[2, 5] = True
    masked, expected = (
        np.ma.array(np.where(mask, 1e6, shapes), mask=mask),
        np.where(mask, np.nan, shapes),
    )
    for given_as in masked, list(masked):
        np.testing.assert_array_equal(align(given_as), align(expected))


def test_it_leads_a_pipeline_that_gives_tables():
    shapes = datasets.make_tadpoles(8).shapes
    pipeline = make_pipeline(Procrustes(), LinearPDM(2, align=False)).set_output(transform="pandas")
    assert pipeline.fit_transform(shapes).shape == (8, 2)
