"""One function for each operation. Generated from schemas/ by `make generate`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import cast

import onrecord

from ._call import CancelEvent, RunProcess, StrPath, call

__all__ = ["handle", "tend"]


def handle(
    method: str,
    target: str,
    *,
    body: str | None = None,
    doubts_writes: bool = False,
    headers: Sequence[str] = (),
    origin: str | None = None,
    quiet_until: str | None = None,
    resume: str | None = None,
    store: StrPath | None = None,
    wait_seconds: int | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Handled:
    """Answers one HTTP request to the mail API or the A2A binding. It never waits.

    Args:
        method: In upper case.
        target: The path and the query, as they were sent.
        body: Its body.
        doubts_writes: Whether a write has failed lately, so that `/health` has to try one.
        headers: Each as `name: value`.
        origin: The scheme and host that clients reach the server at.
        quiet_until: With `resume`: a version from `tend` up to which nothing has concerned this stream.
        resume: From the last response to this same request.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        wait_seconds: How long a blocking A2A call waits; 60 by default, and at most 600.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Handled",
        call(
            "server.handle",
            {
                "body": body,
                "doubts_writes": doubts_writes,
                "headers": headers,
                "method": method,
                "origin": origin,
                "quiet_until": quiet_until,
                "resume": resume,
                "store": store,
                "target": target,
                "wait_seconds": wait_seconds,
            },
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def tend(
    *,
    dry_run: bool = False,
    since: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Tended:
    """Makes the call to an A2A peer that is most overdue. Repeat it while `due`, and look a few times a second.

    Args:
        dry_run: Only look, and call no peer.
        since: An earlier `version`, to be told whom the changes since then concern.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Tended",
        call(
            "server.tend",
            {"dry_run": dry_run, "since": since, "store": store},
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )
