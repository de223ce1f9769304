import pytest

from forecasting.engine import Refused
from forecasting.engine.models.lagged.delays import format_delays, parse_delays


@pytest.mark.parametrize(
    ("text", "delays"),
    [
        ("1:4", (1, 2, 3, 4)),
        ("2:4:20", (2, 6, 10, 14, 18)),
        (" [1 : 3, 12] ", (1, 2, 3, 12)),
        ("4 1 4", (1, 4)),
        ("", ()),
    ],
)
def test_delay_notation_round_trips(text, delays):
    assert parse_delays(text) == delays
    assert parse_delays(format_delays(delays)) == delays


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("4:1", "bad-delays"),
        ("1:0:4", "bad-delays"),
        ("-1", "bad-delays"),
        ("1.5", "bad-delays"),
        ("1:2:3:4", "bad-delays"),
        ("1:999999999", "delay-too-long"),
        ("1:121", "too-many-delays"),
    ],
)
def test_delay_notation_when_invalid_is_refused_with_its_cause(text, code):
    with pytest.raises(Refused) as refusal:
        parse_delays(text)
    assert refusal.value.note.code == code
