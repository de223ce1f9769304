from django_filters import rest_framework as filters
from rest_framework import generics

from core.common.api.views import ListView
from stations.api.serializers import StationSerializer
from stations.models import Station
from stations.selectors import find_station


class StationFilter(filters.FilterSet):
    basin = filters.CharFilter("basin__name")

    class Meta:
        model = Station
        fields = ["basin", "water_body", "water_body_type"]


class StationList(ListView):
    queryset = Station.objects.select_related("basin")
    serializer_class = StationSerializer
    filterset_class = StationFilter


class StationView(generics.RetrieveAPIView):
    serializer_class = StationSerializer

    def get_object(self) -> Station:
        return find_station(self.kwargs["code"])
