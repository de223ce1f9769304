"""Backtests, metrics, the assessment of skill, diagnostics, and studies that compare models."""
