"""Models of one station that regress the target on delayed values: NAR, NARX and their kin."""
