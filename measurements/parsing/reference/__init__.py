"""Vocabulary that is independent of any file format."""
