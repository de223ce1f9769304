"""Scheduled pulls of measurements from URLs, directories and web services."""
