"""Serializers, parsers, renderers and views that all API routes share."""
