"""One function for each operation. Generated from schemas/ by `make generate`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, cast

import onrecord

from ._call import CancelEvent, RunProcess, StrPath, call

__all__ = [
    "add_peer",
    "agents",
    "channels",
    "check",
    "close",
    "configure",
    "copy",
    "create_token",
    "end_session",
    "gates",
    "inbox",
    "items",
    "join",
    "leave",
    "peers",
    "prune",
    "read",
    "recover",
    "register",
    "remove_peer",
    "reply",
    "revoke_token",
    "send",
    "set_agent",
    "set_item",
    "start_session",
    "thread",
    "tokens",
    "wait",
    "wake",
]


def add_peer(
    alias: str,
    url: str,
    *,
    allow_http: bool = False,
    allow_other_origin: bool = False,
    cannot_decide: bool = False,
    credential: str | None = None,
    credential_variable: str | None = None,
    per_hour: int | None = None,
    principal: str | None = None,
    store: StrPath | None = None,
    untrusted: bool = False,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Peer:
    """Reads an A2A agent's card, and makes `a2a:ALIAS` its address. Only for a person who decides.

    Args:
        alias: Its name here. A peer of that name is replaced.
        url: The URL of its card, or its origin.
        allow_http: Allow `http:`.
        allow_other_origin: Allow an interface at another origin than the card's.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        credential: Its bearer token or API key. A peer that is added again at the same URLs keeps its own.
        credential_variable: In place of `credential`: the variable that holds it wherever the peer is called.
            The store keeps only this name.
        per_hour: The most messages that it gets in an hour; 60 by default.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        untrusted: The URL is from someone else, so hold it to public addresses before every fetch.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Peer",
        call(
            "mail.add-peer",
            {
                "alias": alias,
                "allow_http": allow_http,
                "allow_other_origin": allow_other_origin,
                "cannot_decide": cannot_decide,
                "credential": credential,
                "credential_variable": credential_variable,
                "per_hour": per_hour,
                "principal": principal,
                "store": store,
                "untrusted": untrusted,
                "url": url,
            },
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def agents(
    *,
    cannot_decide: bool = False,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Agents:
    """The registered agents.

    Args:
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Agents",
        call(
            "mail.agents",
            {"cannot_decide": cannot_decide, "principal": principal, "store": store},
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def channels(
    *,
    cannot_decide: bool = False,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Channels:
    """The channels and their members.

    Args:
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Channels",
        call(
            "mail.channels",
            {"cannot_decide": cannot_decide, "principal": principal, "store": store},
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def check(
    input: Any,
    *,
    principal: str | None = None,
    profile: onrecord.types.Profile | None = None,
    target: onrecord.types.Message | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Checked:
    """Checks a send input against DMP's rules. It needs no store.

    Args:
        input: The input or a whole envelope, with DMP's field names.
        principal: The sender's address. By default the input's `from`, or else a person.
        profile: `core` by default.
        target: The message that it replies to.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Checked",
        call(
            "mail.check",
            {"input": input, "principal": principal, "profile": profile, "target": target},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def close(
    message: str,
    reason: str,
    *,
    cannot_decide: bool = False,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Message:
    """Closes a question, a handoff or a gate with no decision.

    Args:
        message: Its id.
        reason: Why.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Message",
        call(
            "mail.close",
            {
                "cannot_decide": cannot_decide,
                "message": message,
                "principal": principal,
                "reason": reason,
                "store": store,
            },
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def configure(
    *,
    agent_turns_per_thread_per_hour: int | None = None,
    cannot_decide: bool = False,
    owner: str | None = None,
    principal: str | None = None,
    profile: onrecord.types.Profile | None = None,
    store: StrPath | None = None,
    urgent_per_hour: int | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.MailSettings:
    """Gives a store's settings, after changing those that are named. Only for a person who decides.

    Args:
        agent_turns_per_thread_per_hour: How many messages agents may put in one thread in an hour.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        owner: A `human:` address.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        profile: It can change only while the store holds no mail.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        urgent_per_hour: How many urgent messages an agent may send in an hour.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.MailSettings",
        call(
            "mail.configure",
            {
                "agent_turns_per_thread_per_hour": agent_turns_per_thread_per_hour,
                "cannot_decide": cannot_decide,
                "owner": owner,
                "principal": principal,
                "profile": profile,
                "store": store,
                "urgent_per_hour": urgent_per_hour,
            },
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def copy(
    to: str,
    *,
    cannot_decide: bool = False,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Copied:
    """Copies the store, with the guard's log, into an empty one. Only for a person who decides.

    Args:
        to: A PostgreSQL URL, or a file.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Copied",
        call(
            "mail.copy",
            {"cannot_decide": cannot_decide, "principal": principal, "store": store, "to": to},
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def create_token(
    address: str,
    *,
    cannot_decide: bool = False,
    principal: str | None = None,
    recipients: Sequence[str] = (),
    store: StrPath | None = None,
    tier: onrecord.types.Tier | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.IssuedToken:
    """Makes a bearer token for the server. Only for a person who decides.

    Args:
        address: A person, an agent, or an A2A client: an agent whose name starts with `a2a.`. A new agent is
            approved.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        recipients: The people whom a client may write to; by default the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        tier: By default `decide` for a person, `request` for an agent and `client` for a client.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.IssuedToken",
        call(
            "mail.create-token",
            {
                "address": address,
                "cannot_decide": cannot_decide,
                "principal": principal,
                "recipients": recipients,
                "store": store,
                "tier": tier,
            },
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def end_session(
    session: str,
    *,
    cannot_decide: bool = False,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.SessionReport:
    """Notes that a session takes no more input.

    Args:
        session: Its id or `run:` address.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.SessionReport",
        call(
            "mail.end-session",
            {"cannot_decide": cannot_decide, "principal": principal, "session": session, "store": store},
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def gates(
    *,
    cannot_decide: bool = False,
    cursor: int | None = None,
    limit: int | None = None,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Entries:
    """The open gates and blocking questions, oldest first. Only for a person who decides.

    Args:
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        cursor: From the page before.
        limit: The most entries; 1000 by default and at most.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Entries",
        call(
            "mail.gates",
            {"cannot_decide": cannot_decide, "cursor": cursor, "limit": limit, "principal": principal, "store": store},
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def inbox(
    *,
    cannot_decide: bool = False,
    cursor: int | None = None,
    limit: int | None = None,
    mark_read: bool = False,
    principal: str | None = None,
    recipient: str | None = None,
    states: Sequence[onrecord.types.DeliveryState] = (),
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Entries:
    """One page of a mailbox, newest first.

    Args:
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        cursor: From the page before.
        limit: The most entries; 50 by default, and at most 1000.
        mark_read: Mark them read.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        recipient: Whose. By default the principal's own; only a person who decides may read another's.
        states: By default, all but `read` and `answered`.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Entries",
        call(
            "mail.inbox",
            {
                "cannot_decide": cannot_decide,
                "cursor": cursor,
                "limit": limit,
                "mark_read": mark_read,
                "principal": principal,
                "recipient": recipient,
                "states": states,
                "store": store,
            },
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def items(
    *,
    cannot_decide: bool = False,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Items:
    """The work items.

    Args:
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Items",
        call(
            "mail.items",
            {"cannot_decide": cannot_decide, "principal": principal, "store": store},
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def join(
    channel: str,
    *,
    cannot_decide: bool = False,
    member: str | None = None,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Channels:
    """Adds a member to a channel, which the first join creates.

    Args:
        channel: Its name.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        member: By default the principal; only a person who decides may add another.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Channels",
        call(
            "mail.join",
            {
                "cannot_decide": cannot_decide,
                "channel": channel,
                "member": member,
                "principal": principal,
                "store": store,
            },
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def leave(
    channel: str,
    *,
    cannot_decide: bool = False,
    member: str | None = None,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Channels:
    """Removes a member from a channel.

    Args:
        channel: Its name.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        member: By default the principal; only a person who decides may remove another.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Channels",
        call(
            "mail.leave",
            {
                "cannot_decide": cannot_decide,
                "channel": channel,
                "member": member,
                "principal": principal,
                "store": store,
            },
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def peers(
    *,
    cannot_decide: bool = False,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Peers:
    """The A2A peers.

    Args:
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Peers",
        call(
            "mail.peers",
            {"cannot_decide": cannot_decide, "principal": principal, "store": store},
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def prune(
    *,
    cannot_decide: bool = False,
    dry_run: bool = False,
    guard: bool = False,
    older_than_days: int | None = None,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Pruned:
    """Deletes old threads that are settled. Only for a person who decides.

    Args:
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        dry_run: Only count them.
        guard: Also delete the guard's finished enactments and blocked messages of that age. Their keys can then
            be used again.
        older_than_days: Delete those with no message in this many days.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Pruned",
        call(
            "mail.prune",
            {
                "cannot_decide": cannot_decide,
                "dry_run": dry_run,
                "guard": guard,
                "older_than_days": older_than_days,
                "principal": principal,
                "store": store,
            },
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def read(
    message: str,
    *,
    cannot_decide: bool = False,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Entry:
    """Gives a message, and marks the principal's delivery of it read.

    Args:
        message: Its id.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Entry",
        call(
            "mail.read",
            {"cannot_decide": cannot_decide, "message": message, "principal": principal, "store": store},
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def recover(
    *,
    defer: bool = False,
    items: Sequence[str] = (),
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Recovered:
    """Finishes the work that a dead or expired process left. Call it at start-up, and whenever you like.

    Args:
        defer: Launch no turn that is due.
        items: Launch only these work items' turns. By default, all that are due.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Recovered",
        call(
            "mail.recover", {"defer": defer, "items": items, "store": store}, cwd, on_event, cancel, run_process, hooks
        ),
    )


def register(
    agent: str,
    *,
    client: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Agent:
    """Registers an agent that is not known yet, and raises the gate that approves it.

    Args:
        agent: Its address, or only its name.
        client: The program that it runs in.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Agent",
        call(
            "mail.register",
            {"agent": agent, "client": client, "store": store},
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def remove_peer(
    alias: str,
    *,
    cannot_decide: bool = False,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Peer:
    """Forgets a peer and its credential. Only for a person who decides.

    Args:
        alias: Its alias.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Peer",
        call(
            "mail.remove-peer",
            {"alias": alias, "cannot_decide": cannot_decide, "principal": principal, "store": store},
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def reply(
    message: str,
    body: str | None = None,
    *,
    cannot_decide: bool = False,
    choice: str | None = None,
    data: Any | None = None,
    defer: bool = False,
    idempotency_key: str | None = None,
    must_answer: bool = False,
    principal: str | None = None,
    refs: Sequence[onrecord.types.Ref] = (),
    session: str | None = None,
    store: StrPath | None = None,
    wake: onrecord.types.Wake | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Sent:
    """Replies to a message's sender. A reply to a question, a handoff or a gate is its one answer.

    Args:
        message: The message's id.
        body: Markdown. It may be empty if there is a choice.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        choice: One of the question's choices, in any letter case.
        data: Any JSON, up to 64 KiB.
        defer: Leave a woken work item's turn to a later `wake` or `recover`.
        idempotency_key: A repeat with this key gives the first result, and stores nothing.
        must_answer: Refuse unless the message takes an answer. If it offers no choices, `choice` may hold the
            answer's text.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        refs: What it points to.
        session: The sender's own label for its session.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        wake: Whether to ask to start the work item that sent it.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Sent",
        call(
            "mail.reply",
            {
                "body": body,
                "cannot_decide": cannot_decide,
                "choice": choice,
                "data": data,
                "defer": defer,
                "idempotency_key": idempotency_key,
                "message": message,
                "must_answer": must_answer,
                "principal": principal,
                "refs": refs,
                "session": session,
                "store": store,
                "wake": wake,
            },
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def revoke_token(
    token: str,
    *,
    cannot_decide: bool = False,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Token:
    """Ends a token, and the streams that are open with it. Only for a person who decides.

    Args:
        token: Its id.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Token",
        call(
            "mail.revoke-token",
            {"cannot_decide": cannot_decide, "principal": principal, "store": store, "token": token},
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def send(
    to: Sequence[str],
    body: str,
    *,
    blocking: bool = False,
    cannot_decide: bool = False,
    choice: str | None = None,
    choices: Sequence[str] = (),
    data: Any | None = None,
    defer: bool = False,
    idempotency_key: str | None = None,
    kind: str | None = None,
    principal: str | None = None,
    refs: Sequence[onrecord.types.Ref] = (),
    reply_to: str | None = None,
    session: str | None = None,
    store: StrPath | None = None,
    urgent: bool = False,
    wake: onrecord.types.Wake | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Sent:
    """Stores a message durably, then delivers it.

    Args:
        to: From 1 to 50 addresses.
        body: Markdown, up to 64 KiB.
        blocking: Say that the sender is waiting for the answer.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        choice: What an answer chooses.
        choices: What the answer may choose from.
        data: Any JSON, up to 64 KiB.
        defer: Leave a woken work item's turn to a later `wake` or `recover`.
        idempotency_key: A repeat with this key gives the first result, and stores nothing.
        kind: `message`, `question`, `answer`, `handoff`, `notice` or `x-...`. By default the first, or with
            `blocking` or `choices` the second.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        refs: What it points to.
        reply_to: The id of the message that it replies to.
        session: The sender's own label for its session.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        urgent: Push it even through a channel.
        wake: Whether to ask to start a work item that is not running.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Sent",
        call(
            "mail.send",
            {
                "blocking": blocking,
                "body": body,
                "cannot_decide": cannot_decide,
                "choice": choice,
                "choices": choices,
                "data": data,
                "defer": defer,
                "idempotency_key": idempotency_key,
                "kind": kind,
                "principal": principal,
                "refs": refs,
                "reply_to": reply_to,
                "session": session,
                "store": store,
                "to": to,
                "urgent": urgent,
                "wake": wake,
            },
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def set_agent(
    agent: str,
    *,
    cannot_decide: bool = False,
    muted: bool | None = None,
    principal: str | None = None,
    status: onrecord.types.AgentStatus | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Agent:
    """Approves, revokes or mutes an agent. Only for a person who decides.

    Args:
        agent: Its address, or only its name. Approving one that is not known registers it.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        muted: Whether its mail is to arrive already read.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        status: Its new status.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Agent",
        call(
            "mail.set-agent",
            {
                "agent": agent,
                "cannot_decide": cannot_decide,
                "muted": muted,
                "principal": principal,
                "status": status,
                "store": store,
            },
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def set_item(
    item: str,
    *,
    cannot_decide: bool = False,
    drop_env: Sequence[str] | None = None,
    instructions: str | None = None,
    limits: onrecord.types.Limits | None = None,
    model_aliases: Sequence[str] | None = None,
    parent: str | None = None,
    policy: onrecord.types.Ruling | None = None,
    principal: str | None = None,
    require_served: bool | None = None,
    results: onrecord.types.WorkResults | None = None,
    runtime: str | None = None,
    status: onrecord.types.ItemStatus | None = None,
    store: StrPath | None = None,
    timeout_seconds: int | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Item:
    """Makes or changes a work item. Only for a person who decides; an empty text clears a field.

    Args:
        item: Its id.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        drop_env: Variables that its turns must not inherit, in place of any earlier ones.
        instructions: Added to each turn's briefing.
        limits: What all its turns together may spend. A limit that is left out stays as it is.
        model_aliases: Other names that the server may give for its model, in place of any earlier ones.
        parent: Its epic's id.
        policy: What happens when an agent asks to wake it; `ask` at first.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        require_served: Refuse a turn whose records do not show the served model.
        results: What it came to, in place of any earlier report.
        runtime: The `RUNTIME[:MODEL]` that a wake launches.
        status: Its stage; `ready` at first.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        timeout_seconds: The deadline for a turn.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Item",
        call(
            "mail.set-item",
            {
                "cannot_decide": cannot_decide,
                "drop_env": drop_env,
                "instructions": instructions,
                "item": item,
                "limits": limits,
                "model_aliases": model_aliases,
                "parent": parent,
                "policy": policy,
                "principal": principal,
                "require_served": require_served,
                "results": results,
                "runtime": runtime,
                "status": status,
                "store": store,
                "timeout_seconds": timeout_seconds,
            },
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def start_session(
    session: str,
    *,
    cannot_decide: bool = False,
    item: str | None = None,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.SessionReport:
    """Notes that a session of the caller's own is live, and pushes it its work item's held mail.

    Args:
        session: Its id or `run:` address.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        item: The work item that it stands for, whose last session this ends.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.SessionReport",
        call(
            "mail.start-session",
            {"cannot_decide": cannot_decide, "item": item, "principal": principal, "session": session, "store": store},
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def thread(
    message: str,
    *,
    cannot_decide: bool = False,
    cursor: int | None = None,
    limit: int | None = None,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Entries:
    """The thread that a message is in, oldest first.

    Args:
        message: The id of any of its messages.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        cursor: From the page before.
        limit: The most entries; 1000 by default and at most.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Entries",
        call(
            "mail.thread",
            {
                "cannot_decide": cannot_decide,
                "cursor": cursor,
                "limit": limit,
                "message": message,
                "principal": principal,
                "store": store,
            },
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def tokens(
    *,
    cannot_decide: bool = False,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Tokens:
    """The tokens, without their secrets. Only for a person who decides.

    Args:
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Tokens",
        call(
            "mail.tokens",
            {"cannot_decide": cannot_decide, "principal": principal, "store": store},
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def wait(
    message: str,
    *,
    cannot_decide: bool = False,
    principal: str | None = None,
    store: StrPath | None = None,
    timeout_seconds: int | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Awaited:
    """Waits for a question's answer, which stays unread.

    Args:
        message: The question's id.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        timeout_seconds: How long to wait; 600 by default.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Awaited",
        call(
            "mail.wait",
            {
                "cannot_decide": cannot_decide,
                "message": message,
                "principal": principal,
                "store": store,
                "timeout_seconds": timeout_seconds,
            },
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def wake(
    item: str,
    *,
    cannot_decide: bool = False,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Woken:
    """Runs one turn of a work item on its held mail. Only for a person who decides.

    Args:
        item: Its id.
        cannot_decide: Treat a person as one who may not answer gates or read others' mail.
        principal: Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner.
        store: The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's
            own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
        hooks: What the engine asks of your program during this call.
    """
    return cast(
        "onrecord.types.Woken",
        call(
            "mail.wake",
            {"cannot_decide": cannot_decide, "item": item, "principal": principal, "store": store},
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )
