"""One function for each operation. Generated from schemas/ by `make generate`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import cast

import onrecord

from ._call import CancelEvent, RunProcess, StrPath, call

__all__ = ["adapt", "run"]


def adapt(
    line: str,
    *,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.AdapterLine:
    """Answers one line from a conformance runner, by driving the mail engine on a new store.

    Args:
        line: The runner's line.
        store: A PostgreSQL URL. Each vector then runs in a schema of its own there, and not on SQLite.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.AdapterLine",
        call("conformance.adapt", {"line": line, "store": store}, cwd, on_event, cancel, run_process),
    )


def run(
    adapter: str,
    *,
    claims: Sequence[str] = (),
    deviations: StrPath | None = None,
    junit: StrPath | None = None,
    report: StrPath | None = None,
    tck_attest: StrPath | None = None,
    timeout_ms: int | None = None,
    vectors: StrPath | None = None,
    vectors_only: bool = False,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.ConformanceReport:
    """Runs DMP vectors through an adapter, and judges the claims.

    Args:
        adapter: A shell command.
        claims: `envelope`, `core`, `dispatch-profile` or `a2a-binding`; `core` by default.
        deviations: A file of declared deviations.
        junit: The file to write JUnit to.
        report: The file to write the report to.
        tck_attest: A file that attests a run of the A2A TCK.
        timeout_ms: The time for each vector; 10000 by default.
        vectors: A folder of vectors. By default, onrecord's own.
        vectors_only: Judge `a2a-binding` without a TCK run.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.ConformanceReport",
        call(
            "conformance.run",
            {
                "adapter": adapter,
                "claims": claims,
                "deviations": deviations,
                "junit": junit,
                "report": report,
                "tck_attest": tck_attest,
                "timeout_ms": timeout_ms,
                "vectors": vectors,
                "vectors_only": vectors_only,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )
