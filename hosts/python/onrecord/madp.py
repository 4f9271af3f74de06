"""One function for each operation. Generated from schemas/ by `make generate`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, cast

import onrecord

from ._call import CancelEvent, RunProcess, StrPath, call

__all__ = [
    "canary",
    "claim",
    "complete",
    "init",
    "next",
    "owner_decide",
    "prepare",
    "release",
    "report",
    "run",
    "status",
    "validate",
]


def canary(
    dialogue: StrPath,
    *,
    adapter: str | None = None,
    command_name: str | None = None,
    expected_model: str | None = None,
    expected_provider: str | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> dict[str, Any]:
    """`madp canary`, with the JSON that it prints.

    Args:
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "dict[str, Any]",
        call(
            "madp.canary",
            {
                "adapter": adapter,
                "command_name": command_name,
                "dialogue": dialogue,
                "expected_model": expected_model,
                "expected_provider": expected_provider,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def claim(
    dialogue: StrPath,
    *,
    actor: str | None = None,
    revision: int | None = None,
    substitution_reason: str | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> dict[str, Any]:
    """`madp claim`, with the JSON that it prints.

    Args:
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "dict[str, Any]",
        call(
            "madp.claim",
            {"actor": actor, "dialogue": dialogue, "revision": revision, "substitution_reason": substitution_reason},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def complete(
    dialogue: StrPath,
    *,
    actor: str | None = None,
    allow_secrets: Sequence[str] = (),
    runtime_evidence: StrPath | None = None,
    turn: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> dict[str, Any]:
    """`madp complete`, with the JSON that it prints.

    Args:
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "dict[str, Any]",
        call(
            "madp.complete",
            {
                "actor": actor,
                "allow_secrets": allow_secrets,
                "dialogue": dialogue,
                "runtime_evidence": runtime_evidence,
                "turn": turn,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def init(
    definition: StrPath,
    dialogue: StrPath,
    *,
    allow_secrets: Sequence[str] = (),
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> dict[str, Any]:
    """`madp init`, with the JSON that it prints.

    Args:
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "dict[str, Any]",
        call(
            "madp.init",
            {"allow_secrets": allow_secrets, "definition": definition, "dialogue": dialogue},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def next(
    dialogue: StrPath,
    *,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> dict[str, Any]:
    """`madp next`, with the JSON that it prints.

    Args:
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast("dict[str, Any]", call("madp.next", {"dialogue": dialogue}, cwd, on_event, cancel, run_process))


def owner_decide(
    dialogue: StrPath,
    *,
    allow_secrets: Sequence[str] = (),
    decision: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> dict[str, Any]:
    """`madp owner-decide`, with the JSON that it prints.

    Args:
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "dict[str, Any]",
        call(
            "madp.owner-decide",
            {"allow_secrets": allow_secrets, "decision": decision, "dialogue": dialogue},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def prepare(
    dialogue: StrPath,
    *,
    actor: str | None = None,
    output: StrPath | None = None,
    substitution_reason: str | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> dict[str, Any]:
    """`madp prepare`, with the JSON that it prints.

    Args:
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "dict[str, Any]",
        call(
            "madp.prepare",
            {"actor": actor, "dialogue": dialogue, "output": output, "substitution_reason": substitution_reason},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def release(
    dialogue: StrPath,
    *,
    actor: str | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> dict[str, Any]:
    """`madp release`, with the JSON that it prints.

    Args:
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "dict[str, Any]",
        call("madp.release", {"actor": actor, "dialogue": dialogue}, cwd, on_event, cancel, run_process),
    )


def report(
    dialogue: StrPath,
    *,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> dict[str, Any]:
    """`madp report`, with the JSON that it prints.

    Args:
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast("dict[str, Any]", call("madp.report", {"dialogue": dialogue}, cwd, on_event, cancel, run_process))


def run(
    dialogue: StrPath,
    *,
    actor: str | None = None,
    allow_secrets: Sequence[str] = (),
    launch: bool = False,
    substitution_reason: str | None = None,
    timeout: int | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> dict[str, Any]:
    """`madp run`, with the JSON that it prints.

    Args:
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "dict[str, Any]",
        call(
            "madp.run",
            {
                "actor": actor,
                "allow_secrets": allow_secrets,
                "dialogue": dialogue,
                "launch": launch,
                "substitution_reason": substitution_reason,
                "timeout": timeout,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def status(
    dialogue: StrPath,
    *,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> dict[str, Any]:
    """`madp status`, with the JSON that it prints.

    Args:
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast("dict[str, Any]", call("madp.status", {"dialogue": dialogue}, cwd, on_event, cancel, run_process))


def validate(
    dialogue: StrPath,
    *,
    require_git: bool = False,
    require_runner_completion: bool = False,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> dict[str, Any]:
    """`madp validate`, with the JSON that it prints.

    Args:
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "dict[str, Any]",
        call(
            "madp.validate",
            {"dialogue": dialogue, "require_git": require_git, "require_runner_completion": require_runner_completion},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )
