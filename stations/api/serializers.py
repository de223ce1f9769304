from rest_framework import serializers

from stations.models import Station


class StationSerializer(serializers.ModelSerializer):
    basin = serializers.CharField(source="basin.name", allow_null=True, read_only=True)

    class Meta:
        model = Station
        exclude = ["id"]
