import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_dq.core.cli.table import Column, table_lines
from hermes_dq.core.cli.terminal import printable, shorten, width

FAMILY = "👨\u200d👩\u200d👧"
OVERRIDES = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
COLUMNS = [Column("CODE"), Column("TEXT", shrinks=True), Column("TAG", optional=True), Column("N")]

seeded = settings(max_examples=100, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("tea", 3),
        ("чай", 3),
        ("お茶", 4),
        ("🍵", 2),
        ("e\u0301", 1),
        ("❤\ufe0f", 2),
        ("👍🏽", 2),
        ("🇯🇵🇫🇷", 4),
        ("1\ufe0f\u20e3", 2),
        (FAMILY, 2),
    ],
)
def test_width(text, columns):
    assert width(text) == columns


def test_shortening_never_splits_a_glyph():
    assert shorten(FAMILY * 3, 6) == FAMILY * 3
    assert shorten(FAMILY * 3, 5) == FAMILY * 2 + "…"
    assert shorten(FAMILY * 3, 4) == FAMILY + "…"


def test_no_control_or_override_is_printable():
    shown = printable("".join(map(chr, range(0x10000))))
    assert {c for c in shown if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp")} == set("\t\n")
    assert not OVERRIDES & set(map(unicodedata.bidirectional, shown))
    assert printable("a\x1b[2J\r\nשלום") == "a\\x1b[2J\nשלום"


def test_columns_line_up_in_any_script():
    rows = [(1, "お茶", None, "a"), (22, f"{FAMILY}!", "", "b"), (3, "two\nlines", None, "c")]
    assert list(table_lines(COLUMNS, rows, None)) == [
        "CODE  TEXT       N",
        "1     お茶       a",
        f"22    {FAMILY}!        b",
        "3     two lines  c",
    ]


def test_text_is_cut_before_a_column_is_dropped():
    rows = [(1, "a long question indeed", "deploy", "x")]
    assert list(table_lines(COLUMNS, rows, 27))[1] == "1     a long qu…  deploy  x"
    assert list(table_lines(COLUMNS, rows, 20))[1] == "1     a long que…  x"


@seeded
@given(st.lists(st.tuples(*[st.text()] * 4), max_size=3), st.integers(1, 100))
def test_any_table_fits(rows, limit):
    lines = list(table_lines(COLUMNS, rows, limit))
    assert len(lines) == len(rows) + 1
    assert all(width(line) <= limit and "\n" not in line for line in lines)
