"""Bytes to workbooks: archives, delimited text and spreadsheets."""
