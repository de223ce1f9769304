"""The access that a route must grant. Each sibling module lists the routes of one area."""

from dataclasses import dataclass

# In rising order. READER is nobody signed in while public reading is on, and ANYONE while it is off.
RANKS = ANYONE, READER, VIEWER, ANALYST, ADMIN = range(5)


@dataclass
class Route:
    read: int  # the minimum rank for GET
    write: int | None = None  # the minimum rank for POST, PATCH or DELETE, if supported
    keys: str = ""  # its arguments: names from `factories.create_sample_objects`, or else themselves
    query: str = ""  # with the same names in braces
