"""From parse results to stored batches, for the commands, the pages and the API."""
