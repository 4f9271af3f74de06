"""Makes one call of the component."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from . import _native
from ._errors import from_refusal
from ._machine import with_text

if TYPE_CHECKING:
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


def _as_callback(hook: Callable[[Any], object]) -> Callable[[str], str]:
    def callback(call: str) -> str:
        reply = hook(json.loads(call))
        if isinstance(reply, Coroutine):
            reply.close()
            raise TypeError("a hook must not be async")
        # A hook that is called for its effect may return anything, such as the handle of what it started.
        if isinstance(reply, list | tuple | set) and all(isinstance(item, str) for item in reply):
            return json.dumps(list(reply))
        return json.dumps(reply if isinstance(reply, str | bool) else None)

    return callback


def call(
    operation: str,
    fields: dict[str, object],
    cwd: StrPath | None,
    on_event: Callable[[Event], object] | None,
    cancel: CancelEvent | None,
    run_process: RunProcess | None,
    hooks: Mapping[str, Any] | None = None,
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

    if operation.startswith("guard."):
        fields = with_text(fields)
    request = _encode({name: value for name, value in fields.items() if value is not None})
    listen = None if on_event is None else lambda event: on_event(json.loads(event))
    callbacks = {name: _as_callback(hook) for name, hook in hooks.items()} if hooks else {}
    ok, text = _native.call(
        operation, request, EXECUTABLE, cwd, listen, cancel, None if run_process is None else run, callbacks
    )
    if not ok:
        raise from_refusal(json.loads(text)) from next(iter(raised), None)
    return json.loads(text)


def replay(vector: str) -> str:
    """Runs a file of `vectors/`, with its recorded replies in place of real effects, and gives the answer's JSON."""
    ok, text = _native.replay(vector)
    if not ok:
        raise from_refusal(json.loads(text))
    return text
