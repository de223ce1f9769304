"""The words and signs that put a result below or above a limit."""

import re
from enum import IntEnum

from measurements.parsing.text import make_key_set, normalize_label


class Censoring(IntEnum):
    """Where several apply, the highest counts."""

    NONE = 0
    TRACE = 1  # detected, but under the limit: a number given with it stands
    ABOVE = 2
    BELOW = 3


_WORDS = {
    Censoring.BELOW: """
        nd | u | uj | bdl | bql | blq | bld | brl | lt | lod | loq | mdl | dl | ld | lq | lc | ldm | lqm | ala
        te | not detected | non detect | nondetect | undetected | not present | below detection
        below detection limit | below reporting limit | below method detection limit
        not detected at reporting limit | less than | not detected at detection limit
        below detection/quantification limit | below quantification limit | below quantitation limit
        saptanamadı | tespit edilemedi | tespit edilmedi | bulunamadı | tla | tayin limiti altında
        no detectado | no detectable | no se detecta | não detectado | não detectável | menor que
        no cuantificable | não quantificável | lcm | lmc | mrl | pql | rl | non détecté | non quantifié
        n.n. | nicht nachweisbar | nwg""",
    Censoring.ABOVE: """
        gt | aql | tntc | too numerous to count | present above quantification limit | above operating range
        above detection/quantification limit | greater than | above reporting limit | mayor que | maior que
        above quantitation limit | above quantification limit | above detection limit | over range
        incomptable""",
    Censoring.TRACE: """
        present below quantification limit | detected not quantified | between inst detect and quant limit
        dnq | pnq | trace | traces | eser | trazas | traços | spuren""",
}
_MARKS = {key: mark for mark, words in _WORDS.items() for key in make_key_set(words)}
_SIGN = re.compile(r"(?:^|[;,:] ?)(?:([<≤])(?!.*>)|[>≥])")  # but not "<None>"
_MAX_LENGTH = 80


def parse_censoring(text: str) -> Censoring:
    if sign := _SIGN.search(text[:_MAX_LENGTH]):
        return Censoring.BELOW if sign[1] else Censoring.ABOVE
    parts = [text, *re.split("[;,:]", text)] if len(text) < _MAX_LENGTH else []
    return max((_MARKS.get(normalize_label(part), Censoring.NONE) for part in parts), default=Censoring.NONE)
