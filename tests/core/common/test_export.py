import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from core.common.export import escape_formula, generate_csv_chunks

CELLS = st.text("a=+-@'\",\t\n1", max_size=4) | st.integers(-9, 9)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=3))
def test_csv_export_escapes_formulas_in_any_cell(rows):
    written = list(csv.reader(io.StringIO("".join(generate_csv_chunks(("a", "b"), rows)))))
    assert written[1:] == [[str(escape_formula(cell)) for cell in row] for row in rows]


def test_csv_export_leaves_negative_numbers_unescaped():
    assert "".join(generate_csv_chunks(("a", "b"), [("-1+1", -1.5)])) == "a,b\n'-1+1,-1.5\n"
