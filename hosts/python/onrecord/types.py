"""The dictionaries that the functions take and return. Generated from schemas/ by `make generate`."""

from __future__ import annotations

from typing import Literal, TypedDict


class Absence(TypedDict):
    """A turn that was used up with no answer."""

    actor_id: str
    """The seat."""
    reason: str
    """The reason that was given."""
    recorded_at: str
    """When it was recorded, in UTC."""
    round_id: str
    """Its place in the schedule."""


class Checkup(TypedDict):
    """What is installed."""

    git_identity: str | None
    """The name that commits would carry."""
    ok: bool
    """Whether a review could start here."""
    problems: list[Refusal]
    """What stands in its way."""
    runtimes: list[InstalledRuntime]
    """Each agent CLI that onrecord can drive."""


class CommitSignature(TypedDict):
    """A commit of the record that carries a Git signature."""

    commit: str
    """The commit."""
    signer: str
    """The signer or the key's fingerprint."""
    state: str
    """`trusted`, `untrusted` (good, by a key that Git does not know), `unchecked` or `bad`."""


class CommittedEvent(TypedDict):
    """These turns became part of the record."""

    commit: str
    event: Literal["committed"]
    round_ids: list[str]


class CreatedEvent(TypedDict):
    """A dialogue was committed."""

    dialogue: str
    event: Literal["created"]
    turns: int


class Decision(TypedDict):
    """The owner's decision."""

    caller_identity: str
    """`unverified`, or `externally-verified` if the owner proof command passed."""
    commit: str | None
    """Its commit."""
    decided_at: str
    """When, in UTC."""
    open_findings: list[Finding]
    """The findings that were open at the time."""
    owner: str
    """The owner that the definition names."""
    signature: DecisionSignature | None
    """Its signature, if it has one."""
    text: str
    """The text of `OWNER-DECISION.md`."""
    value: str
    """One of the definition's `owner_decisions`."""


class DecisionSignature(TypedDict):
    """The owner's signature on a decision. It has been verified against the record."""

    fingerprint: str
    """The key's fingerprint, as `ssh-keygen -l` prints it."""
    key: str
    """The public key, as in a `.pub` file."""
    principals: str | None
    """Whose key the allowed signers say it is."""
    trust: Trust
    """Who says that the key is the owner's."""


class Demo(TypedDict):
    """What the demo did."""

    directory: str
    """Its repository, which is left in place."""
    ok: bool
    """Whether it validates."""
    record: Show
    """The finished dialogue."""
    steps: list[DemoStep]
    """Its steps, in order."""


class DemoStep(TypedDict):
    """One step of the demo."""

    command: str
    """The command that does the same."""
    refusal: Refusal | None
    """The refusal, where one is the point."""
    result: str
    """What came of it."""
    title: str
    """What it shows."""


class Export(TypedDict):
    """A record in another form."""

    ok: bool
    """Whether the record is valid. An export for people says so itself if it is not."""
    output: str | None
    """The file that was written."""
    text: str | None
    """The export, if no file was named."""


class FailedAttempt(TypedDict):
    """A launch that gave no turn."""

    actor_id: str
    """Who ran."""
    code: str
    """The refusal's code, or `interrupted` if its runner died."""
    duration_ms: int
    """How long it ran."""
    id: str
    """Random, and unique to the attempt."""
    round_id: str
    """The turn that it was for."""
    started_ms: int
    """Milliseconds since the Unix epoch."""
    usage: Usage
    """What it used."""


class Finding(TypedDict):
    """Something that a reviewer found."""

    actor_id: str
    """Who reports it."""
    detail: str | None
    """More about it."""
    file: str | None
    """Where it is."""
    line: int | None
    """The line in that file."""
    round_id: str
    """The turn that reports it."""
    severity: Severity
    """How much it matters."""
    title: str
    """One line."""


class InstalledRuntime(TypedDict):
    """An agent CLI."""

    credential_variables: list[str]
    """The names of the credential variables that it would see."""
    evidence: str
    """Where that comes from."""
    install: str
    """The command that installs it."""
    is_tested_version: bool
    """Whether those are the same."""
    model_basis: ModelBasis
    """The strongest evidence that it can give."""
    name: str
    """Its name after `--with`."""
    path: str | None
    """Where it is; null if it is not installed."""
    tested_version: str
    """The version that onrecord is tested with."""
    transport: str
    """Its name in a definition."""
    version: str | None
    """What it says its version is."""


