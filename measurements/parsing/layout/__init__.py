"""Workbooks to tables: header detection, transposed blocks and per-station splits."""
