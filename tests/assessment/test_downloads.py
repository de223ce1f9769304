import io
import zipfile

import pandas as pd
import pytest

from forecasting.models import Forecast
from stations.models import Station
from tests.support.measurements import make_seasonal_measurements, run_jobs, store_measurements


def download_file(client, address):
    return io.BytesIO(b"".join(client.get(address).streaming_content))


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")  # within pandas
def test_workbook_contains_all_sheets_and_no_formula(river, viewer):
    file = download_file(viewer, "/workbook.xlsx")
    sheets = pd.read_excel(file, sheet_name=None, engine="calamine")
    assert [len(sheets[name]) for name in ("Measurements", "Classes", "Forecasts")] == [360, 30, 36]
    assert "=1+1" in set(sheets["Stations"]["name"])
    with zipfile.ZipFile(file) as parts:
        assert not any(b"<f>" in parts.read(name) for name in parts.namelist())


def test_csv_download_with_formula_name_escapes_it(river, viewer):
    stations = pd.read_csv(download_file(viewer, "/stations.csv"))
    assert list(stations["name"]) == ["Şeker Fabrikası", "'=1+1", "Araplı Deresi"]
    for table in ("classes", "trends"):
        assert set(pd.read_csv(download_file(viewer, f"/{table}.csv"))["station"]) == {"UP", "SAG", "LOW"}


def test_efi_ensemble_matches_forecast_quantiles(river, viewer):
    rows = pd.read_csv(download_file(viewer, "/forecasts-efi.csv?station=UP"))
    forecast = Forecast.objects.get(station__code="UP")
    assert rows[["family", "variable", "duration"]].drop_duplicates().values.tolist() == [
        ["ensemble", "oxygen", "P1M"]
    ]
    quartiles = rows.groupby("datetime")["prediction"].quantile([0.25, 0.5, 0.75]).unstack().to_numpy()
    assert quartiles == pytest.approx(forecast.quantiles[:, 2:5], abs=0.05)


def test_efi_file_with_several_origins_has_one_reference_datetime(viewer):
    store_measurements(
        make_seasonal_measurements("A", months=120)
        + make_seasonal_measurements("B", months=117)
        + make_seasonal_measurements("CLOSED", months=60)
    )
    run_jobs()
    rows = pd.read_csv(download_file(viewer, "/forecasts-efi.csv"))
    assert set(rows["reference_datetime"]) == {"2019-12-01 00:00:00"}
    assert rows.groupby("site_id")["datetime"].nunique().to_dict() == {"A": 12, "B": 9}
    assert rows["datetime"].min() == "2020-01-01 00:00:00"


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")  # within pandas
def test_downloads_include_forecasts_of_daily_minimum(river, viewer):
    minimum = Forecast.objects.get(station__code="UP")
    minimum.pk, minimum.statistic = None, "minimum"
    minimum.save()
    Station.objects.filter(code="UP").update(code='=U,"P%s')
    rows = pd.read_csv(download_file(viewer, "/forecasts-efi.csv"))
    counts = rows[rows["site_id"] == "'=U,\"P%s"].groupby("variable").size()
    assert counts.to_dict() == {"oxygen": 12 * 50, "oxygen_minimum": 12 * 50}
    sheet = pd.read_excel(download_file(viewer, "/workbook.xlsx"), "Forecasts", engine="calamine")
    assert sheet["forecast_statistic"].value_counts()["Daily minimum"] == 12


@pytest.mark.filterwarnings("ignore:The default load_merged_cells")  # within pandas
def test_workbook_in_turkish_has_no_english_heading(river, viewer):
    english = pd.read_excel(download_file(viewer, "/workbook.xlsx"), sheet_name=None, engine="calamine")
    viewer.defaults["HTTP_ACCEPT_LANGUAGE"] = "tr"
    turkish = pd.read_excel(download_file(viewer, "/workbook.xlsx"), sheet_name=None, engine="calamine")
    english_headings, turkish_headings = (
        {heading for sheet in list(book.values())[:5] for heading in sheet} for book in (english, turkish)
    )
    assert english_headings & turkish_headings == {"DO (mg/L)"}
    assert set(turkish["Sınıflar"]["Grup"]) == {"Oksijen"}
