import numpy as np
import pytest
from scipy.spatial import ConvexHull

from forecasting.engine import Refused
from research.fieldwork.engine.contours import build_bands, build_hull_mesh, choose_levels
from research.fieldwork.engine.surfaces import fit_surfaces


def make_lake(count=24, corner=(31.1, 38.6)):
    """Return positions, the values of a paraboloid at them, and those values with noise."""
    rng = np.random.default_rng(0)
    unit = rng.random((count, 2))
    truth = 5 + 8 * ((unit - [0.4, 0.6]) ** 2).sum(axis=1)
    return corner + 0.1 * unit, truth, truth + rng.normal(0, 0.05, count)


@pytest.mark.parametrize("algorithm", ["bayes", "quickprop"])
def test_fit_surfaces_on_paraboloid_predicts_held_out_sites(algorithm):
    positions, truth, values = make_lake()
    result = fit_surfaces(positions, values, algorithm=algorithm)
    assert result.fits["polynomial"].size == 2
    for surface in result.fits.values():
        assert surface.beats_mean
        assert np.std(surface.leave_one_out[result.site_indices] - truth) < 0.3 * truth.std()
        assert surface.predict(positions) == pytest.approx(truth, abs=0.5)


def test_leave_one_out_ignores_all_values_at_the_held_out_site():
    positions, _, values = make_lake(12)
    positions, values = np.vstack([positions, positions[:1]]), np.append(values, values[0])
    before = fit_surfaces(positions, values)
    values[[0, -1]] += 50
    after, site_index = fit_surfaces(positions, values), before.site_indices[0]
    for method, surface in before.fits.items():
        assert after.fits[method].leave_one_out[site_index] == pytest.approx(
            surface.leave_one_out[site_index]
        )


def test_fit_surfaces_with_bounds_clips_predictions():
    positions, truth, _ = make_lake(12)
    values = np.maximum(truth - 6, 0)
    for bounds, is_negative in (((-np.inf, np.inf), True), ((0, 30), False)):
        surface = fit_surfaces(positions, values, bounds=bounds).fits["polynomial"]
        assert (surface.leave_one_out.min() < 0, surface.predict(positions).min() < 0) == (
            is_negative,
            is_negative,
        )


def test_fit_surfaces_on_noise_does_not_beat_the_mean():
    values = np.random.default_rng(1).normal(size=24)
    result = fit_surfaces(make_lake()[0], values)
    assert result.mean_rmse == pytest.approx(values.std() * 24 / 23)
    assert not any(surface.beats_mean for surface in result.fits.values())


def test_fit_surfaces_across_antimeridian_is_continuous():
    positions, _, values = make_lake(corner=(179.95, -16.8))
    positions[:, 0] = (positions[:, 0] + 180) % 360 - 180
    assert fit_surfaces(positions, values).fits["polynomial"].rmse < 0.1
    assert np.ptp(build_hull_mesh(positions)[..., 0]) < 0.1


@pytest.mark.parametrize(
    ("positions", "values", "reason"),
    [
        (np.tile(make_lake(5)[0], (2, 1)), np.arange(10.0), "too-few-places"),
        (*make_lake(401)[:2], "too-many-places"),
        (np.outer(np.arange(8), [0.1, 0.2]), np.arange(8.0), "places-in-line"),
        (make_lake(8)[0], np.full(8, 0.1), "values-all-equal"),
    ],
)
def test_fit_surfaces_with_unsuitable_sites_is_refused(positions, values, reason):
    with pytest.raises(Refused, match=reason):
        fit_surfaces(positions, values)


@pytest.mark.parametrize("sites", [make_lake()[0], np.argwhere(np.ones((3, 3))) * 0.1])
def test_build_bands_covers_exactly_the_convex_hull(sites):
    mesh, hull = build_hull_mesh(sites), ConvexHull(sites)
    values = np.maximum(mesh.sum(axis=2) - mesh.sum(axis=2).mean(), 0)
    features = build_bands(mesh, values, choose_levels(0, values.max()))["features"]
    rings = [
        np.array(ring) for feature in features for part in feature["geometry"]["coordinates"] for ring in part
    ]
    area = sum((r[:-1, 0] * r[1:, 1] - r[1:, 0] * r[:-1, 1]).sum() / 2 for r in rings)
    assert area == pytest.approx(hull.volume, rel=1e-4)
    assert (np.vstack(rings) @ hull.equations[:, :2].T + hull.equations[:, 2]).max() < 1e-6


def test_choose_levels_spans_range_with_round_numbers():
    assert choose_levels(36.79, 37.77) == [36.6, 36.8, 37.0, 37.2, 37.4, 37.6, 37.8]
    assert choose_levels(-120, 2300) == [-500, 0, 500, 1000, 1500, 2000, 2500]
