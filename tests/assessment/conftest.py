from datetime import date

import pytest

from stations.models import Basin, Station
from tests.support.measurements import make_seasonal_measurements, run_jobs, store_measurements


@pytest.fixture
def river(db):
    """Ordered stations with forecasts: high oxygen, low oxygen, and a name that looks like a formula."""
    basin = Basin.objects.create(name="Akarçay")
    stations = {"UP": ("Araplı Deresi", 10), "SAG": ("Şeker Fabrikası", 3), "LOW": ("=1+1", 7.2)}
    values = []
    for order, (code, (name, level)) in enumerate(stations.items(), 1):
        position = {"latitude": 38.7, "longitude": 30 + order / 10}
        Station.objects.create(code=code, name=name, basin=basin, order=order, **position)
        values += make_seasonal_measurements(
            code, level=level, seed=order, start=f"{date.today().year - 10}-01-01"
        )
    store_measurements(values)
    run_jobs()
