"""Draws the gains that compare.py measures as an SVG bar chart.

The axis is logarithmic, so that half the speed and twice the speed are bars of one length. Every chart has
the same scale, so that bars can be compared from one chart to the next.
"""

import math
from html import escape

# These are in pixels.
DOUBLING = 60
ROW_HEIGHT = 20
LEFT_MARGIN = 140
RIGHT_MARGIN = 60
TOP_MARGIN = 64
BOTTOM_MARGIN = 26

# A gain this close to 1 is drawn in grey, since repeated runs differ by as much.
NOISE = 1.05


def colour(gain: float) -> str:
    if gain > NOISE:
        return "#2a7ab0"
    if gain < 1 / NOISE:
        return "#d9772b"
    return "#888888"


def text(x: int, y: int, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def chart(gains: dict[str, float], title: str, peer: str) -> str:
    """One bar for each row. It grows from 1, to the left where we are slower than `peer`."""
    # The axis covers whole doublings, and at least a quarter to four times.
    lowest = min(-2, math.floor(math.log2(min(gains.values()))))
    highest = max(2, math.ceil(math.log2(max(gains.values()))))
    origin = LEFT_MARGIN - lowest * DOUBLING
    bottom = TOP_MARGIN + ROW_HEIGHT * len(gains)
    width = origin + highest * DOUBLING + RIGHT_MARGIN
    height = bottom + BOTTOM_MARGIN

    size = f'width="{width}" height="{height}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}"',
        ' font-family="sans-serif" font-size="13">',
        f'<rect {size} fill="white"/>',
        f'<g font-weight="bold">{text(8, 18, title)}</g>',
        text(8, 36, f"Our speed over that of {peer}, on a logarithmic axis"),
        text(origin - 8, 56, "slower", "end"),
        text(origin + 8, 56, "faster"),
    ]
    for power in range(lowest, highest + 1):
        x = origin + power * DOUBLING
        stroke = "black" if power == 0 else "#dddddd"
        parts.append(f'<path d="M{x} {TOP_MARGIN - 4}V{bottom}" stroke="{stroke}"/>')
        parts.append(text(x, bottom + 16, f"{2.0**power:g}", "middle"))
    for number, (row, gain) in enumerate(gains.items()):
        y = TOP_MARGIN + ROW_HEIGHT * number
        end = origin + round(DOUBLING * math.log2(gain))
        bar = f'x="{min(origin, end)}" y="{y}" width="{abs(end - origin)}" height="15"'
        parts.append(text(8, y + 12, row))
        parts.append(f'<rect {bar} fill="{colour(gain)}"/>')
        parts.append(text(max(origin, end) + 5, y + 12, f"{gain:.2f}"))
    return "\n".join([*parts, "</svg>\n"])
