"""The forecasting models. `registry` lists them by name."""
