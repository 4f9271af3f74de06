"""One function for each operation. Generated from schemas/ by `make generate`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, cast

import onrecord

from ._call import CancelEvent, RunProcess, StrPath, call

__all__ = [
    "answer",
    "configure",
    "dangerous_new_session",
    "execute_this_plan",
    "execute_this_plan_part",
    "grant",
    "install_skill",
    "interrupt",
    "invoke",
    "log",
    "relay",
    "review_this_plan",
    "review_this_work",
    "status",
    "sync",
]


def answer(
    escalation: int,
    text: str,
    *,
    workspace: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.MeshEntry:
    """Answers a channel's question, which it hears at its next turn, or rules on a plan with `approve` or `reject`.

    Args:
        escalation: The question's number.
        text: The user's answer.
        workspace: Where the search for the workspace starts.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.MeshEntry",
        call(
            "mesh.answer",
            {"escalation": escalation, "text": text, "workspace": workspace},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def configure(
    mams_channels: Sequence[Any],
    *,
    workspace: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Relayed:
    """Makes or changes channels.

    Args:
        mams_channels: Patches, each with a `name` and the keys to change, as the config file spells them.
        workspace: Where the search for the workspace starts, and the workspace itself if none is found.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Relayed",
        call(
            "mesh.configure",
            {"mams_channels": mams_channels, "workspace": workspace},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def dangerous_new_session(
    user_permission: str,
    *,
    deadline_s: int | None = None,
    idle_timeout_s: int | None = None,
    mams_channel: str | None = None,
    mams_channel_description: str | None = None,
    max_parallel: int | None = None,
    model: str | None = None,
    reasoning_effort: str | None = None,
    require_served: bool = False,
    target_session_id: str | None = None,
    timeout_s: int | None = None,
    workspace: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Relayed:
    """Gives a channel another session, and with that another memory.

    Args:
        user_permission: The user's words that allow it.
        deadline_s: The limit for the whole call.
        idle_timeout_s: How long a runner may print nothing; 600 by default, and 0 for no limit.
        mams_channel: The channel; `default` by default.
        mams_channel_description: The channel's new description.
        max_parallel: How many requests of one `invoke` may run at once; 8 by default.
        model: The model for this call alone.
        reasoning_effort: The effort for this call alone.
        require_served: Refuse a turn whose records do not show the served model.
        target_session_id: An existing session. By default a new one is begun.
        timeout_s: The limit for each runner process, and for each wait on a busy channel; 3600 by default.
        workspace: Where the search for the workspace starts, and the workspace itself if none is found.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Relayed",
        call(
            "mesh.dangerous-new-session",
            {
                "deadline_s": deadline_s,
                "idle_timeout_s": idle_timeout_s,
                "mams_channel": mams_channel,
                "mams_channel_description": mams_channel_description,
                "max_parallel": max_parallel,
                "model": model,
                "reasoning_effort": reasoning_effort,
                "require_served": require_served,
                "target_session_id": target_session_id,
                "timeout_s": timeout_s,
                "user_permission": user_permission,
                "workspace": workspace,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def execute_this_plan_part(
    approved_plan_part: str,
    *,
    approved_plan: str | None = None,
    deadline_s: int | None = None,
    fresh_user_message: str | None = None,
    idle_timeout_s: int | None = None,
    mams_channel: str | None = None,
    max_parallel: int | None = None,
    model: str | None = None,
    reasoning_effort: str | None = None,
    require_served: bool = False,
    sandbox_mode: str | None = None,
    timeout_s: int | None = None,
    workspace: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Relayed:
    """Has a channel carry out a part of a plan that another has approved.

    Args:
        approved_plan_part: The part.
        approved_plan: The whole plan's exact text, or its approval's id.
        deadline_s: The limit for the whole call.
        fresh_user_message: The user's own words, passed on unchanged.
        idle_timeout_s: How long a runner may print nothing; 600 by default, and 0 for no limit.
        mams_channel: The channel; `default` by default.
        max_parallel: How many requests of one `invoke` may run at once; 8 by default.
        model: The model for this call alone.
        reasoning_effort: The effort for this call alone.
        require_served: Refuse a turn whose records do not show the served model.
        sandbox_mode: `default` or `full-access`.
        timeout_s: The limit for each runner process, and for each wait on a busy channel; 3600 by default.
        workspace: Where the search for the workspace starts, and the workspace itself if none is found.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Relayed",
        call(
            "mesh.execute-this-plan-part",
            {
                "approved_plan": approved_plan,
                "approved_plan_part": approved_plan_part,
                "deadline_s": deadline_s,
                "fresh_user_message": fresh_user_message,
                "idle_timeout_s": idle_timeout_s,
                "mams_channel": mams_channel,
                "max_parallel": max_parallel,
                "model": model,
                "reasoning_effort": reasoning_effort,
                "require_served": require_served,
                "sandbox_mode": sandbox_mode,
                "timeout_s": timeout_s,
                "workspace": workspace,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def execute_this_plan(
    approved_plan: str,
    *,
    deadline_s: int | None = None,
    fresh_user_message: str | None = None,
    idle_timeout_s: int | None = None,
    mams_channel: str | None = None,
    max_parallel: int | None = None,
    model: str | None = None,
    reasoning_effort: str | None = None,
    require_served: bool = False,
    sandbox_mode: str | None = None,
    timeout_s: int | None = None,
    workspace: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Relayed:
    """Has a channel carry out a plan that another has approved.

    Args:
        approved_plan: The plan's exact text, or its approval's id.
        deadline_s: The limit for the whole call.
        fresh_user_message: The user's own words, passed on unchanged.
        idle_timeout_s: How long a runner may print nothing; 600 by default, and 0 for no limit.
        mams_channel: The channel; `default` by default.
        max_parallel: How many requests of one `invoke` may run at once; 8 by default.
        model: The model for this call alone.
        reasoning_effort: The effort for this call alone.
        require_served: Refuse a turn whose records do not show the served model.
        sandbox_mode: `default` or `full-access`.
        timeout_s: The limit for each runner process, and for each wait on a busy channel; 3600 by default.
        workspace: Where the search for the workspace starts, and the workspace itself if none is found.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Relayed",
        call(
            "mesh.execute-this-plan",
            {
                "approved_plan": approved_plan,
                "deadline_s": deadline_s,
                "fresh_user_message": fresh_user_message,
                "idle_timeout_s": idle_timeout_s,
                "mams_channel": mams_channel,
                "max_parallel": max_parallel,
                "model": model,
                "reasoning_effort": reasoning_effort,
                "require_served": require_served,
                "sandbox_mode": sandbox_mode,
                "timeout_s": timeout_s,
                "workspace": workspace,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def grant(
    *,
    ceiling: onrecord.types.Sandbox | None = None,
    gated: bool | None = None,
    mams_channel: str | None = None,
    needs_person: bool | None = None,
    reason: str | None = None,
    workspace: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.ChannelStatus:
    """Sets what a channel may do. It is for a person, and is logged.

    Args:
        ceiling: The widest sandbox that it may get.
        gated: Whether it needs an approval to execute.
        mams_channel: The channel; `default` by default.
        needs_person: For the whole workspace: whether a plan needs a person's approval too, which `answer`
            gives.
        reason: Why, for the log.
        workspace: Where the search for the workspace starts.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.ChannelStatus",
        call(
            "mesh.grant",
            {
                "ceiling": ceiling,
                "gated": gated,
                "mams_channel": mams_channel,
                "needs_person": needs_person,
                "reason": reason,
                "workspace": workspace,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def install_skill(
    agent: str,
    *,
    directory: StrPath | None = None,
    force: bool = False,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.InstalledSkill:
    """Writes the skill through which a calling agent relays its work.

    Args:
        agent: The caller: `claude` or `codex`.
        directory: The skill's folder. By default `mad-agent-mesh` among that agent's skills for this user.
        force: Replace files that onrecord did not write.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.InstalledSkill",
        call(
            "mesh.install-skill",
            {"agent": agent, "directory": directory, "force": force},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def interrupt(
    *,
    mams_channel: str | None = None,
    reason: str | None = None,
    workspace: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Relayed:
    """Stops a channel's running turn. Its session is kept.

    Args:
        mams_channel: The channel; `default` by default.
        reason: Why.
        workspace: Where the search for the workspace starts.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Relayed",
        call(
            "mesh.interrupt",
            {"mams_channel": mams_channel, "reason": reason, "workspace": workspace},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def invoke(
    requests: Sequence[Any],
    *,
    deadline_s: int | None = None,
    idle_timeout_s: int | None = None,
    mams_channel: str | None = None,
    max_parallel: int | None = None,
    model: str | None = None,
    reasoning_effort: str | None = None,
    require_served: bool = False,
    timeout_s: int | None = None,
    workspace: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Relayed:
    """Runs several commands: at once if none executes, and else in order.

    Args:
        requests: Each has `command`, `input` and perhaps `mams_channel`.
        deadline_s: The limit for the whole call.
        idle_timeout_s: How long a runner may print nothing; 600 by default, and 0 for no limit.
        mams_channel: The channel; `default` by default.
        max_parallel: How many requests of one `invoke` may run at once; 8 by default.
        model: The model for this call alone.
        reasoning_effort: The effort for this call alone.
        require_served: Refuse a turn whose records do not show the served model.
        timeout_s: The limit for each runner process, and for each wait on a busy channel; 3600 by default.
        workspace: Where the search for the workspace starts, and the workspace itself if none is found.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Relayed",
        call(
            "mesh.invoke",
            {
                "deadline_s": deadline_s,
                "idle_timeout_s": idle_timeout_s,
                "mams_channel": mams_channel,
                "max_parallel": max_parallel,
                "model": model,
                "reasoning_effort": reasoning_effort,
                "requests": requests,
                "require_served": require_served,
                "timeout_s": timeout_s,
                "workspace": workspace,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def log(
    *,
    after: int | None = None,
    limit: int | None = None,
    mams_channel: str | None = None,
    workspace: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.MeshLog:
    """A page of the workspace's log, oldest first.

    Args:
        after: The entries after this number. By default, the latest.
        limit: The most entries; 100 by default, and at most 1000.
        mams_channel: Only this channel's entries.
        workspace: Where the search for the workspace starts.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.MeshLog",
        call(
            "mesh.log",
            {"after": after, "limit": limit, "mams_channel": mams_channel, "workspace": workspace},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def relay(
    command: str,
    stdin: str,
    *,
    deadline_s: int | None = None,
    idle_timeout_s: int | None = None,
    mams_channel: str | None = None,
    max_parallel: int | None = None,
    model: str | None = None,
    reasoning_effort: str | None = None,
    require_served: bool = False,
    timeout_s: int | None = None,
    workspace: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Relayed:
    """Any command but `status`, `log`, `grant`, `answer` and `install-skill`, with its input as the CLI reads it.

    Args:
        command: Its name.
        stdin: The text of one JSON object.
        deadline_s: The limit for the whole call.
        idle_timeout_s: How long a runner may print nothing; 600 by default, and 0 for no limit.
        mams_channel: The channel; `default` by default.
        max_parallel: How many requests of one `invoke` may run at once; 8 by default.
        model: The model for this call alone.
        reasoning_effort: The effort for this call alone.
        require_served: Refuse a turn whose records do not show the served model.
        timeout_s: The limit for each runner process, and for each wait on a busy channel; 3600 by default.
        workspace: Where the search for the workspace starts, and the workspace itself if none is found.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Relayed",
        call(
            "mesh.relay",
            {
                "command": command,
                "deadline_s": deadline_s,
                "idle_timeout_s": idle_timeout_s,
                "mams_channel": mams_channel,
                "max_parallel": max_parallel,
                "model": model,
                "reasoning_effort": reasoning_effort,
                "require_served": require_served,
                "stdin": stdin,
                "timeout_s": timeout_s,
                "workspace": workspace,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def review_this_plan(
    plan_for_review: str,
    *,
    deadline_s: int | None = None,
    fresh_user_message: str | None = None,
    idle_timeout_s: int | None = None,
    mams_channel: str | None = None,
    max_parallel: int | None = None,
    model: str | None = None,
    new_information: str | None = None,
    reasoning_effort: str | None = None,
    require_served: bool = False,
    timeout_s: int | None = None,
    workspace: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Relayed:
    """Has a channel approve or reject exactly this plan.

    Args:
        plan_for_review: The plan.
        deadline_s: The limit for the whole call.
        fresh_user_message: The user's own words, passed on unchanged.
        idle_timeout_s: How long a runner may print nothing; 600 by default, and 0 for no limit.
        mams_channel: The channel; `default` by default.
        max_parallel: How many requests of one `invoke` may run at once; 8 by default.
        model: The model for this call alone.
        new_information: What has changed since its last review.
        reasoning_effort: The effort for this call alone.
        require_served: Refuse a turn whose records do not show the served model.
        timeout_s: The limit for each runner process, and for each wait on a busy channel; 3600 by default.
        workspace: Where the search for the workspace starts, and the workspace itself if none is found.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Relayed",
        call(
            "mesh.review-this-plan",
            {
                "deadline_s": deadline_s,
                "fresh_user_message": fresh_user_message,
                "idle_timeout_s": idle_timeout_s,
                "mams_channel": mams_channel,
                "max_parallel": max_parallel,
                "model": model,
                "new_information": new_information,
                "plan_for_review": plan_for_review,
                "reasoning_effort": reasoning_effort,
                "require_served": require_served,
                "timeout_s": timeout_s,
                "workspace": workspace,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def review_this_work(
    work_for_review: str,
    *,
    deadline_s: int | None = None,
    fresh_user_message: str | None = None,
    idle_timeout_s: int | None = None,
    mams_channel: str | None = None,
    max_parallel: int | None = None,
    model: str | None = None,
    new_information: str | None = None,
    reasoning_effort: str | None = None,
    require_served: bool = False,
    timeout_s: int | None = None,
    workspace: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Relayed:
    """Has a channel approve or reject the workspace as it now is.

    Args:
        work_for_review: What was done.
        deadline_s: The limit for the whole call.
        fresh_user_message: The user's own words, passed on unchanged.
        idle_timeout_s: How long a runner may print nothing; 600 by default, and 0 for no limit.
        mams_channel: The channel; `default` by default.
        max_parallel: How many requests of one `invoke` may run at once; 8 by default.
        model: The model for this call alone.
        new_information: What has changed since its last review.
        reasoning_effort: The effort for this call alone.
        require_served: Refuse a turn whose records do not show the served model.
        timeout_s: The limit for each runner process, and for each wait on a busy channel; 3600 by default.
        workspace: Where the search for the workspace starts, and the workspace itself if none is found.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Relayed",
        call(
            "mesh.review-this-work",
            {
                "deadline_s": deadline_s,
                "fresh_user_message": fresh_user_message,
                "idle_timeout_s": idle_timeout_s,
                "mams_channel": mams_channel,
                "max_parallel": max_parallel,
                "model": model,
                "new_information": new_information,
                "reasoning_effort": reasoning_effort,
                "require_served": require_served,
                "timeout_s": timeout_s,
                "work_for_review": work_for_review,
                "workspace": workspace,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def status(
    *,
    workspace: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.MeshStatus:
    """Lists the channels, the standing approvals, the unreviewed work and the open questions.

    Args:
        workspace: Where the search for the workspace starts.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.MeshStatus", call("mesh.status", {"workspace": workspace}, cwd, on_event, cancel, run_process)
    )


def sync(
    sync_message: str,
    *,
    deadline_s: int | None = None,
    fresh_user_message: str | None = None,
    idle_timeout_s: int | None = None,
    mams_channel: str | None = None,
    max_parallel: int | None = None,
    model: str | None = None,
    reasoning_effort: str | None = None,
    require_served: bool = False,
    stage_context: str | None = None,
    timeout_s: int | None = None,
    workspace: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Relayed:
    """Discusses something with a channel, which may only read.

    Args:
        sync_message: What to tell it.
        deadline_s: The limit for the whole call.
        fresh_user_message: The user's own words, passed on unchanged.
        idle_timeout_s: How long a runner may print nothing; 600 by default, and 0 for no limit.
        mams_channel: The channel; `default` by default.
        max_parallel: How many requests of one `invoke` may run at once; 8 by default.
        model: The model for this call alone.
        reasoning_effort: The effort for this call alone.
        require_served: Refuse a turn whose records do not show the served model.
        stage_context: `plan` (the default) or `execution`.
        timeout_s: The limit for each runner process, and for each wait on a busy channel; 3600 by default.
        workspace: Where the search for the workspace starts, and the workspace itself if none is found.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Relayed",
        call(
            "mesh.sync",
            {
                "deadline_s": deadline_s,
                "fresh_user_message": fresh_user_message,
                "idle_timeout_s": idle_timeout_s,
                "mams_channel": mams_channel,
                "max_parallel": max_parallel,
                "model": model,
                "reasoning_effort": reasoning_effort,
                "require_served": require_served,
                "stage_context": stage_context,
                "sync_message": sync_message,
                "timeout_s": timeout_s,
                "workspace": workspace,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )
