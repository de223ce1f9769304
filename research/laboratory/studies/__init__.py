"""Analyses across model families: the ranking, lag selection and the reservoir study."""
