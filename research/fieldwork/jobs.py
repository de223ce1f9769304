"""Each handler stores its result in a table, and copies it to `Job.result`, which the API serves."""

from datetime import date

import numpy as np
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from core.jobs.registry import register_job
from core.jobs.runner import JobContext
from forecasting.jobs import make_progress_callback
from forecasting.messages import translate_engine_errors
from forecasting.selectors import get_bounds
from measurements.selectors import find_parameter
from research.fieldwork.engine.contours import BandCollection, build_bands, build_hull_mesh, choose_levels
from research.fieldwork.engine.projection import project_to_principal_plane
from research.fieldwork.engine.surfaces import InterpolationResult, fit_surfaces
from research.fieldwork.engine.tours import plan_tour
from research.fieldwork.messages import FIELDWORK_MESSAGES
from research.fieldwork.models import (
    Location,
    Round,
    StationMean,
    Stop,
    StoredFit,
    Surface,
    SurfaceScope,
    ValidatedStationMean,
)
from research.fieldwork.selectors import get_positions
from stations.geometry import compute_great_circle_km


@register_job("fieldwork.round")
def compute_round(context: JobContext, stops: list[Location], method: str, polish: bool) -> None:
    positions, stage = get_positions(stops), _("Looking for a short tour")
    distances = compute_great_circle_km(positions[:, None], positions)
    with translate_engine_errors(FIELDWORK_MESSAGES):
        tour = plan_tour(
            project_to_principal_plane(positions),
            distances,
            method,
            polish,
            progress=lambda event: context.report(stage, event.fraction),
        )
    leg_lengths = distances[tour.order, np.roll(tour.order, -1)].round(3).tolist()
    ordered_locations = [stops[int(index)] for index in tour.order]
    ordered_stops: list[Stop] = [
        {**stop, "straight_km_to_next": km} for stop, km in zip(ordered_locations, leg_lengths, strict=True)
    ]
    with context.complete_job() as result:
        sampling_round = Round.objects.create(
            pk=context.job.pk,
            finished_at=timezone.now(),
            method=method,
            network=tour.network,
            polished=polish,
            straight_km=tour.length,
            unpolished_straight_km=tour.network_lengths,
            stops=ordered_stops,
        )
        result.update(
            stops=sampling_round.named_stops,
            straight_km=tour.length,
            network=tour.network,
            polished=polish,
            unpolished_straight_km=tour.network_lengths,
            page=sampling_round.get_absolute_url(),
            gpx=reverse("api:round-gpx", args=[sampling_round.pk]),
        )


@register_job("fieldwork.surface")
def compute_surface(
    context: JobContext, about: SurfaceScope, points: list[StationMean], hidden: int | None, algorithm: str
) -> None:
    values = np.array([point["value"] for point in points])
    bounds = get_bounds(find_parameter(about["parameter"]), values.min())
    with translate_engine_errors(FIELDWORK_MESSAGES):
        interpolation = fit_surfaces(
            get_positions(points), values, hidden, algorithm, make_progress_callback(context), bounds
        )
    levels, bands = _build_contours(interpolation)
    fits = interpolation.fits.items()
    stations: list[ValidatedStationMean] = [
        {**point, "left_out": {method: float(fit.leave_one_out[index]) for method, fit in fits}}
        for point, index in zip(points, interpolation.site_indices, strict=True)
    ]
    with context.complete_job() as result:
        surface = Surface.objects.create(
            pk=context.job.pk,
            finished_at=timezone.now(),
            parameter_code=about["parameter"],
            layer=about["layer"],
            first_day=date.fromisoformat(about["first_day"]),
            last_day=date.fromisoformat(about["last_day"]),
            omitted=about["omitted"],
            stations=stations,
            site_count=len(interpolation.sites),
            mean_rmse=interpolation.mean_rmse,
            levels=levels,
            fits=[
                StoredFit(method=method, size=fit.size, rmse=fit.rmse, bands=bands.get(method))
                for method, fit in fits
            ],
        )
        result.update(
            about,
            stations=stations,
            places=surface.site_count,
            mean_rmse=surface.mean_rmse,
            levels=levels,
            surfaces=surface.fits,
            withheld=surface.withheld_reason,
            page=surface.get_absolute_url(),
        )


def _build_contours(interpolation: InterpolationResult) -> tuple[list[float], dict[str, BandCollection]]:
    """Return levels that span the stations and the surfaces, and the bands of each that beats the mean."""
    mesh = build_hull_mesh(interpolation.sites)
    grids = {
        method: fit.predict(mesh.reshape(-1, 2)).reshape(mesh.shape[:2])
        for method, fit in interpolation.fits.items()
        if fit.beats_mean
    }
    plotted_values = np.concatenate([interpolation.values, *grids.values()], axis=None)
    levels = choose_levels(plotted_values.min(), plotted_values.max())
    return levels, {method: build_bands(mesh, grid, levels) for method, grid in grids.items()}
