"""The options of the commands that run public repositories."""

import argparse
import os
from pathlib import Path

from tools.field.measure import Fixrunner

BUILD_FOLDER = Path(__file__).resolve().parents[2] / "build"


def _absolute(text: str) -> Path:
    return Path(text).resolve()


def add_common_options(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument(
        "--clones",
        type=_absolute,
        metavar="DIR",
        help="a folder of clones, each at OWNER/NAME; those that it lacks come from their URLs",
    )
    parser.add_argument(
        "--out",
        type=_absolute,
        default=BUILD_FOLDER / name,
        metavar="DIR",
        help=f"where results, runs and the data folder are kept (default: build/{name})",
    )
    parser.add_argument("--jobs", type=int, default=1, help="repositories at once (default: 1)")


def fixrunner_for(arguments: argparse.Namespace) -> Fixrunner:
    program = Path(os.environ.get("FIXRUNNER_BIN", BUILD_FOLDER / "bin"), "fixrunner").resolve()
    return Fixrunner(program, arguments.out / "home")
