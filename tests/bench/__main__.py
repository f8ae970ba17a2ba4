"""Measures fixrunner against its alternatives, side by side, and prints the ratios."""

import argparse
import importlib
import tempfile
from pathlib import Path

# Modules of this folder. Each has `measure(scratch, rounds)`, which gives rows of the table.
PARTS = ["repairs", "forks", "interpreters", "evals", "load"]


def main():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--rounds", type=int, default=7, help="quick work gets a multiple of it")
    args = parser.parse_args()
    print("| Work | Median | Against | Median | Ratio | Target | Met |\n" + "|---" * 7 + "|")
    for part in [args.only] if args.only else PARTS:
        measure = importlib.import_module(f"tests.bench.{part}").measure
        with tempfile.TemporaryDirectory() as scratch:
            print(*measure(Path(scratch), args.rounds), sep="\n", flush=True)


main()
