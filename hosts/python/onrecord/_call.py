"""Makes one call of the component."""

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from . import _native
from ._errors import from_refusal
from .types import Event

# Isolated and by path: with `-m`, a folder called onrecord in the source under review would be imported.
EXECUTABLE = [sys.executable, "-I", os.path.join(os.path.dirname(os.path.abspath(__file__)), "__main__.py")]


class CancelEvent(Protocol):
    """What `threading.Event` has."""

    def is_set(self) -> bool: ...


class ProcessResult(Protocol):
    """What `subprocess.CompletedProcess` has."""

    @property
    def returncode(self) -> int: ...
    @property
    def stdout(self) -> bytes | str | None: ...
    @property
    def stderr(self) -> bytes | str | None: ...


StrPath = str | os.PathLike[str]
RunProcess = Callable[[_native.Process], ProcessResult]


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(f"onrecord takes no {type(value).__name__} as an argument")


_encode = json.JSONEncoder(default=_plain).encode


def _bytes(output: bytes | str | None) -> bytes:
    return output.encode() if isinstance(output, str) else output or b""


def call(
    operation: str,
    fields: dict[str, object],
    cwd: StrPath | None,
    on_event: Callable[[Event], object] | None,
    cancel: CancelEvent | None,
    run_process: RunProcess | None,
) -> object:
    if cancel is not None and cancel.is_set():
        raise from_refusal({"kind": "cancelled", "code": "cancelled", "message": "interrupted", "hint": None})
    raised: list[Exception] = []

    def run(process: _native.Process) -> tuple[int, bytes, bytes]:
        assert run_process is not None
        try:
            ended = run_process(process)
            return ended.returncode, _bytes(ended.stdout), _bytes(ended.stderr)
        except Exception as error:
            raised.append(error)
            raise

    request = _encode({name: value for name, value in fields.items() if value is not None})
    listen = None if on_event is None else lambda event: on_event(json.loads(event))
    ok, text = _native.call(operation, request, EXECUTABLE, cwd, listen, cancel, None if run_process is None else run)
    if not ok:
        raise from_refusal(json.loads(text)) from next(iter(raised), None)
    return json.loads(text)


def replay(vector: str) -> str:
    """Runs a file of `vectors/`, with its recorded replies in place of real effects, and gives the answer's JSON."""
    ok, text = _native.replay(vector)
    if not ok:
        raise from_refusal(json.loads(text))
    return text
