from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import final

from ._call import CancelEvent

ENGINE: str
VERSION: str

@final
class Process:
    """A process for `run_process` to run. No shell is involved."""

    @property
    def argv(self) -> list[str]:
        """The program and its arguments."""

    @property
    def cwd(self) -> Path:
        """Where to run it."""

    @property
    def env(self) -> dict[str, str]:
        """Its whole environment."""

    @property
    def input(self) -> bytes:
        """All of its stdin."""

    def should_stop(self) -> bool:
        """True once its deadline has passed or the call is cancelled. End it then, and return."""

def call(
    operation: str,
    request: str,
    executable: list[str],
    cwd: str | PathLike[str] | None,
    on_event: Callable[[str], object] | None,
    cancel: CancelEvent | None,
    run_process: Callable[[Process], tuple[int, bytes, bytes]] | None,
    hooks: dict[str, Callable[[str], str]],
) -> tuple[bool, str]: ...
def replay(vector: str) -> tuple[bool, str]: ...
def run_command(arguments: list[str], executable: list[str]) -> int: ...
