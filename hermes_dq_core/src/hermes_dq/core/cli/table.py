"""Tables that fit the terminal and line up in any script."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from hermes_dq.core.cli.terminal import one_line, shorten, width

_GAP = "  "
_MEASURED_ROWS = 200
_NARROWEST = 8
_WIDEST = 120


@dataclass(frozen=True, slots=True)
class Column:
    title: str
    shrinks: bool = False
    """Whether its cells are cut short to make the table fit."""
    optional: bool = False
    """Whether it is left out when it is empty, or when cutting others is not enough."""
    right: bool = False


def table_lines(
    columns: Sequence[Column], rows: Iterable[Sequence[object]], limit: int | None
) -> Iterator[str]:
    """The heading, then a line for each row, none wider than `limit`.

    Only the first rows are measured, so that any number of them can be streamed.
    """
    cells = ([one_line("" if cell is None else str(cell)) for cell in row] for row in rows)
    head = [[column.title for column in columns], *islice(cells, _MEASURED_ROWS)]
    sizes = _fit(columns, head, limit, is_whole=len(head) <= _MEASURED_ROWS)
    for row in chain(head, cells):
        line = _GAP.join(_pad(row[at], size, columns[at]) for at, size in sizes.items()).rstrip()
        yield line if limit is None else shorten(line, limit)


def _fit(
    columns: Sequence[Column], head: list[list[str]], limit: int | None, *, is_whole: bool
) -> dict[int, int]:
    """The width of each column that is shown, by its position."""
    sizes = {
        at: min(_WIDEST, max(width(row[at]) for row in head))
        for at, column in enumerate(columns)
        if not (column.optional and is_whole) or any(row[at] for row in head[1:])
    }
    if limit is None:
        return sizes

    def excess(widths: dict[int, int]) -> int:
        return sum(widths.values()) + len(_GAP) * (len(widths) - 1) - limit

    least = {
        at: min(size, _NARROWEST) if columns[at].shrinks else size for at, size in sizes.items()
    }
    for at in reversed([at for at in sizes if columns[at].optional]):
        if excess(least) > 0:
            del sizes[at], least[at]
    while excess(sizes) > 0 and (roomy := [at for at in sizes if sizes[at] > least[at]]):
        sizes[max(roomy, key=sizes.__getitem__)] -= 1
    return sizes


def _pad(cell: str, size: int, column: Column) -> str:
    if column.shrinks:
        cell = shorten(cell, size)
    room = " " * (size - width(cell))
    return room + cell if column.right else cell + room
