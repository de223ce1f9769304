"""Surfaces and tours: arrays in and arrays out, with no Django."""
