"""Forecasts of a model's inputs, such as air temperature or a planned release, stored by issue."""
