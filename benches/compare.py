#!/usr/bin/env python3
"""Runs a benchmark and its peers in turn, and prints their median times as a Markdown table.

Each program prints a line `name microseconds` for each row. Where a program also prints `# name checksum`,
the others must print the same checksum, or there is no table.
"""

import argparse
import math
import re
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from chart import chart

# A number for each row, by the row's name.
Column = dict[str, float]

# Checksums have six digits. The last may differ, since C++ fuses multiplies with adds and sums in another order.
CHECKSUM_TOLERANCE = 1e-4


@dataclass
class Output:
    """What one run of one program printed."""

    times: Column
    checksums: Column


def parse(text: str) -> Output:
    r"""Reads a program's rows. A peer counts at its best, with or without tiles chosen by hand.

    >>> parse("# Threads, concurrency 2\nheat  9.50\nheat_tiled  7.00\n# heat -1.5e2\n")
    Output(times={'heat': 7.0, 'heat_tiled': 7.0}, checksums={'heat': -150.0})
    """
    times = {row: float(time) for row, time in re.findall(r"(?m)^(\w+) +([\d.]+)$", text)}
    best = {row: min(time, times.get(f"{row}_tiled", time)) for row, time in times.items()}
    checksums = {row: float(checksum) for row, checksum in re.findall(r"(?m)^# (\w+) (\S+)$", text)}
    return Output(best, checksums)


def disagreements(ours: Output, peer: Output) -> list[str]:
    """Describes each checksum that differs, is not finite, or comes from only one of the programs.

    >>> ours = Output({}, {"same": 1.0, "differs": 1.0, "blew_up": math.inf, "ours_only": 1.0})
    >>> peer = Output({}, {"same": 1.00001, "differs": 1.001, "blew_up": math.inf, "peer_only": 1.0})
    >>> for line in disagreements(ours, peer):
    ...     print(line)
    differs: 1.0 against 1.001
    blew_up: inf against inf
    ours_only: 1.0 against None
    peer_only: None against 1.0
    """
    found = []
    for row in ours.checksums | peer.checksums:
        left = ours.checksums.get(row, math.nan)
        right = peer.checksums.get(row, math.nan)
        if not (math.isfinite(left) and math.isclose(left, right, rel_tol=CHECKSUM_TOLERANCE)):
            found.append(f"{row}: {ours.checksums.get(row)} against {peer.checksums.get(row)}")
    return found


def run_once(command: str) -> Output:
    done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, text=True, check=False)
    output = parse(done.stdout)
    if done.returncode != 0 or not output.times:
        sys.exit(f"`{command}` ended with status {done.returncode} after {len(output.times)} rows")
    return output


def run_in_turn(commands: list[str], rounds: int) -> list[list[Output]]:
    """Gives each command's outputs. Taking turns spreads a machine's slow spells over all the programs."""
    outputs: list[list[Output]] = [[] for _ in commands]
    for _ in range(rounds):
        this_round = [run_once(command) for command in commands]
        for command, output, so_far in zip(commands, this_round, outputs):
            wrong = disagreements(this_round[0], output)
            if wrong:
                sys.exit("\n  ".join([f"The results of `{commands[0]}` and `{command}` do not agree:", *wrong]))
            so_far.append(output)
    return outputs


def medians(outputs: list[Output]) -> Column:
    return {row: statistics.median(output.times[row] for output in outputs) for row in outputs[0].times}


def gains_over(peer: Column, ours: Column) -> Column:
    """The peer's time divided by ours, for the rows that both have."""
    return {row: peer[row] / time for row, time in ours.items() if row in peer}


def cell(time: float | None) -> str:
    if time is None:
        return ""
    return f"{time:.0f}" if time >= 100 else f"{time:.3g}"


def table(names: list[str], outputs: list[list[Output]]) -> str:
    """Each program's median times, our gain over the first peer, and how that gain varied between rounds."""
    columns = [medians(runs) for runs in outputs]
    gains = gains_over(columns[1], columns[0])
    by_round = [gains_over(peer.times, ours.times) for ours, peer in zip(outputs[0], outputs[1])]
    lines = [["Workload", *names, "Gain", "Least and most in a round"]]
    for row, gain in gains.items():
        times = [cell(column.get(row)) for column in columns]
        spread = [round_gains[row] for round_gains in by_round]
        lines.append([row, *times, f"{gain:.2f}", f"{min(spread):.2f} to {max(spread):.2f}"])
    blanks = [""] * len(names)
    lines.append(["**Geometric mean**", *blanks, f"**{statistics.geometric_mean(gains.values()):.2f}**", ""])
    lines.append(["**Median**", *blanks, f"**{statistics.median(gains.values()):.2f}**", ""])
    text = [f"| {' | '.join(cells)} |" for cells in lines]
    text.insert(1, "|---|" + "--:|" * (len(names) + 2))
    return "\n".join(text)


def program(text: str) -> tuple[str, str]:
    name, _, command = text.partition("=")
    if not command:
        raise argparse.ArgumentTypeError(f"`{text}` is not NAME=COMMAND")
    return name, command


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours", type=program, metavar="OURS=COMMAND")
    parser.add_argument("peers", type=program, nargs="+", metavar="PEER=COMMAND", help="gains are over the first")
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 100), metavar="N")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    parser.add_argument("--title", default="", help="the chart's heading, such as the suite and the machine")
    options = parser.parse_args()
    programs = [options.ours, *options.peers]
    names = [name for name, _ in programs]

    outputs = run_in_turn([command for _, command in programs], options.rounds)
    gains = gains_over(medians(outputs[1]), medians(outputs[0]))
    if not gains:
        sys.exit(f"`{names[0]}` and `{names[1]}` have no row in common; are they the same suite?")
    print(table(names, outputs))
    print(f"\nRows whose checksums were compared, and agreed in every round: {len(outputs[0][0].checksums)}")
    if options.chart:
        options.chart.write_text(chart(gains, options.title, names[1]), encoding="utf-8")


if __name__ == "__main__":
    main()