class Limits(TypedDict, total=False):
    """What a dialogue may spend, failed attempts included."""

    max_cost_usd: float | None
    """Estimated cost, where the runtime reports one."""
    max_seconds: int | None
    """Time during which any worker runs."""
    max_tokens: int | None
    """Input and output tokens together."""


class Listed(TypedDict):
    """What a dialogue says of itself. Nothing here is validated."""

    branch: str | None
    """Its branch, if it has one of its own."""
    decision: str | None
    """What the owner decided."""
    dialogue: str
    """The name or folder to give to other commands."""
    status: Phase
    """Its stage; `BLOCKED` if it cannot be read."""
    turns_done: int
    """Turns and absences committed."""
    turns_total: int
    """Turns in the schedule."""
    updated_at: str | None
    """Its last change, in UTC."""


class Listing(TypedDict):
    """The dialogues of a repository."""

    dialogues: list[Listed]
    """Named ones first, then folders."""


class NextTurn(TypedDict):
    """A turn that is due."""

    actor_id: str
    """Whose turn it is."""
    kept: bool
    """Whether it is done already, and waits on this machine to be committed."""
    round_id: str
    """Its place in the schedule."""
    substitute_actor_ids: list[str]
    """Who may stand in."""
    substitution_reasons: list[str]
    """The reasons for which they may."""


class PlannedSeat(TypedDict):
    """A seat of a review."""

    actor_id: str
    """Its id."""
    credential_variables: list[str]
    """The names of the credential variables that it will see."""
    model: str | None
    """Its pinned model."""
    substitute_for: str | None
    """The seat that it may stand in for."""
    transport: str
    """How it is launched."""


class PlannedTurn(TypedDict):
    """A launch that has not happened."""

    actor_id: str
    """Who would run."""
    argv: list[str]
    """The command."""
    round_id: str
    """Its place in the schedule."""
    timeout_seconds: int
    """Its deadline."""
    transport: str
    """How."""


class Position(TypedDict):
    """The seats that ended on one verdict."""

    actor_ids: list[str]
    """The seats."""
    verdict: Verdict
    """The verdict."""


class _Problem(TypedDict):
    code: str
    """A stable name for the rule or failure."""
    commit: str | None
    """The commit that breaks it."""
    hint: str | None
    """What to do next."""
    kind: RefusalKind
    """The broad cause."""
    message: str
    """What happened, for a person. It may quote text from an agent."""


class Problem(_Problem, total=False):
    """A rule that a record breaks."""

    expected: str | None
    """What the field should have been."""
    field: str | None
    """The field at fault."""
    observed: str | None
    """What it was."""


class _Refusal(TypedDict):
    code: str
    """A stable name for the rule or failure."""
    hint: str | None
    """What to do next."""
    kind: RefusalKind
    """The broad cause."""
    message: str
    """What happened, for a person. It may quote text from an agent."""


class Refusal(_Refusal, total=False):
    """Why an operation did not happen, or what is wrong with a record."""

    expected: str | None
    """What the field should have been."""
    field: str | None
    """The field at fault."""
    observed: str | None
    """What it was."""


class ReviewPlan(TypedDict):
    """What a review sends to whom."""

    carried_findings: list[Finding]
    """Those findings."""
    carried_from: str | None
    """The review whose open findings are carried forward."""
    limits: Limits
    """What they may spend."""
    name: str
    """The dialogue's name."""
    seats: list[PlannedSeat]
    """The seats and their substitutes."""
    source_bytes: int
    """Their size together."""
    source_commit: str | None
    """The commit whose files every seat may read besides."""
    source_files: int
    """How many files that is."""
    subject: list[SubjectFile]
    """What every seat is asked to review."""
    turns: int
    """Turns in the schedule."""
    untracked: list[str]
    """Untracked files that a change leaves out."""


class _ReviewReport(TypedDict):
    dry_run: bool
    """Whether nothing was committed or started."""
    plan: ReviewPlan
    """What goes where."""


