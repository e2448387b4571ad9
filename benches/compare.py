#!/usr/bin/env python3
"""Runs the yardstick and its peers in turn, and prints their median times as a Markdown table."""

import argparse
import math
import re
import statistics
import subprocess
import sys
from html import escape
from pathlib import Path

Times = dict[str, float]


def program(text: str) -> tuple[str, str]:
    name, _, command = text.partition("=")
    if not command:
        raise argparse.ArgumentTypeError(f"`{text}` is not NAME=COMMAND")
    return name, command


def run_once(command: str) -> Times:
    done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, text=True, check=False)
    times = {row: float(time) for row, time in re.findall(r"(?m)^(\w+) +([\d.]+)$", done.stdout)}
    if done.returncode != 0 or not times:
        sys.exit(f"`{command}` ended with status {done.returncode} after {len(times)} rows")
    # A peer counts at its best, with or without tiles chosen by hand.
    return {row: min(time, times.get(f"{row}_tiled", time)) for row, time in times.items()}


def medians(runs: list[Times]) -> Times:
    return {row: statistics.median(run[row] for run in runs) for row in runs[0]}


def cell(time: float | None) -> str:
    return "" if time is None else f"{time:.0f}" if time >= 100 else f"{time:.3g}"


def chart(gains: Times, title: str) -> str:
    """Bars on a logarithmic axis, which grow from 1."""
    origin, height = 250, 20 * len(gains) + 44
    parts = [f'<rect width="640" height="{height}" fill="white"/><text x="8" y="20">{escape(title)}</text>']
    for number, (row, gain) in enumerate(gains.items()):
        y, end = 34 + 20 * number, origin + round(45 * math.log2(gain))
        colour = "#2a7ab0" if gain >= 0.98 else "#d9772b"
        parts.append(
            f'<text x="8" y="{y + 12}">{row}</text>'
            f'<rect x="{min(origin, end)}" y="{y}" width="{abs(end - origin)}" height="15" fill="{colour}"/>'
            f'<text x="{max(origin, end) + 5}" y="{y + 12}">{gain:.2f}</text>'
        )
    parts.append(f'<path d="M{origin} 30V{height - 8}" stroke="black"/>')
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 {height}" font-family="sans-serif" font-size="13">'
    return "\n".join([head, *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours", type=program, metavar="OURS=COMMAND")
    parser.add_argument("peers", type=program, nargs="+", metavar="PEER=COMMAND", help="gains are over the first")
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 100), metavar="N")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    options = parser.parse_args()
    names, commands = zip(options.ours, *options.peers)
    rounds = [[run_once(command) for command in commands] for _ in range(options.rounds)]
    columns = [medians(list(runs)) for runs in zip(*rounds)]
    gains = {row: columns[1][row] / time for row, time in columns[0].items() if row in columns[1]}
    print(f"| Workload | {' | '.join(names)} | Gain |\n|---|{'--:|' * (len(names) + 1)}")
    for row, gain in gains.items():
        print(f"| {row} | {' | '.join(cell(column.get(row)) for column in columns)} | {gain:.2f} |")
    print(f"\nGeometric mean of the gains: {statistics.geometric_mean(gains.values()):.2f}")
    if options.chart:
        options.chart.write_text(chart(gains, f"Time of {names[1]} / time of {names[0]}"))


if __name__ == "__main__":
    main()
