"""Tables that line up in a terminal, and can be pasted into the manual as they are."""

from collections.abc import Iterable, Sequence

FIGURE_WIDTH = 7


class Table:
    """Prints its headings at once, and each row as it is measured.

    The first columns hold text, and `text_widths` says how wide. The others hold figures.
    """

    def __init__(self, headings: Sequence[str], text_widths: Sequence[int]) -> None:
        self.text_count = len(text_widths)
        least = [*text_widths, *[FIGURE_WIDTH] * (len(headings) - self.text_count)]
        self.widths = [max(len(name), width) for name, width in zip(headings, least, strict=True)]
        self.add(*headings)
        ends = ["-" if i < self.text_count else ":" for i in range(len(headings))]
        self.add(*(end.rjust(width, "-") for end, width in zip(ends, self.widths, strict=True)))

    def add(self, *cells: object) -> None:
        padded = (
            str(cell).ljust(width) if i < self.text_count else str(cell).rjust(width)
            for i, (cell, width) in enumerate(zip(cells, self.widths, strict=True))
        )
        print("|", " | ".join(padded), "|", flush=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A whole table, whose first column is text."""
    rows = list(rows)
    table = Table(headings, [max((len(row[0]) for row in rows), default=0)])
    for row in rows:
        table.add(*row)
    print()