class ReviewReport(_ReviewReport, total=False):
    """A review, or the plan for one."""

    absences: list[Absence]
    """The turns that were missed."""
    activity: Activity
    """Who has its turn in hand."""
    blocked_reason: str | None
    """Why it is blocked."""
    branch: str | None
    """Its branch, if it has one of its own."""
    commit: str
    """The commit that was read."""
    decision: Decision | None
    """What the owner decided."""
    dialogue: str
    """The name or folder to give to other commands."""
    failed_attempts: list[FailedAttempt]
    """The committed attempts that gave no turn."""
    limits: Limits
    """What they may spend."""
    next: list[NextTurn]
    """The turn that is due, or each turn of the blind group that is."""
    next_command: str | None
    """The command that moves it on."""
    owner_decisions: list[str]
    """What the owner may decide."""
    protocol_id: str
    """Its id in the definition."""
    question: str | None
    """What the seats were asked."""
    recent_failures: list[FailedAttempt]
    """Failed attempts since the last commit."""
    source_commit: str | None
    """The commit whose files they could read."""
    status: Phase
    """Its stage."""
    subject: list[SubjectFile]
    """What they were given."""
    summary: Summary
    """What the turns add up to."""
    turns: list[Turn]
    """The turns, in order."""
    turns_done: int
    """Turns and absences committed."""
    turns_total: int
    """Turns in the schedule."""


class Reviewer(TypedDict):
    """One seat's part."""

    absences: int
    """Turns missed."""
    actor_id: str
    """The seat."""
    final_verdict: Verdict | None
    """The verdict of its last turn."""
    first_verdict: Verdict | None
    """The verdict of its first turn."""
    model: str | None
    """The model of its last turn."""
    turns: int
    """Turns taken."""


class RunReport(TypedDict):
    """What `run` did, or would do."""

    activity: Activity
    """Who has its turn in hand."""
    blocked_reason: str | None
    """Why it is blocked."""
    branch: str | None
    """Its branch, if it has one of its own."""
    commit: str
    """The commit that was read."""
    committed: list[str]
    """The turns that this call committed."""
    decision: Decision | None
    """What the owner decided."""
    dialogue: str
    """The name or folder to give to other commands."""
    dry_run: bool
    """Whether nothing was started."""
    next: list[NextTurn]
    """The turn that is due, or each turn of the blind group that is."""
    next_command: str | None
    """The command that moves it on."""
    owner_decisions: list[str]
    """What the owner may decide."""
    planned: list[PlannedTurn]
    """What a launch would start."""
    protocol_id: str
    """Its id in the definition."""
    recent_failures: list[FailedAttempt]
    """Failed attempts since the last commit."""
    status: Phase
    """Its stage."""
    summary: Summary
    """What the turns add up to."""
    turns_done: int
    """Turns and absences committed."""
    turns_total: int
    """Turns in the schedule."""


class SeatOptions(TypedDict, total=False):
    """What one seat of a review does differently."""

    drop_env: list[str]
    """Variables that the seat must not inherit."""
    effort: str | None
    """Reasoning effort, in the runtime's own words."""
    instructions: str | None
    """Added to this seat's briefings."""
    model_aliases: list[str]
    """Other names that the server may give for the seat's model."""
    substitute: str | None
    """A `RUNTIME[:MODEL]` that may stand in."""


class Shortfall(TypedDict):
    """A reason to trust the result less."""

    actor_ids: list[str]
    """The seats concerned."""
    kind: str
    """`unfinished`, `absent`, `same-model`, `substitute`, `caller-supplied`, `delegated`, `weak-evidence` or
    `unpinned`."""
    message: str
    """The same, for a person."""


