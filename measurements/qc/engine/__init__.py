"""Automatic quality control of sensor readings, with QARTOD's test names. Independent of Django."""
