"""The `onrecord` and `madp` commands."""

import os
import sys

if not __package__:
    # Started by its path, as `_call.EXECUTABLE` does.
    sys.path.append(os.path.dirname(os.path.dirname(__file__)))

from onrecord._call import EXECUTABLE
from onrecord._native import run_command


def onrecord() -> int:
    return run_command(sys.argv[1:], EXECUTABLE)


def madp() -> int:
    return run_command(["madp", *sys.argv[1:]], EXECUTABLE)


if __name__ == "__main__":
    sys.exit(onrecord())