class Show(TypedDict):
    """A dialogue in full."""

    absences: list[Absence]
    """The turns that were missed."""
    activity: Activity
    """Who has its turn in hand."""
    blocked_reason: str | None
    """Why it is blocked."""
    branch: str | None
    """Its branch, if it has one of its own."""
    commit: str
    """The commit that was read."""
    decision: Decision | None
    """What the owner decided."""
    dialogue: str
    """The name or folder to give to other commands."""
    failed_attempts: list[FailedAttempt]
    """The committed attempts that gave no turn."""
    limits: Limits
    """What they may spend."""
    next: list[NextTurn]
    """The turn that is due, or each turn of the blind group that is."""
    next_command: str | None
    """The command that moves it on."""
    owner_decisions: list[str]
    """What the owner may decide."""
    protocol_id: str
    """Its id in the definition."""
    question: str | None
    """What the seats were asked."""
    recent_failures: list[FailedAttempt]
    """Failed attempts since the last commit."""
    source_commit: str | None
    """The commit whose files they could read."""
    status: Phase
    """Its stage."""
    subject: list[SubjectFile]
    """What they were given."""
    summary: Summary
    """What the turns add up to."""
    turns: list[Turn]
    """The turns, in order."""
    turns_done: int
    """Turns and absences committed."""
    turns_total: int
    """Turns in the schedule."""


class Spent(TypedDict):
    """Totals over turns and failed attempts."""

    duration_ms: int
    """Time during which any worker ran."""
    failed_attempts: int
    """Launches that gave no turn."""
    unknown_cost: int
    """Launches missing from the cost."""
    unknown_tokens: int
    """Launches missing from the token counts."""
    usage: Usage
    """The sum of what is known."""


class Status(TypedDict):
    """Where a dialogue stands."""

    activity: Activity
    """Who has its turn in hand."""
    blocked_reason: str | None
    """Why it is blocked."""
    branch: str | None
    """Its branch, if it has one of its own."""
    commit: str
    """The commit that was read."""
    decision: Decision | None
    """What the owner decided."""
    dialogue: str
    """The name or folder to give to other commands."""
    next: list[NextTurn]
    """The turn that is due, or each turn of the blind group that is."""
    next_command: str | None
    """The command that moves it on."""
    owner_decisions: list[str]
    """What the owner may decide."""
    protocol_id: str
    """Its id in the definition."""
    recent_failures: list[FailedAttempt]
    """Failed attempts since the last commit."""
    status: Phase
    """Its stage."""
    turns_done: int
    """Turns and absences committed."""
    turns_total: int
    """Turns in the schedule."""


class SubjectFile(TypedDict):
    """One file of what is reviewed, kept at `subject/PATH`."""

    bytes: int
    """Its size."""
    path: str
    """Its path under `subject/`."""
    sha256: str
    """Its digest."""


class Summary(TypedDict):
    """Derived from the committed record alone, in the order that it should be read."""

    consensus: bool
    """Whether two or more seats, all present and on distinct models, ended on the outcome."""
    disagreements: list[Position]
    """Who ended on which verdict; empty unless they differ."""
    distinct_models: bool
    """False if one model sat in two seats."""
    open_findings: list[Finding]
    """The findings of each seat's last turn, worst first. No vote removes one."""
    outcome: Outcome | None
    """Null if the schedule asks for no verdicts."""
    reviewers: list[Reviewer]
    """Each seat's verdicts."""
    shortfalls: list[Shortfall]
    """Reasons to trust the result less."""
    spent: Spent
    """What it all took."""
    withdrawn_findings: list[Finding]
    """Critical findings that their own author did not repeat."""


class Template(TypedDict):
    """A definition to start from."""

    output: str | None
    """The file that was written."""
    text: str
    """The definition, as TOML."""


class Turn(TypedDict):
    """A committed turn."""

    actor_id: str
    """Who ran."""
    blind_group: str | None
    """The group within which nobody saw another's answer."""
    cli_version: str | None
    """What the CLI says its version is."""
    commit: str | None
    """Its commit."""
    completed_at: str
    """When it was committed, in UTC."""
    completed_via: str
    """`runner-launch` or `caller-supplied`."""
    credential_variables: list[str]
    """The names of the credential variables that the CLI saw."""
    delegated: bool
    """Whether the caller's own code ran its processes, in place of onrecord."""
    duration_ms: int | None
    """How long it ran."""
    file: str
    """Its path in the record."""
    findings: list[Finding]
    """Its findings."""
    model: str
    """The best name that the records give; `model_basis` says how good that is."""
    model_basis: ModelBasis
    """How much the records show."""
    pinned: bool
    """Whether there was a name to hold the turn to."""
    provider: str
    """A label from the CLI's configuration."""
    repaired: bool
    """Whether it is the second try after a malformed or overlong reply."""
    requested_model: str | None
    """What the CLI asked for."""
    round_id: str
    """Its place in the schedule."""
    scheduled_actor_id: str
    """Whose turn it was."""
    served_model: str | None
    """What the server said it ran."""
    session_id: str
    """The runtime's own id for the session."""
    started_ms: int | None
    """Milliseconds since the Unix epoch."""
    substitution_reason: str | None
    """Why a substitute ran."""
    text: str
    """What the agent wrote, control characters and all."""
    transport: str
    """How it was launched."""
    usage: Usage
    """What it used."""
    verdict: Verdict | None
    """Its verdict, if the schedule asks for one."""


