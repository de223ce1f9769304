"""Tables to column mappings: the role or parameter of each column."""
