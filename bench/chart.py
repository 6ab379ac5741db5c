#!/usr/bin/env python3
"""Draws docs/speed.svg from the tables of docs/benchmarks.md.

It reads each table whose first columns are Group, Work, Parquet, Vortex and Eddy. Each group gets a
bar for the geometric mean of Vortex's time over Eddy's, and a dot for each of its rows. Groups that
mention the compact mode are left out.
"""

import argparse
import html
import math
import statistics
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
COLUMNS = ["Group", "Work", "Parquet", "Vortex", "Eddy"]

WIDTH, LEFT, RIGHT, TOP, LINE = 720, 170, 660, 64, 24
# A page may be light or dark, and these can be read on both.
INK, BAR, DOT = "#7d8590", "#2f81f7", "#d97706"

# The ratios of each group, under each heading.
Ratios = dict[str, dict[str, list[float]]]


def read_ratios(page: str) -> Ratios:
    found: Ratios = {}
    heading, is_wanted = "", False
    for line in page.splitlines():
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if line.startswith("#"):
            heading = line.lstrip("# ")
        if not line.startswith("|"):
            is_wanted = False
        elif cells[: len(COLUMNS)] == COLUMNS:
            is_wanted = True
        elif is_wanted and not cells[0].startswith("-") and "compact" not in cells[0]:
            vortex, eddy = (float(cell.replace(",", "")) for cell in cells[3:5])
            found.setdefault(heading, {}).setdefault(cells[0], []).append(vortex / eddy)
    return found


def text(x: float, y: float, words: str, anchor: str = "start", is_bold: bool = False) -> str:
    weight = ' font-weight="600"' * is_bold
    return (
        f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{weight}>{html.escape(words)}</text>'
    )


class Chart:
    """Its scale is logarithmic, so that a mean lies amid its rows, and a loss left of Vortex."""

    def __init__(self, ratios: Ratios) -> None:
        self.ratios = ratios
        every = [ratio for groups in ratios.values() for rows in groups.values() for ratio in rows]
        self.lowest = min(0, math.floor(math.log2(min(every))))
        self.highest = max(1, math.ceil(math.log2(max(every))))
        self.bottom = TOP + LINE * sum(1 + len(groups) for groups in ratios.values())

    def x(self, ratio: float) -> float:
        share = (math.log2(ratio) - self.lowest) / (self.highest - self.lowest)
        return LEFT + share * (RIGHT - LEFT)

    def grid(self) -> list[str]:
        shapes = []
        for power in range(self.lowest, self.highest + 1):
            x = self.x(2.0**power)
            opacity, label = (1, "Vortex") if power == 0 else (0.25, f"{2.0**power:g}×")
            line = f"M{x:.0f} {TOP}V{self.bottom}"
            shapes.append(f'<path d="{line}" stroke="{INK}" stroke-opacity="{opacity}"/>')
            shapes.append(text(x, self.bottom + 18, label, "middle"))
        return shapes

    def bar(self, y: int, group: str, ratios: list[float]) -> list[str]:
        mean = statistics.geometric_mean(ratios)
        line = f"M{self.x(1):.0f} {y}H{self.x(mean):.0f}"
        return [
            text(LEFT - 12, y + 5, group, "end"),
            f'<path d="{line}" stroke="{BAR}" stroke-width="16" stroke-opacity="0.6"/>',
            *(f'<circle cx="{self.x(each):.0f}" cy="{y}" r="3" fill="{DOT}"/>' for each in ratios),
            text(WIDTH - 4, y + 5, f"{mean:.1f}×", "end", is_bold=True),
        ]

    def svg(self) -> str:
        title = "Eddy's speed as a multiple of Vortex's, on one core"
        shapes = [
            f"<title>{html.escape(title)}</title>",
            text(4, 20, title, is_bold=True),
            text(4, 40, "A bar is a geometric mean, and a dot is one benchmark."),
            *self.grid(),
        ]
        y = TOP + LINE // 2
        for heading, groups in self.ratios.items():
            shapes.append(text(4, y + 5, heading, is_bold=True))
            y += LINE
            for group, ratios in groups.items():
                shapes += self.bar(y, group, ratios)
                y += LINE
        size = f'width="{WIDTH}" viewBox="0 0 {WIDTH} {self.bottom + 28}"'
        style = f'font-family="system-ui, sans-serif" font-size="14" fill="{INK}"'
        opening = f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} {style}>'
        return "\n".join([opening, *shapes, "</svg>", ""])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--page", type=Path, default=DOCS / "benchmarks.md")
    parser.add_argument("--out", type=Path, default=DOCS / "speed.svg")
    options = parser.parse_args()
    ratios = read_ratios(options.page.read_text(encoding="utf-8"))
    if not ratios:
        raise SystemExit(f"{options.page} has no table that starts with {', '.join(COLUMNS)}")
    options.out.write_text(Chart(ratios).svg(), encoding="utf-8")


if __name__ == "__main__":
    main()
