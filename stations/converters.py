from django.urls.converters import StringConverter


class StationCodeConverter(StringConverter):
    """Any text: codes hold dots, slashes and spaces."""

    regex = r"[^\x00]+"
