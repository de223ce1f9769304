"""Automatic quality control of sensor readings: its settings and pages. `store.quality_control` runs it."""
