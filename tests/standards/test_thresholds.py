from measurements.thresholds import get_default_thresholds
from standards.models import Assignment, Criterion, Scope, Standard
from stations.models import Basin, Station
from tests.support.measurements import make_measurement, store_measurements

COLDWATER = "us-epa-1986-coldwater"


def test_cached_threshold_of_a_station_follows_each_of_its_inputs(db, django_assert_max_num_queries):
    basin = Basin.objects.create(name="Upper")
    station = Station.objects.create(code="S1", basin=basin)
    stations, coldwater = Station.objects.filter(pk=station.pk), Standard.objects.get(code=COLDWATER)

    def get_threshold():
        thresholds = get_default_thresholds("DO", [station.pk])
        with django_assert_max_num_queries(5):
            assert get_default_thresholds("DO", [station.pk]) == thresholds
        assert get_default_thresholds("DO") == thresholds  # all stations, which is never cached
        return thresholds[station.pk]

    Assignment.objects.create(standard=Standard.objects.get(code="tr-2021"), scope=Scope.DEFAULT)
    assert get_threshold() == 6
    Assignment.objects.create(standard=coldwater, scope=Scope.BASIN, basin=basin)
    Criterion.objects.filter(standard=coldwater, statistic="minimum").update(first="4.5")
    assert get_threshold() == 4.5
    Criterion.objects.filter(standard=coldwater, statistic="minimum").update(first="4.8")
    assert get_threshold() == 4.8
    Standard.objects.filter(code=COLDWATER).update(oxygen_threshold=7)
    assert get_threshold() == 7
    stations.update(basin=None)
    assert get_threshold() == 6
    stations.update(standard="us-epa-1986-warmwater")
    assert get_threshold() == 3
    store_measurements([make_measurement("2020-01-01", 30, parameter="Sal")])
    assert get_threshold() == 4  # no fresh-water standard applies
    stations.update(water_body_type="river")
    assert get_threshold() == 3
