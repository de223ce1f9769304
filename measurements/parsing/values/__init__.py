"""Column mappings to observations: timestamps, codes, depths and unit conversion."""
