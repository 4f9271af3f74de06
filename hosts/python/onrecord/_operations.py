"""One function for each operation. Generated from schemas/ by `make generate`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import cast

import onrecord

from ._call import CancelEvent, RunProcess, StrPath, call

__all__ = [
    "absent",
    "answer",
    "apply",
    "approve",
    "audit",
    "decide",
    "demo",
    "dismiss",
    "doctor",
    "export_dialogue",
    "find",
    "findings",
    "fix",
    "inbox",
    "init",
    "install",
    "list_dialogues",
    "new_definition",
    "post",
    "recheck",
    "reopen",
    "review",
    "run",
    "setup",
    "show",
    "stats",
    "status",
    "sync",
    "trial",
    "validate",
    "verify",
]


def answer(
    dialogue: StrPath,
    *,
    author: str | None = None,
    id: str | None = None,
    message: str | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.FindingList:
    """Puts the author's answer to a finding on the record. It changes no status, and the next reviewers are given it.

    Args:
        dialogue: A name or a folder.
        author: The agent that answers. By default, the name that Git has for you.
        id: The finding, as in `F1`.
        message: What was done about it, or why it is no fault.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.FindingList",
        call(
            "app.answer",
            {"author": author, "dialogue": dialogue, "id": id, "message": message},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def apply(
    dialogue: StrPath,
    *,
    allow: Sequence[str] = (),
    dry_run: bool = False,
    id: str | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Applied:
    """Puts a finding's test and fix into the working tree: all of it, or nothing.

    Args:
        dialogue: A name, a folder or a record file.
        allow: Paths to write although they could run by themselves or set policy, or are ignored by Git.
        dry_run: Only give them, and say what would be written.
        id: The finding, as in `F1`; or several, as in `F1,F2`.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Applied",
        call(
            "app.apply",
            {"allow": allow, "dialogue": dialogue, "dry_run": dry_run, "id": id},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def approve(
    dialogue: StrPath,
    *,
    allow_secrets: Sequence[str] = (),
    despite: Sequence[onrecord.types.ObstacleKind] = (),
    dry_run: bool = False,
    message: str | None = None,
    set_aside: Sequence[str] = (),
    sign: StrPath | None = None,
    unseen: Sequence[str] = (),
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Approval:
    """Signs an approval, unless something stands in its way that the request does not rule on.

    Args:
        dialogue: A review or a branch. By default, the newest review of this branch.
        allow_secrets: Fingerprints of false alarms from the credential scan.
        despite: Kinds of obstacle to approve in spite of. Only those that are a matter of judgement can be
            named.
        dry_run: Record nothing, and only give the obstacles.
        message: The reasons.
        set_aside: Records of the same change that cannot be read, and that the approval goes past.
        sign: An SSH key's file. By default, Git's `user.signingkey`.
        unseen: Files that no seat saw, and that the approval accepts all the same.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Approval",
        call(
            "app.approve",
            {
                "allow_secrets": allow_secrets,
                "despite": despite,
                "dialogue": dialogue,
                "dry_run": dry_run,
                "message": message,
                "set_aside": set_aside,
                "sign": sign,
                "unseen": unseen,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def audit(
    *,
    allowed_signers: StrPath | None = None,
    html: str | None = None,
    range: str | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Audit:
    """Holds each change on a range's first-parent line to the policy and the signers of its own base.

    Args:
        allowed_signers: An OpenSSH allowed-signers file, in place of each policy's.
        html: Also write one page for an auditor to this file.
        range: `OLDER..NEWER`.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Audit",
        call(
            "app.audit",
            {"allowed_signers": allowed_signers, "html": html, "range": range},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def demo(
    *,
    directory: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Demo:
    """Runs a whole dialogue on scripted runtimes, in a new repository.

    Args:
        directory: A new or empty folder. By default, one in the temporary directory.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast("onrecord.types.Demo", call("app.demo", {"directory": directory}, cwd, on_event, cancel, run_process))


def dismiss(
    dialogue: StrPath,
    ids: Sequence[str],
    message: str,
    *,
    allow_secrets: Sequence[str] = (),
    always: bool = False,
    sign: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.FindingList:
    """Overrules findings. They then block nothing, in this review or a later one of the same change.

    Args:
        dialogue: A name or a folder.
        ids: The findings, as in `F1`.
        message: Why. Later reviewers are told.
        allow_secrets: Fingerprints of false alarms from the credential scan.
        always: Also write the ruling into `REVIEW.md`, for you to commit. Reviewers of later changes are then
            given it.
        sign: Sign it with this SSH key, so that it counts in other clones too.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.FindingList",
        call(
            "app.dismiss",
            {
                "allow_secrets": allow_secrets,
                "always": always,
                "dialogue": dialogue,
                "ids": ids,
                "message": message,
                "sign": sign,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def doctor(
    *,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Checkup:
    """Looks at Git and the installed agent CLIs. It makes no model call.

    Args:
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast("onrecord.types.Checkup", call("app.doctor", {}, cwd, on_event, cancel, run_process))


def export_dialogue(
    dialogue: StrPath,
    *,
    allow_secrets: Sequence[str] = (),
    allowed_signers: StrPath | None = None,
    force: bool = False,
    format: onrecord.types.ExportFormat | None = None,
    output: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Export:
    """Gives a record in a form to pass on.

    Args:
        dialogue: A name, a folder or a record file.
        allow_secrets: Fingerprints of false alarms from the credential scan.
        allowed_signers: Name the signer by this file, and require a signature from it.
        force: Replace `output` even if it is no earlier export.
        format: Markdown by default.
        output: The file to write. Without one, the text is only returned.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Export",
        call(
            "app.export",
            {
                "allow_secrets": allow_secrets,
                "allowed_signers": allowed_signers,
                "dialogue": dialogue,
                "force": force,
                "format": format,
                "output": output,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def find(
    revision: str,
    *,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Coverage:
    """Finds the reviews that cover a commit, or each commit of a range.

    Args:
        revision: A commit, or `BASE..HEAD`.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast("onrecord.types.Coverage", call("app.find", {"revision": revision}, cwd, on_event, cancel, run_process))


def findings(
    dialogue: StrPath | None = None,
    *,
    merge: Sequence[str] = (),
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.FindingList:
    """A review's findings, or those of SARIF files, merged and ranked.

    Args:
        dialogue: A name, a folder or a record file.
        merge: SARIF files to merge, in place of a review.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.FindingList",
        call("app.findings", {"dialogue": dialogue, "merge": merge}, cwd, on_event, cancel, run_process),
    )


def fix(
    dialogue: StrPath,
    *,
    definition: StrPath | None = None,
    ids: Sequence[str] = (),
    limits: onrecord.types.Limits | None = None,
    timeout_seconds: int | None = None,
    with_: str | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Fixes:
    """Fixes findings on a confined copy, commits each fix that its tests bear out, and has the commits reviewed.

    Args:
        dialogue: A review or a branch. By default, the newest review of this branch.
        definition: A protocol of your own for the next reviews. By default they have the seats of the last.
        ids: The findings, as in `F1`. By default, all that are open and major or critical.
        limits: What the fixer and the next reviews may spend together.
        timeout_seconds: The deadline for each turn.
        with_: The fixer, as `RUNTIME[:MODEL]`. By default, the review's first seat.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Fixes",
        call(
            "app.fix",
            {
                "definition": definition,
                "dialogue": dialogue,
                "ids": ids,
                "limits": limits,
                "timeout_seconds": timeout_seconds,
                "with": with_,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def inbox(
    *,
    cannot_decide: bool = False,
    principal: str | None = None,
    store: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
    hooks: onrecord.types.Hooks | None = None,
) -> onrecord.types.Inbox:
    """Lists all that waits for a person: dialogues, gates, questions and unread mail.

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
        "onrecord.types.Inbox",
        call(
            "app.inbox",
            {"cannot_decide": cannot_decide, "principal": principal, "store": store},
            cwd,
            on_event,
            cancel,
            run_process,
            hooks,
        ),
    )


def install(
    *,
    agents: Sequence[str] = (),
    dry_run: bool = False,
    plan_hook: bool | None = None,
    remove: bool = False,
    with_: Sequence[str] = (),
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Installation:
    """Gives agent CLIs the review tools and a skill, in the user's own settings. It can be repeated.

    Args:
        agents: `claude`, `codex`, `gemini` or `opencode`.
        dry_run: Only say what would change.
        plan_hook: Whether Claude Code has each plan reviewed before it presents it. By default, that stays as
            it is.
        remove: Take all of it out again.
        with_: The seats of the reviews that they start, each `RUNTIME[:MODEL]`. By default, the
            configuration's.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Installation",
        call(
            "app.install",
            {"agents": agents, "dry_run": dry_run, "plan_hook": plan_hook, "remove": remove, "with": with_},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def new_definition(
    *,
    continues: StrPath | None = None,
    output: StrPath | None = None,
    preset: str | None = None,
    with_: Sequence[str] = (),
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Template:
    """Writes a definition to start from.

    Args:
        continues: A dialogue whose last turn this one follows on from.
        output: The file to create. Without one, the text is only returned.
        preset: `design`, `code` or `challenge`.
        with_: The seats, each `RUNTIME[:MODEL]`.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Template",
        call(
            "app.new",
            {"continues": continues, "output": output, "preset": preset, "with": with_},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def post(
    dialogue: StrPath,
    *,
    forge: onrecord.types.ForgeKind | None = None,
    pull: int | None = None,
    remote: str | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Posted:
    """Posts a review's summary and inline comments, or brings those that are there up to date.

    Args:
        dialogue: A review or a branch. By default, the newest review of this branch.
        forge: What kind of forge that is. By default its host says, or else Git's `onrecord.forge`.
        pull: The pull request's number. By default, the open one whose head is the reviewed commit.
        remote: The remote whose forge has the pull request; `origin` by default.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Posted",
        call(
            "app.post",
            {"dialogue": dialogue, "forge": forge, "pull": pull, "remote": remote},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def recheck(
    dialogue: StrPath,
    *,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Recheck:
    """Runs a review's reproduced tests on the working tree, confined. It makes no model call, and records nothing.

    Args:
        dialogue: A name, a folder or a record file.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Recheck", call("app.recheck", {"dialogue": dialogue}, cwd, on_event, cancel, run_process)
    )


def reopen(
    dialogue: StrPath,
    ids: Sequence[str],
    *,
    allow_secrets: Sequence[str] = (),
    message: str | None = None,
    sign: StrPath | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.FindingList:
    """Opens findings again that were dismissed, withdrawn or taken for fixed.

    Args:
        dialogue: A name or a folder.
        ids: The findings, as in `F1`.
        allow_secrets: Fingerprints of false alarms from the credential scan.
        message: Why. Later reviewers are told.
        sign: Sign it with this SSH key. A review that is decided takes only signed rulings.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.FindingList",
        call(
            "app.reopen",
            {"allow_secrets": allow_secrets, "dialogue": dialogue, "ids": ids, "message": message, "sign": sign},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def review(
    files: Sequence[StrPath] = (),
    *,
    after: StrPath | None = None,
    allow_secrets: Sequence[str] = (),
    asked_by: str | None = None,
    asked_in: str | None = None,
    branch: str | None = None,
    definition: StrPath | None = None,
    diff: str | None = None,
    dry_run: bool = False,
    fail_on: onrecord.types.FailOn | None = None,
    fresh: bool = False,
    if_changed: bool = False,
    imports: Sequence[str] = (),
    limits: onrecord.types.Limits | None = None,
    mesh: str | None = None,
    message: str | None = None,
    name: str | None = None,
    owner_keys: Sequence[StrPath] = (),
    preset: str | None = None,
    prove: bool | None = None,
    question: str | None = None,
    require_distinct_models: bool = False,
    require_served: bool = False,
    rounds: int | None = None,
    seats: Mapping[str, onrecord.types.SeatOptions] | None = None,
    staged: bool = False,
    stop_early: bool | None = None,
    text: str | None = None,
    timeout_seconds: int | None = None,
    unless_reviewed: bool = False,
    with_: Sequence[str] = (),
    word_limit: int | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.ReviewReport:
    """Starts a review and runs it to its end. What is left out comes from `onrecord.toml`.

    Args:
        files: Files or folders to review, committed or not. With `diff`, they narrow the change.
        after: Follow on from this review, with its findings and rulings. By default, the last one of the same
            change.
        allow_secrets: Fingerprints of false alarms from the credential scan.
        asked_by: The agent that asks, if no person does. It is then no seat by default, the caps apply, and
            `name` only leads the name.
        asked_in: With `asked_by`: where the server that was asked began. The review must be in a worktree of
            that repository.
        branch: Take the files or the change from this revision instead of the working tree.
        definition: A protocol of your own, as a JSON or TOML file, in place of `with` and a preset.
        diff: Review the change since this revision. With no files either, since the default branch.
        dry_run: Only say what would go where.
        fail_on: Set `tripped` on this standing.
        fresh: Carry no findings forward.
        if_changed: Give a finished review of the same change by the same seats, if there is one, in place of a
            new one.
        imports: SARIF files whose results the seats are to confirm or refute.
        limits: What the review may spend.
        mesh: A mesh's workspace. Its last plan, that plan's approval and the review of the work become the
            author's message.
        message: What the author says of the subject. Reviewers get it as a claim to check, as they do commit
            messages.
        name: The dialogue's name. By default, the next free one for this subject.
        owner_keys: Public keys, or `.pub` files. Only a decision signed by one of them is taken.
        preset: `design`, `code` or `challenge`.
        prove: Ask the reviewers for a test of each grave finding, and run those, confined.
        question: What the reviewers should answer.
        require_distinct_models: Refuse a turn by a model that another seat has had.
        require_served: Refuse a turn whose records do not show the served model.
        rounds: Hold this many full rounds. By default a change gets one and a check, and files get two.
        seats: Options by seat.
        staged: Take the change up to the index, and leave out the edits that are not staged.
        stop_early: Skip the later rounds if the first leaves nothing to discuss.
        text: A text to review, such as a plan. Its first line names the review.
        timeout_seconds: The deadline for each turn.
        unless_reviewed: With `asked_by`: refuse with `already-exists`, and the review's name as `observed`, if
            exactly this has been reviewed. Only reviews that ask for changes then count as a row, since it is
            for a hook that shows its user all others.
        with_: The seats, each `RUNTIME[:MODEL]`. By default the project's, else your own, else two installed
            CLIs.
        word_limit: The most words in a turn.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.ReviewReport",
        call(
            "app.review",
            {
                "after": after,
                "allow_secrets": allow_secrets,
                "asked_by": asked_by,
                "asked_in": asked_in,
                "branch": branch,
                "definition": definition,
                "diff": diff,
                "dry_run": dry_run,
                "fail_on": fail_on,
                "files": files,
                "fresh": fresh,
                "if_changed": if_changed,
                "imports": imports,
                "limits": limits,
                "mesh": mesh,
                "message": message,
                "name": name,
                "owner_keys": owner_keys,
                "preset": preset,
                "prove": prove,
                "question": question,
                "require_distinct_models": require_distinct_models,
                "require_served": require_served,
                "rounds": rounds,
                "seats": seats,
                "staged": staged,
                "stop_early": stop_early,
                "text": text,
                "timeout_seconds": timeout_seconds,
                "unless_reviewed": unless_reviewed,
                "with": with_,
                "word_limit": word_limit,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def run(
    dialogue: StrPath,
    *,
    actor: str | None = None,
    all: bool = False,
    allow_secrets: Sequence[str] = (),
    fail_on: onrecord.types.FailOn | None = None,
    launch: bool = False,
    limits: onrecord.types.Limits | None = None,
    model_aliases: Mapping[str, Sequence[str]] | None = None,
    substitution_reason: str | None = None,
    timeout_seconds: int | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.RunReport:
    """Plans or launches the next turn, or the next blind group.

    Args:
        dialogue: A name or a folder.
        actor: Run only this actor. It must be next, or a substitute for one who is.
        all: Go on until the schedule is used up.
        allow_secrets: Fingerprints of false alarms from the credential scan.
        fail_on: Set `tripped` on this standing.
        launch: Without this, nothing is started or written.
        limits: For a review: limits for this run, in place of those that it began with.
        model_aliases: For an actor, names that answered and that you accept as its model. The record says that
            you did.
        substitution_reason: Why a substitute runs; one of the turn's frozen reasons.
        timeout_seconds: The deadline for each process, in place of the seat's own.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.RunReport",
        call(
            "app.run",
            {
                "actor": actor,
                "all": all,
                "allow_secrets": allow_secrets,
                "dialogue": dialogue,
                "fail_on": fail_on,
                "launch": launch,
                "limits": limits,
                "model_aliases": model_aliases,
                "substitution_reason": substitution_reason,
                "timeout_seconds": timeout_seconds,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def setup(
    *,
    personal: bool = False,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Setup:
    """Checks the installed agent CLIs, and writes a configuration that seats them. It makes no model call.

    Args:
        personal: Write your own configuration, for every repository, in place of the project's.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast("onrecord.types.Setup", call("app.setup", {"personal": personal}, cwd, on_event, cancel, run_process))


def stats(
    *,
    since: str | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Stats:
    """What each model has found and cost, over this repository's reviews.

    Args:
        since: Only reviews begun since this date, or within a span such as `30d`.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast("onrecord.types.Stats", call("app.stats", {"since": since}, cwd, on_event, cancel, run_process))


def sync(
    remote: str | None = None,
    *,
    all: bool = False,
    dry_run: bool = False,
    prune: bool = False,
    reviews: Sequence[str] = (),
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Synced:
    """Fetches and pushes the records, never by force.

    Args:
        remote: A remote's name; `origin` by default.
        all: Push every valid record.
        dry_run: Fetch, and only say what would be pushed and what would stay.
        prune: Also delete each local branch whose review is decided, and which the remote has.
        reviews: Also push these, whatever they are reviews of.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Synced",
        call(
            "app.sync",
            {"all": all, "dry_run": dry_run, "prune": prune, "remote": remote, "reviews": reviews},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def trial(
    *,
    cases: int | None = None,
    dry_run: bool = False,
    fresh: bool = False,
    html: str | None = None,
    limits: onrecord.types.Limits | None = None,
    split: str | None = None,
    timeout_seconds: int | None = None,
    with_: Sequence[str] = (),
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Trial:
    """Finds past bugs, has each seat review the changes that brought them, and says which seats earn their cost.

    Args:
        cases: The most bugs to try; 30 by default. Half as many quiet changes come on top.
        dry_run: Only list the cases and the expected cost. It runs tests, and calls no model.
        fresh: Forget the test runs and the reviews that earlier trials have kept.
        html: Where to write the page. By default, under `.git/onrecord/trial`.
        limits: What all its reviews may spend together, those of earlier runs included.
        split: The date that parts the older cases from the newer. By default, that of the middle one.
        timeout_seconds: The deadline for each turn.
        with_: The seats, each `RUNTIME[:MODEL]`. By default, those of a review.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Trial",
        call(
            "app.trial",
            {
                "cases": cases,
                "dry_run": dry_run,
                "fresh": fresh,
                "html": html,
                "limits": limits,
                "split": split,
                "timeout_seconds": timeout_seconds,
                "with": with_,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def verify(
    diff: str | None = None,
    *,
    allowed_signers: StrPath | None = None,
    branch: str | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Verification:
    """Checks that exactly this change has a valid, approving decision by an allowed key.

    Args:
        diff: What the change is to be merged into. The policy is read from there. By default, the default
            branch.
        allowed_signers: An OpenSSH allowed-signers file, in place of the policy's. One in the repository is
            read from the base.
        branch: Take the change from this revision instead of the working tree.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Verification",
        call(
            "app.verify",
            {"allowed_signers": allowed_signers, "branch": branch, "diff": diff},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def absent(
    dialogue: StrPath,
    *,
    actor: str | None = None,
    reason: str | None = None,
    remaining: bool = False,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.RunReport:
    """Records that a seat gave no answer, which uses up its turn.

    Args:
        dialogue: A name or a folder.
        actor: The seat. Without one, every seat that has yet to answer.
        reason: Why, for the record.
        remaining: Its later turns too.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.RunReport",
        call(
            "dialogue.absent",
            {"actor": actor, "dialogue": dialogue, "reason": reason, "remaining": remaining},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def decide(
    dialogue: StrPath,
    value: str | None = None,
    *,
    allow_secrets: Sequence[str] = (),
    dry_run: bool = False,
    file: StrPath | None = None,
    message: str | None = None,
    set_aside: Sequence[str] = (),
    sign: StrPath | None = None,
    unseen: Sequence[str] = (),
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Status:
    """Records the owner's decision and closes the dialogue. A review can take further decisions and signatures.

    Args:
        dialogue: A name or a folder.
        value: One of the definition's `owner_decisions`, in any letter case.
        allow_secrets: Fingerprints of false alarms from the credential scan.
        dry_run: Record nothing, and only say what `verify` would refuse.
        file: A file with a `Decision:` line, in place of `value`.
        message: The reasons, to go with `value`.
        set_aside: Records of the same change that cannot be read, and that the decision goes past.
        sign: Sign it with this SSH key: a private key, or a public one whose other half an agent holds.
        unseen: Files that no seat saw, and that the decision accepts all the same.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Status",
        call(
            "dialogue.decide",
            {
                "allow_secrets": allow_secrets,
                "dialogue": dialogue,
                "dry_run": dry_run,
                "file": file,
                "message": message,
                "set_aside": set_aside,
                "sign": sign,
                "unseen": unseen,
                "value": value,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def init(
    definition: StrPath,
    *,
    allow_secrets: Sequence[str] = (),
    dialogue: StrPath | None = None,
    name: str | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Status:
    """Checks a definition, freezes it and commits it.

    Args:
        definition: The definition, as a JSON or TOML file.
        allow_secrets: Fingerprints of false alarms from the credential scan.
        dialogue: Keep the dialogue in this folder of the current branch.
        name: Keep the dialogue on the branch `onrecord/NAME`.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Status",
        call(
            "dialogue.init",
            {"allow_secrets": allow_secrets, "definition": definition, "dialogue": dialogue, "name": name},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def list_dialogues(
    *,
    author: str | None = None,
    since: str | None = None,
    state: str | None = None,
    text: str | None = None,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Listing:
    """The dialogues of this repository.

    Args:
        author: Part of the name of whoever began it.
        since: Only those that changed since this date, or within a span such as `30d`.
        state: `open`, `ready`, `decided`, `blocked` or `diverged`; a decision; or the outcome of one that has
            none.
        text: Words that all stand in its name, question, commits, paths or findings.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Listing",
        call(
            "dialogue.list",
            {"author": author, "since": since, "state": state, "text": text},
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )


def show(
    dialogue: StrPath,
    *,
    compare: bool = False,
    plan_hook: bool = False,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Show:
    """A dialogue's summary and turns.

    Args:
        dialogue: A name, a folder or a record file.
        compare: Also warn if the work has moved on since the review.
        plan_hook: Assess it for a hook that sends a plan back. Then only a grave finding blocks.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Show",
        call(
            "dialogue.show",
            {"compare": compare, "dialogue": dialogue, "plan_hook": plan_hook},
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
) -> onrecord.types.Status:
    """Where a dialogue stands.

    Args:
        dialogue: A name or a folder.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Status", call("dialogue.status", {"dialogue": dialogue}, cwd, on_event, cancel, run_process)
    )


def validate(
    dialogue: StrPath,
    *,
    allowed_signers: StrPath | None = None,
    require_served: bool = False,
    subject: bool = False,
    cwd: StrPath | None = None,
    on_event: Callable[[onrecord.types.Event], object] | None = None,
    cancel: CancelEvent | None = None,
    run_process: RunProcess | None = None,
) -> onrecord.types.Validation:
    """Replays a dialogue's history and checks every rule again.

    Args:
        dialogue: A name, a folder or a record file.
        allowed_signers: Also require a decision signed by a key in this file, which is in OpenSSH's format.
        require_served: Also refuse a turn whose records do not show the served model.
        subject: Also require that the working tree still holds the files that were reviewed.
        cwd: Where paths start from, and whose repository holds the names.
        on_event: Gets progress. If it raises, the call stops and raises that.
        cancel: A `threading.Event` that stops the call once it is set.
        run_process: Runs every process but Git, in place of onrecord.
    """
    return cast(
        "onrecord.types.Validation",
        call(
            "dialogue.validate",
            {
                "allowed_signers": allowed_signers,
                "dialogue": dialogue,
                "require_served": require_served,
                "subject": subject,
            },
            cwd,
            on_event,
            cancel,
            run_process,
        ),
    )
