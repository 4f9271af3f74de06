"""One function for each operation. Generated from schemas/ by `make generate`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import onrecord

from ._call import CancelEvent, RunProcess, StrPath, call
from ._machine import machine

__all__ = ["bind", "check", "enact", "log", "machine", "notify", "status", "submit", "watch"]


def bind(
    channel: str,
    file: Mapping[str, Any] | StrPath | None = None,
    *,
    principal: str | None = None,
    protocol: str | None = None,
    roles: Mapping[str, str] | None = None,
    store: StrPath | None = None,
    text: Mapping[str, Any] | str | None = None,
    unbind: bool = False,
    unchecked: bool = False,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.GuardedSystem:
    """Holds a mail channel to a protocol. Only for a person who decides.

    Args:
        channel: Its name, which becomes the system's too.
        file: The protocol's file: BSPL, or a state machine in TOML or JSON.
        principal: Who acts. By default `ONRECORD_AS`, or else the store's owner.
        protocol: Which of the file's protocols, where it has several.
        roles: The address that plays each role.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        text: The file's text, in its place.
        unbind: Make it an ordinary channel again, with the same members. Its log stays. No protocol or role is
            needed.
        unchecked: Bind it even if it does not pass `check`.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.GuardedSystem",
        call(
            "guard.bind",
            {
                "channel": channel,
                "file": file,
                "principal": principal,
                "protocol": protocol,
                "roles": roles,
                "store": store,
                "text": text,
                "unbind": unbind,
                "unchecked": unchecked,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def check(
    file: Mapping[str, Any] | StrPath | None = None,
    *,
    budget: int | None = None,
    mermaid: bool = False,
    protocol: str | None = None,
    text: Mapping[str, Any] | str | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.ProtocolCheck:
    """Checks that a file's protocols are safe and live.

    Args:
        file: The protocol's file: BSPL, or a state machine in TOML or JSON.
        budget: The most steps of search for the whole file; 500,000,000 by default.
        mermaid: Also draw each one.
        protocol: Which of the file's protocols, where it has several.
        text: The file's text, in its place.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.ProtocolCheck",
        call(
            "guard.check",
            {"budget": budget, "file": file, "mermaid": mermaid, "protocol": protocol, "text": text},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def enact(
    files: Sequence[StrPath] = (),
    *,
    agent: str | None = None,
    corrections: int | None = None,
    drop_env: Sequence[str] = (),
    enactments: int | None = None,
    goal: str | None = None,
    instructions: Mapping[str, str] | None = None,
    limits: onrecord.types.Limits | None = None,
    max_calls: int | None = None,
    model_aliases: Mapping[str, Sequence[str]] | None = None,
    name: str | None = None,
    protocols: Sequence[str] = (),
    require_served: bool = False,
    roles: Mapping[str, str] | None = None,
    store: StrPath | None = None,
    supply: Sequence[Mapping[str, Any]] = (),
    timeout_seconds: int | None = None,
    unchecked: bool = False,
    wait_seconds: int | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.EnactReport:
    """Has agent CLIs play a protocol's roles, or carries a run on from where it stopped.

    Args:
        files: The protocols' files. Leave them out to carry on the run `name`.
        agent: The `RUNTIME[:MODEL]` of an agent that chooses its own protocols and roles from the goal.
        corrections: How often an agent may mend a bad pick; 2 at first.
        drop_env: Variables that the agents must not inherit.
        enactments: The most enactments that agents may open in each protocol. By default they decide.
        goal: What the agents are to achieve, in plain words.
        instructions: Words that only the agent with this role is told.
        limits: Limits on the whole run's tokens, cost and time.
        max_calls: The most calls of agent CLIs in the whole run; 20 at first.
        model_aliases: By role, or `*` for all: other names that the server may give for that agent's model.
        name: The run's name. By default the next free one for its first protocol.
        protocols: Only these of the files' protocols. By default, all that no other refers to.
        require_served: Refuse a call whose records do not show the served model.
        roles: Who plays: `RUNTIME[:MODEL]`, or a mail address. A key is one agent's roles, with commas between
            them, each as `ROLE` or `PROTOCOL/ROLE`; `*` stands for each role that is left over.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        supply: The values of the protocols' public `in` parameters. One that holds a key opens an enactment.
        timeout_seconds: The deadline for each call; 1200 at first.
        unchecked: Enact a protocol even if it does not pass `check`.
        wait_seconds: How long to wait for mail or an event when no agent has a move; 0 by default.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.EnactReport",
        call(
            "guard.enact",
            {
                "agent": agent,
                "corrections": corrections,
                "drop_env": drop_env,
                "enactments": enactments,
                "files": files,
                "goal": goal,
                "instructions": instructions,
                "limits": limits,
                "max_calls": max_calls,
                "model_aliases": model_aliases,
                "name": name,
                "protocols": protocols,
                "require_served": require_served,
                "roles": roles,
                "store": store,
                "supply": supply,
                "timeout_seconds": timeout_seconds,
                "unchecked": unchecked,
                "wait_seconds": wait_seconds,
            },
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def log(
    *,
    after: int | None = None,
    before: int | None = None,
    enactment: str | None = None,
    limit: int | None = None,
    store: StrPath | None = None,
    system: str | None = None,
    wait_seconds: int | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.GuardLog:
    """A page of the guard's log, oldest first.

    Args:
        after: The entries after this number. By default, the latest.
        before: Only the entries before this number.
        enactment: Only this enactment.
        limit: The most entries; 100 by default, and at most 1000.
        store: The database file, or `:memory:NAME`. By default `ONRECORD_STORE`, or else the repository's own.
        system: Only this system, or this run with its systems.
        wait_seconds: How long to wait for one, if there is none yet.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.GuardLog",
        call(
            "guard.log",
            {
                "after": after,
                "before": before,
                "enactment": enactment,
                "limit": limit,
                "store": store,
                "system": system,
                "wait_seconds": wait_seconds,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def notify(
    name: str,
    text: str,
    *,
    role: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.GuardEntry:
    """Tells a run's agents of something that happened outside it.

    Args:
        name: The run.
        text: What happened, up to 64 KiB.
        role: Only the agent with this role.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.GuardEntry",
        call(
            "guard.notify",
            {"name": name, "role": role, "store": store, "text": text},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def status(
    *,
    all: bool = False,
    enactment: str | None = None,
    file: Mapping[str, Any] | StrPath | None = None,
    principal: str | None = None,
    protocol: str | None = None,
    role: str | None = None,
    store: StrPath | None = None,
    system: str | None = None,
    text: Mapping[str, Any] | str | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.GuardStatus:
    """Says what may be sent now. With no file and no system, it covers every system.

    Args:
        all: Every enactment in which something may be sent, however many there are.
        enactment: Only this enactment. By default, the latest 100 in which something may be sent.
        file: The protocol's file: BSPL, or a state machine in TOML or JSON.
        principal: Who asks. An agent sees only the roles that it holds on a channel.
        protocol: Which of the file's protocols, where it has several.
        role: Only this role's messages.
        store: The database file, or `:memory:NAME`. By default `ONRECORD_STORE`, or else the repository's own.
        system: The name that the histories are kept under.
        text: The file's text, in its place.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.GuardStatus",
        call(
            "guard.status",
            {
                "all": all,
                "enactment": enactment,
                "file": file,
                "principal": principal,
                "protocol": protocol,
                "role": role,
                "store": store,
                "system": system,
                "text": text,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def submit(
    messages: Sequence[onrecord.types.Move],
    *,
    file: Mapping[str, Any] | StrPath | None = None,
    independent: bool = False,
    protocol: str | None = None,
    store: StrPath | None = None,
    system: str | None = None,
    text: Mapping[str, Any] | str | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Judgements:
    """Accepts or blocks messages, each against those before it, and logs them. They go whole or not at all.

    Args:
        messages: The messages, in order.
        file: The protocol's file: BSPL, or a state machine in TOML or JSON.
        independent: Accept the others even if one is blocked.
        protocol: Which of the file's protocols, where it has several.
        store: The database file, or `:memory:NAME`. By default `ONRECORD_STORE`, or else the repository's own.
        system: The name that the histories are kept under; by default the protocol's. A known one needs no
            file.
        text: The file's text, in its place.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Judgements",
        call(
            "guard.submit",
            {
                "file": file,
                "independent": independent,
                "messages": messages,
                "protocol": protocol,
                "store": store,
                "system": system,
                "text": text,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def watch(
    lines: Sequence[str],
    *,
    file: Mapping[str, Any] | StrPath | None = None,
    protocol: str | None = None,
    store: StrPath | None = None,
    system: str | None = None,
    text: Mapping[str, Any] | str | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Judgements:
    """As `submit`, for JSON lines. Each line is a message, or a list that goes whole or not at all.

    Args:
        lines: The lines. One that cannot be read is blocked as `malformed`.
        file: The protocol's file: BSPL, or a state machine in TOML or JSON.
        protocol: Which of the file's protocols, where it has several.
        store: The database file, or `:memory:NAME`. By default `ONRECORD_STORE`, or else the repository's own.
        system: The name that the histories are kept under; by default the protocol's. A known one needs no
            file.
        text: The file's text, in its place.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Judgements",
        call(
            "guard.watch",
            {"file": file, "lines": lines, "protocol": protocol, "store": store, "system": system, "text": text},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )
