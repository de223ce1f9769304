"""One module for each kind of source. A connector turns what is new into files that the importer reads."""
