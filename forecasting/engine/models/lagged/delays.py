"""The thesis's notation for delays: `1:4` is 1, 2, 3, 4 and `2:4:20` is 2, 6, 10, 14, 18."""

import re
from collections.abc import Sequence

from forecasting.engine.base import Refused

MAX_DELAYS = 120
LONGEST_DELAY = 1200

_RANGE = re.compile(r"(\d{1,9})(?::(?:(\d{1,9}):)?(\d{1,9}))?")


def parse_delays(text: str) -> tuple[int, ...]:
    """Ranges and single delays may be listed, as in `1:3, 12`. An empty text has none."""
    delays: set[int] = set()
    for part in re.sub(r"\s*:\s*", ":", text.strip("[] ")).replace(",", " ").split():
        if not (match := _RANGE.fullmatch(part)):
            raise Refused("bad-delays", delays=text)
        first, step, last = int(match[1]), int(match[2] or 1), int(match[3] or match[1])
        if not step or last < first:
            raise Refused("bad-delays", delays=text)
        if last > LONGEST_DELAY:
            raise Refused("delay-too-long", delays=text, most=LONGEST_DELAY)
        delays.update(range(first, last + 1, step))
    if len(delays) > MAX_DELAYS:
        raise Refused("too-many-delays", delays=text, most=MAX_DELAYS)
    return tuple(sorted(delays))


def format_delays(delays: Sequence[int]) -> str:
    """Ascending `delays` in the notation of `parse_delays`, as a range where they are evenly spaced."""
    if len(delays) > 1:
        first, step, last = delays[0], delays[1] - delays[0], delays[-1]
        if tuple(delays) == tuple(range(first, last + 1, step)):
            return f"{first}:{last}" if step == 1 else f"{first}:{step}:{last}"
    return ",".join(map(str, delays))