class TurnAcceptedEvent(TypedDict):
    """A turn passed its checks and is safe on disk."""

    actor_id: str
    duration_ms: int
    event: Literal["turn-accepted"]
    findings: int
    model: str
    model_basis: ModelBasis
    round_id: str
    usage: Usage
    verdict: Verdict | None


class TurnFailedEvent(TypedDict):
    """An attempt gave no turn."""

    actor_id: str
    error: Refusal
    event: Literal["turn-failed"]
    round_id: str


class TurnStartedEvent(TypedDict):
    """A worker is being launched; `repair` marks the second try after a malformed reply."""

    actor_id: str
    event: Literal["turn-started"]
    number: int
    repair: bool
    round_id: str
    total: int


class Usage(TypedDict):
    """What an attempt used. Null is unknown, never zero."""

    cost_micro_usd: int | None
    """The runtime's own estimate, in millionths of a US dollar."""
    input_tokens: int | None
    """Cached tokens included."""
    output_tokens: int | None
    """Reasoning tokens included."""


class Validation(TypedDict):
    """The result of replaying a dialogue."""

    commit: str | None
    """The commit that was checked."""
    decision: str | None
    """What the owner decided; null unless `ok`."""
    decision_signature: DecisionSignature | None
    """The owner's signature, if the decision has one."""
    dialogue: str
    """The name or folder."""
    errors: list[Problem]
    """The broken rules."""
    ok: bool
    """Whether every rule holds."""
    signatures: list[CommitSignature]
    """The signed commits."""
    status: Phase
    """Its stage; `BLOCKED` unless `ok`."""
    subject: list[WorkingFile] | None
    """The reviewed files in the working tree; null unless that was asked for."""
    summary: Summary | None
    """What the turns add up to; null unless `ok`."""
    turns_done: int
    """Turns and absences that were replayed."""
    turns_total: int
    """Turns in the schedule."""
    warnings: list[str]
    """What is allowed but worth knowing."""


class WorkingFile(TypedDict):
    """A reviewed file, as the working tree has it now."""

    path: str
    """From the repository's root."""
    state: SubjectState
    """How it compares."""


Activity = Literal["idle", "running", "interrupted", "claimed"]
"""Who has a dialogue's turn in hand."""

Event = CreatedEvent | TurnStartedEvent | TurnAcceptedEvent | TurnFailedEvent | CommittedEvent
"""Something that happened during a call."""

ExportFormat = Literal["markdown", "html", "record"]
"""What to export a record as."""

ModelBasis = Literal["served", "requested", "attested", "fake"]
"""How much the runtime's records show about the model."""

Outcome = Literal["approve", "changes", "inconclusive"]
"""What the reviewers concluded. The decision stays with the owner."""

Phase = Literal["OPEN", "CLAIMED", "READY_FOR_OWNER", "OWNER_DECIDED", "BLOCKED"]
"""A dialogue's stage."""

RefusalKind = Literal["refused", "usage", "runtime", "cancelled"]
"""The broad cause of a refusal, which decides a command's exit code."""

Severity = Literal["critical", "major", "minor"]
"""How much a finding matters, worst first."""

SubjectState = Literal["same", "changed", "missing"]
"""How a file compares with what was reviewed."""

Trust = Literal["allowed-signers", "definition", "record"]
"""Who says that a key is the owner's."""

Verdict = Literal["approve", "changes", "abstain"]
"""A reviewer's conclusion."""
