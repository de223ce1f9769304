"""What the codes in qualifier, medium, fraction and similar columns mean, whoever publishes the file.

Each lookup returns None for a code that it does not know. Such a code is put to the user.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

from core.common.text import fold_text
from measurements.parsing.reference.chemistry import is_basis
from measurements.parsing.reference.row_labels import is_control
from measurements.parsing.roles import ColumnRole
from measurements.parsing.text import normalize_label, split_entries
from measurements.parsing.values.censoring import Censoring, parse_censoring


@dataclass(frozen=True)
class CodeMeaning:
    """The effect of a code on the result beside it."""

    mark: Censoring = Censoring.NONE
    is_flagged: bool = False
    exclusion: str = ""  # the kind of problem for which the result is left out
    layer: str = ""  # "surface", "bottom" or "intermediate"; it applies where there is no depth
    modifier: str = ""  # a word that is added to the parameter's name, such as "dissolved" or "maximum"
    basis: str = ""
    parameter: str = ""  # a label that replaces the parameter's name


type CodeLookup = Callable[[str], CodeMeaning | None]

CLEAN, FLAGGED = CodeMeaning(), CodeMeaning(is_flagged=True)
BELOW, ABOVE, TRACE = CodeMeaning(Censoring.BELOW), CodeMeaning(Censoring.ABOVE), CodeMeaning(Censoring.TRACE)
CONTROL, OTHER_MEDIUM = CodeMeaning(exclusion="control"), CodeMeaning(exclusion="not_water")
OTHER_STATISTIC = CodeMeaning(exclusion="statistic")
DISSOLVED, SUSPENDED = CodeMeaning(modifier="dissolved"), CodeMeaning(modifier="suspended")
MAXIMUM, MINIMUM = CodeMeaning(modifier="maximum"), CodeMeaning(modifier="minimum")
SURFACE, BOTTOM = CodeMeaning(layer="surface"), CodeMeaning(layer="bottom")
INTERMEDIATE = CodeMeaning(layer="intermediate")
AIR = CodeMeaning(exclusion="not_water", modifier="air")
SEDIMENT = CodeMeaning(exclusion="not_water", modifier="sediment")
BIOTA = CodeMeaning(exclusion="not_water", modifier="biota")


def make_lookup(table: Mapping[CodeMeaning, str], patterns: Mapping[CodeMeaning, str] = {}) -> CodeLookup:
    """Build a lookup from bar-separated codes and, for other codes, regular expressions tried in order.

    Patterns are searched for in lower-case text without accents.
    """

    @cache  # at first use, since most files need few of the lookups
    def index_codes() -> dict[str, CodeMeaning]:
        return {
            _normalize_code(code): meaning
            for meaning, codes in table.items()
            for code in split_entries(codes)
        }

    def find_meaning(code: str) -> CodeMeaning | None:
        if meaning := index_codes().get(_normalize_code(code)):
            return meaning
        text = fold_text(code[:200]).replace("_", " ")
        return next((meaning for meaning, pattern in patterns.items() if re.search(pattern, text)), None)

    return find_meaning


def _normalize_code(code: str) -> str:
    """Ignore case and punctuation, except in numbers and signs. "3", "3.0" and "003" are equal."""
    if re.fullmatch(r"-?\d{1,9}(?:\.0)?", code):
        return str(int(code.removesuffix(".0")))
    return normalize_label(code) if re.search(r"[^\W\d_]", code) else code


is_placeholder = make_lookup(
    {CLEAN: "- | -- | --- | . | NA | N/A | NaN | null | none | not applicable | yok"}
)

_find_quality = make_lookup(
    {
        CLEAN: """
            = | 0 | ~ | a | p | j | e | d | ok | good | very good | excellent | fair | acceptable | valid
            pass | passed | accepted | approved | final | validated | verified | checked | reviewed
            published | historical | provisional | preliminary | unchecked | unvalidated | not evaluated
            unverified | in review | working | raw | revised | corrected | estimated | estimate | est
            calculated | actual | measured | detected | detect | normal | complete | active | diluted
            dilution | no flag | nc | not censored | good data | iyi | uygun | geçerli | onaylı
            onaylandı | tahmini | bueno | buena | bom | boa | válido | validado | aprobado | aprovado
            provisorio | estimado | bon | bonne | correct | correcte | validé | provisoire | gut | gültig
            geprüft | ungeprüft | plausibel | geschätzt""",
        FLAGGED: """
            r | rej | bad | bad data | poor | fail | failed | error | erroneous | missing | unusable
            do not use | not valid | void | outlier | equip | kötü | hatalı | malo | mala | ruim
            mauvais | mauvaise | schlecht""",
        CONTROL: "dup | duplicate | field duplicate | lab duplicate | blank | field blank | lab blank",
    },
    {
        FLAGGED: r"^(?!.*\b(?:not|no|non|nicht)\b).*(?:reject|suspect|suspicious|invalid|questionable"
        r"|doubtful|unreliable|contaminat|foul(?:ed|ing)|malfunction|reddedil|supheli|gecersiz|rechazad"
        r"|sospechos|dudos|rejeitad|suspeit|rejete|douteu|incorrect|incertain|ungultig|unplausibel"
        r"|verworfen|fehlerhaft)"
    },
)


def _find_qualifier(code: str) -> CodeMeaning | None:
    is_single = not re.search("[;,:]", code)  # the parts of a list are looked up one by one
    if is_single and (mark := parse_censoring(code)):
        return CodeMeaning(mark)
    return _find_quality(code) if is_single else None


_find_medium = make_lookup(
    {
        CLEAN: "sw | su | agua | eau | wasser | w | water | aqueous | liquid | aq",
        OTHER_MEDIUM: "gw | ww",
    },
    {
        OTHER_MEDIUM: r"ground ?water|pore ?water|interstitial|effluent|influent|sewage|waste|leachate"
        r"|\brain|precipitation|fall material|deposition|snow|drinking|potable|finished|tap water"
        r"|\bwell\b|borehole|storm ?water|runoff|discharge|mine ?water|process|elutriate|yer ?alti|atik ?su"
        r"|icme suyu|subterr|residua|efluente|souterrain|eaux? usee|grundwasser|abwasser|trinkwasser"
        r"|sickerwasser",
        SEDIMENT: r"sedim|\bsoil|sludge|\bsolids?\b|bottom material|toprak|suelo|\bsolo?\b|boden|schwebstoff",
        BIOTA: r"tissue|biota|biological|\bfish|mussel|habitat|poisson",
        AIR: r"^(?:ambient |outdoor )?(?:air|aire|hava|luft)$",
        CLEAN: r"surface ?water|fresh ?water|sample ?water|river|stream|creek|lake|pond|reservoir|canal"
        r"|estuar|sea ?water|salt ?water|marine|ocean|brackish|yuzey|yerustu|akarsu|nehir|\bgol\b|deniz"
        r"|superfici|eau de surface|oberflachen|fliessgewasser",
    },
)
_find_routine_type = make_lookup(
    {
        CLEAN: """
            n | reg | fs | env | original | primary | target | unknown | not determined | rep | result
            storm | storm event | event | baseflow | daily | weekly | monthly | quarterly | survey"""
    },
    {
        CLEAN: r"routine|regular|normal|grab|composite|integrated|^field(?: msr| meas| obs|$)|^sample\b"
        r"|discrete|spot|replicate|split|environmental|ambient|in.?situ|profile|continuous|logger|sonde"
        r"|^lab$|rutin|anlik|kompozit|puntual|simple|compuesta|composta|ponctuel|stichprobe|mischprobe"
    },
)


def _find_sample_type(code: str) -> CodeMeaning | None:
    """Files put the medium and the type of sample under either header."""
    if is_control(code):
        return CONTROL
    return _find_medium(code) or _find_routine_type(code) or (_find_layer(code) if len(code) > 2 else None)


_OTHER_FRACTIONS = "non-volatile | semivolatile | volatile | fixed | inorganic | organic | settleable"
_find_fraction = make_lookup(
    {
        CLEAN: "t | tot | n | no | false | whole | whole water | raw | toplam | gesamt | eau brute",
        DISSOLVED: "d | dis | diss | soluble | y | yes | true",
    }
    | {CodeMeaning(modifier=word): word for word in split_entries(_OTHER_FRACTIONS)},
    {
        SEDIMENT: "sedim",
        SUSPENDED: r"non.?filte?rable|suspen|particul|askida",
        CLEAN: r"unfilt|non filtre|^(?:total|totale|(?:total |pot\.? )?recov\w+)$",
        DISSOLVED: r"dissol|filter|filtr|cozunmus|disuelt|dissous|gelost",
    },
)
_find_statistic = make_lookup(
    {
        CLEAN: """
            mean | average | avg | daily mean | daily average | hourly mean | median | daily median | actual
            instantaneous | instant | point | sample | single | mpn | ortalama | promedio | media | moyenne
            mittelwert | einzelwert""",
        MAXIMUM: "maximum | max | daily maximum | daily max | maksimum | máximo",
        MINIMUM: "minimum | min | daily minimum | daily min | mínimo",
    },
    {
        OTHER_STATISTIC: r"^(?:sum|total|range|delta|mode|count|variance|sd|std|cv)$|percentile|deviation"
        r"|standard error|geometric|weekly|monthly|annual|\d+ ?-?day"
    },
)
_find_layer = make_lookup(
    {
        SURFACE: """
            s | surf | surface | near surface | subsurface | top | upper | epilimnion | yüzey | superficie
            oberfläche | integrated | composite""",
        BOTTOM: """
            b | bot | bottom | near bottom | deep | hypolimnion | dip | fondo | fundo | fond | grund
            sohle""",
        INTERMEDIATE: """
            m | mid | middle | mid-depth | midwater | metalimnion | thermocline | orta | medio | meio""",
    }
)
_YES, _NO = (
    "y | yes | true | t | 1 | evet | sí | sim | oui | ja",
    "n | no | false | f | 0 | hayır | não | non | nein",
)
_find_censored = make_lookup({BELOW: f"{_YES} | left", ABOVE: "right", CLEAN: _NO})
_find_valid = make_lookup({CLEAN: _YES, FLAGGED: _NO})
_find_rejected = make_lookup({FLAGGED: _YES, CLEAN: _NO})
_find_detected = make_lookup({CLEAN: _YES, BELOW: _NO})


def _find_basis(code: str) -> CodeMeaning | None:
    formula = re.sub(r"(?i)^(?:as|of) ", "", code)
    return CodeMeaning(basis=formula) if is_basis(formula) else None


LOOKUPS: Mapping[ColumnRole, CodeLookup] = {
    ColumnRole.QUALIFIER: _find_qualifier,
    ColumnRole.REMARK: _find_qualifier,
    ColumnRole.STATUS: _find_qualifier,
    ColumnRole.CENSORED: lambda code: _find_censored(code) or _find_qualifier(code),
    ColumnRole.DETECTED: lambda code: _find_detected(code) or _find_qualifier(code),
    ColumnRole.VALID: lambda code: _find_valid(code) or _find_qualifier(code),
    ColumnRole.REJECTED: lambda code: _find_rejected(code) or _find_qualifier(code),
    ColumnRole.SAMPLE_TYPE: _find_sample_type,
    ColumnRole.MEDIUM: _find_sample_type,
    ColumnRole.FRACTION: _find_fraction,
    ColumnRole.STATISTIC: _find_statistic,
    ColumnRole.BASIS: _find_basis,
    ColumnRole.LAYER: _find_layer,
    ColumnRole.PARAMETER_CODE: lambda _code: CLEAN,  # the parameter's name stands
}
