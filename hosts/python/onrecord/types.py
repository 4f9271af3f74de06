"""The dictionaries that the functions take and return. Generated from schemas/ by `make generate`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, TypedDict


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


class _Account(TypedDict):
    id: str
    """The finding."""
    status: FindingStatus
    """`open`, `fixed` or `withdrawn`."""
    why: str | None
    """Its reason."""


class Account(_Account, total=False):
    """What a reviewer says of a finding that it was shown."""

    code: str | None
    """The same lines, from the source; absent if the source does not have them."""
    file: str | None
    """Where it says that the fix is, or the quote."""
    line: int | None
    """The line in that file."""
    quote: str | None
    """In a check: the code that it quotes against the finding."""
    same_as: str | None
    """In a check: the finding that it takes for the same fault."""
    severity: Severity | None
    """The severity that it gives the finding now, if it names one."""


class AdapterLine(TypedDict):
    """An adapter's answer."""

    line: str | None
    """The line to print; null once the runner says goodbye."""


class AdapterLogEvent(TypedDict):
    """A conformance adapter wrote this to stderr, or when nobody was waiting for a line."""

    event: Literal["adapter-log"]
    text: str


class AdmitExternalHook(TypedDict):
    """May this message go to an external recipient? Give "deliver", "skip" or "refuse"."""

    hook: Literal["admit_external"]
    message: Message
    recipient: str


class _Agent(TypedDict):
    address: str
    """Its address."""
    gate: str | None
    """The open gate that asks a person to approve it."""
    muted: bool
    """Whether its mail arrives already read."""
    owner: str
    """The person to whom it should write by default."""
    status: AgentStatus
    """Whether it may send and read."""


class Agent(_Agent, total=False):
    """A registered agent."""

    notice: str | None
    """Set when a change has made it anew. It names any other that is spelled nearly alike."""


class Agents(TypedDict):
    """The registered agents."""

    agents: list[Agent]
    """By address."""


class Applied(TypedDict):
    """A test and a fix that are in the working tree, or would be."""

    dry_run: bool
    """Whether nothing was written."""
    files: list[str]
    """The files that differ for it. Empty if all of it was there already."""
    further: list[FindingProof]
    """The same for each further finding that was named."""
    proof: FindingProof
    """The test, the fix, and what came of running them."""
    warnings: list[str]
    """What else to know."""


class Approval(TypedDict):
    """An approval, or what stands in the way of one."""

    approved: bool
    """Whether it was signed and recorded."""
    obstacles: list[Obstacle]
    """What stands in the way. Empty if it was approved."""
    record: Show
    """The review, as it now stands."""
    to_commit: dict[str, str]
    """If the project has no signers yet: the lines to add to each file and commit on its default branch."""


class Assessment(TypedDict):
    """Where a review or a change stands, by today's rules and with every other review of that change. It is
    never stored."""

    obstacles: list[Obstacle]
    """Those that block come first."""
    standing: Standing
    """Only `clear` is an approval."""
    words: str
    """The same in a few words, for a person."""


class Audit(TypedDict):
    """What was merged in a range, and on whose approval."""

    changes: list[AuditedChange]
    """Oldest first. Every commit of the line is in one."""
    ok: bool
    """Whether each change was approved."""


class AuditedChange(TypedDict):
    """One commit of the first-parent line, or a run of them that one review is of."""

    commits: list[str]
    """Their ids, oldest first."""
    ok: bool
    """Whether it was approved, or changes nothing."""
    problems: list[str]
    """Why it falls short."""
    reviews: list[str]
    """The reviews that approve it, or else the one that comes nearest."""
    signers: list[DecisionSignature]
    """Who approved it."""
    subject: str
    """The first line of the last one's message."""


class _Awaited(TypedDict):
    answer: Entry | None
    """Null if the time ran out with the question still open."""


class Awaited(_Awaited, total=False):
    """The result of waiting."""

    closed: str | None
    """The reason, if `answer` only closes the question."""


class ChangedFile(TypedDict):
    """The lines that one file gained and lost."""

    deletions: int
    """Lines removed."""
    insertions: int
    """Lines added."""
    path: str
    """From the repository's root."""


class Channel(TypedDict):
    """A channel."""

    members: list[str]
    """Those who joined it."""
    name: str
    """Without `channel:`."""


class ChannelResult(TypedDict):
    """What one channel made of one command."""

    approval_id: str | None
    """The approval that a plan was given, or was executed under."""
    approved: bool | None
    """A review's verdict."""
    channel: str
    """The channel."""
    command: str
    """The command."""
    error: Refusal | None
    """Why there is no reply."""
    escalation: Escalation | None
    """Its question for the user, and what became of that."""
    evidence: TurnEvidence | None
    """What the runner recorded of the turn that gave the reply."""
    reply: str | None
    """Its reply, less any question for the user."""


class ChannelStatus(TypedDict):
    """One channel."""

    can_mutate: bool
    """What the config file says."""
    ceiling: Sandbox
    """The widest sandbox that it may get, whatever the config file says."""
    gated: bool
    """Whether it needs an approval to execute."""
    model: str | None
    """Its model, if it names one."""
    name: str
    """Its name."""
    runner: str
    """Its agent CLI."""
    running: str | None
    """The command of its running turn."""
    session_id: str | None
    """Its session."""
    turns: int
    """How many turns it has had, failed ones too."""
    usage: Usage
    """What they used."""


class Channels(TypedDict):
    """The channels."""

    changed: bool
    """Whether a member joined or left."""
    channels: list[Channel]
    """By name. After `join` or `leave`, only that one."""


class Checked(TypedDict):
    """Whether a send input keeps DMP's rules."""

    ok: bool
    """Whether it does."""
    problem: Refusal | None
    """The first rule that it breaks."""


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
    unconfined: Refusal | None
    """Why reviewers' tests could not run here; null if they can."""


_ClassCountsKeywords = TypedDict("_ClassCountsKeywords", {"pass": "int"})


class ClassCounts(_ClassCountsKeywords):
    """How a class of vectors did."""

    fail: int
    """Those that failed, adapter errors included."""
    notApplicable: int
    """Those that do not apply."""
    shouldFailures: int
    """The failures at the level SHOULD."""
    skipped: int
    """Those that were skipped."""


class _CommandRun(TypedDict):
    command: str
    """Its command line."""
    duration_ms: int
    """How long it took."""
    exit_code: int
    """How it exited."""


class CommandRun(_CommandRun, total=False):
    """A command that was run."""

    summary: str | None
    """What it showed."""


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


class _ConformanceReport(TypedDict):
    claims: dict[str, str]
    """`pass`, `fail` or `vectors-only` for each claim."""
    classes: dict[str, ClassCounts]
    """The counts for each class."""
    date: str
    """When it ran, in UTC."""
    declaredDeviations: list[Any]
    """As the deviations file has them."""
    dmp: str
    """The protocol's version."""
    implementation: dict[str, str]
    """The name and version in the adapter's hello."""
    kit: str
    """The kit's version."""
    runner: str
    """This runner and its version."""
    vectorSource: VectorSource
    """Whose vectors ran."""
    vectors: list[VectorResult]
    """In the order that they ran."""


class ConformanceReport(_ConformanceReport, total=False):
    """The kit's report."""

    a2a: Any
    """The attested TCK run and its deviations; only with an A2A claim."""


class Copied(TypedDict):
    """A copy that has been read back and found equal."""

    messages: int
    """How many messages it holds."""
    rows: int
    """How many rows in all."""
    to: str
    """The target, without a password."""


class CopyingEvent(TypedDict):
    """So many files of a large project are in the workers' copy. This takes none of their time."""

    done: int
    event: Literal["copying"]
    total: int


class Coverage(TypedDict):
    """Which commits were reviewed."""

    commits: list[CoveredCommit]
    """Oldest first."""
    ok: bool
    """Whether each of them was."""
    warnings: list[str]
    """The records that claim one of them, and are not valid."""


class CoveredCommit(TypedDict):
    """One commit, and its reviews."""

    commit: str
    """Its id."""
    covered: bool
    """Whether a review that a seat answered had all of it."""
    reviews: list[CoveringReview]
    """The latest first."""
    subject: str
    """The first line of its message."""


class CoveringReview(TypedDict):
    """A valid review of a commit."""

    assessment: Assessment
    """Where it stands today."""
    created_at: str
    """When it began, in UTC."""
    decided_by: str | None
    """By whom, as the record says."""
    decision: str | None
    """What was decided."""
    dialogue: str
    """Its name."""
    falls_short: str | None
    """Why it does not count, if it does not."""
    how: CoveredBy
    """How the commit stands to the change that it saw."""
    outcome: Outcome | None
    """What its reviewers concluded."""
    signature: DecisionSignature | None
    """The decision's signature. Only `verify` and `validate` say whose key it is."""


class CreatedEvent(TypedDict):
    """A dialogue was committed."""

    dialogue: str
    event: Literal["created"]
    turns: int


class DecideHook(TypedDict):
    """May this message wake the target? Give "allow", "ask" or "deny"."""

    hook: Literal["decide"]
    message: Message
    target: str


class Decision(TypedDict):
    """The owner's decision."""

    caller_identity: str
    """`unverified`, or `externally-verified` if the owner proof command passed."""
    commit: str | None
    """Its commit."""
    countersignatures: list[DecisionSignature]
    """The signatures that others have added."""
    decided_at: str
    """When, in UTC."""
    decided_by: str | None
    """The name that Git had for whoever decided; null if the record does not say."""
    further: list[FurtherDecision]
    """The signed decisions that came after it, oldest first."""
    open_findings: list[Report]
    """The findings that were open at the time."""
    owner: str
    """The owner that the definition names."""
    signature: DecisionSignature | None
    """Its signature, if it has one."""
    text: str
    """The text of `OWNER-DECISION.md`."""
    unseen: list[str]
    """The files that it accepts although no seat saw them."""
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


class Delivery(TypedDict):
    """One recipient's record of one message."""

    id: str
    """Unique, and greater than every earlier one."""
    message: str
    """The message's id."""
    recipient: str
    """Whose it is."""
    session: str | None
    """The session that it is bound to."""
    state: DeliveryState
    """How far it has got."""
    updatedAt: str
    """Its last change, in UTC."""
    via: Route
    """How it was reached."""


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


class Dispute(TypedDict):
    """A refutation whose quote was found in the reviewed source."""

    answer: str | None
    """What the finding's holder said to that."""
    by: str
    """The seat that refutes the finding."""
    code: str
    """Those lines, from the source."""
    file: str | None
    """Where its quote is."""
    line: int | None
    """The line in that file."""
    why: str | None
    """Its reason."""


class _EnabledMessage(TypedDict):
    blanks: list[str]
    """The parameters that its sender fills in."""
    known: dict[str, Any]
    """The values that its payload must repeat."""
    message: str
    """Its name."""
    role: str
    """Who may send it."""


class EnabledMessage(_EnabledMessage, total=False):
    """A message that may be sent."""

    enactment: str | None
    """Its enactment; absent if it opens one."""
    schema: Any
    """For a state machine, the JSON Schema of its payload."""


class EnactReport(TypedDict):
    """Where a run stands."""

    calls: int
    """How many calls it has made."""
    cast: dict[str, str]
    """Who plays each `PROTOCOL/ROLE`."""
    detail: str
    """The same, for a person."""
    hint: str | None
    """What to do next."""
    messages: list[GuardEntry]
    """Its messages, accepted and blocked."""
    name: str
    """Its name."""
    outcome: EnactOutcome
    """Why it stopped."""
    systems: list[GuardedSystem]
    """Its protocols in use."""
    usage: Usage
    """What they used."""


class _Enactment(TypedDict):
    complete: bool
    """Whether it is complete."""
    enabled: list[EnabledMessage]
    """What may be sent in it."""
    id: str
    """The value of the key that all its messages share; empty if the protocol has no such key."""
    state: str | None
    """A state machine's state."""


class Enactment(_Enactment, total=False):
    """One pass through a protocol."""

    dead_end: bool
    """Whether it is not, and nobody can send anything more in it."""


class Entries(TypedDict):
    """Some messages."""

    cursor: int | None
    """The `cursor` for the next page; null on the last."""
    entries: list[Entry]
    """Newest first for an inbox; otherwise oldest first."""


class Entry(TypedDict):
    """A message as one reader sees it."""

    delivery: Delivery | None
    """The reader's delivery of it, if there is one."""
    external: bool
    """Whether its sender is outside this host, and so is not to be trusted as a local one."""
    gate: bool
    """Whether it is a gate, which only a person may answer."""
    message: Message
    """The message."""
    open: bool
    """Whether it is a question or a handoff that has no answer yet."""


class Escalation(TypedDict):
    """A channel's question for the user."""

    blocking: bool
    """Whether the channel says that it cannot go on."""
    can_continue_without_answer: str | None
    """What can be done meanwhile."""
    channel: str
    """Who asks."""
    escalated: bool | None
    """Whether the governor let it through. Null if there is none, or it failed; the question is then open
    too."""
    governor_error: str | None
    """Why the governor gave none."""
    governor_review: str | None
    """The governor's reply."""
    number: int
    """Its entry in the log."""
    question: str
    """The question."""
    reason: str
    """Why it needs the user."""


class Estimate(TypedDict):
    """A figure with its 95% interval."""

    high: float
    """The upper end."""
    low: float
    """The lower end."""
    value: float
    """What was measured."""


class Export(TypedDict):
    """A record in another form."""

    ok: bool
    """Whether the record is valid. An export for people says so itself if it is not."""
    output: str | None
    """The file that was written."""
    text: str | None
    """The export, if no file was named."""


class ExternalHook(TypedDict):
    """Give "client" or "peer" for an address that a binding reaches, or else null."""

    address: str
    hook: Literal["external"]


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


class _Finding(TypedDict):
    anchor: Anchor
    """Whether its place is in the reviewed source. It is also `none` if there was no source to look in."""
    code: str | None
    """Its first lines, from the source."""
    detail: str | None
    """More about it."""
    earlier_status: FindingStatus | None
    """Where it stood when this review began; null if it is new."""
    end_line: int | None
    """The last line, if it is about several."""
    file: str | None
    """Where it is."""
    id: str
    """`F1`, `F2` and so on. It is kept through all reviews of one change."""
    imported_from: list[str]
    """The tools whose results it came from."""
    late: bool
    """Whether it is minor, and was first raised on lines that an earlier review had seen. It blocks nothing."""
    line: int | None
    """The line in that file."""
    proof: FindingProof | None
    """The most telling test of it; null if no reviewer gave one."""
    raised_again: bool
    """Whether it is dismissed, and a seat of this review has raised it nonetheless."""
    reports: list[Report]
    """Its reports in their own words, the earliest first. Of earlier reviews, one for each point is kept."""
    ruling: Ruling | None
    """The owner's last word on it."""
    seats: list[str]
    """Who holds it, or held it last."""
    severity: Severity
    """The highest that it is held at."""
    sources: list[str]
    """The id of each report of it: `REVIEW/ROUND/NUMBER`, or a SARIF result's `properties.id`."""
    status: FindingStatus
    """Where it stands."""
    title: str
    """One line."""
    why: str | None
    """How it came to its status, where that is not plain."""


class Finding(_Finding, total=False):
    """One fault, with every report of it."""

    agreed: list[str]
    """Those of them that only agreed, once they had been shown it."""
    answers: list[Ruling]
    """What the author has said of it, oldest first. These are claims, and no rulings."""
    counts_as_open: str | None
    """Why it counts as open although its record closes it, as when its dismissal is only proposed."""
    dispute: Dispute | None
    """Another seat's refutation. It ranks the finding lower, and closes nothing."""
    elsewhere: bool
    """Whether only tools report it, on something that the change does not touch. It blocks nothing."""
    further_proofs: list[FindingProof]
    """Other tests that reproduced it. It is fixed only when these pass too."""
    other_proofs: list[FindingProof]
    """The tests of its other claims in this review, which reproduced nothing."""
    resembles: StandingRuling | None
    """The ruling in `REVIEW.md` that it seems to fall under. That is a guess, and closes nothing."""
    same_as: str | None
    """The finding that the seat which checked it takes for the same fault. Each is still closed on its own."""


class FindingList(TypedDict):
    """Findings, most important first."""

    assessment: Assessment | None
    """Whether the review is an approval; null for SARIF files."""
    findings: list[Finding]
    """None is left out, whatever its status."""
    warnings: list[str]
    """What else to know of them."""


class _FindingProof(TypedDict):
    by: str
    """The seat that gave it."""
    confinement: str | None
    """What confined it; null if it was not run."""
    reason: str
    """Why, for a person."""
    recheck: ProofRun | None
    """A run on the change as a later review had it."""
    result: ProofResult
    """What its runs show."""
    runs: list[ProofRun]
    """In their order."""
    test: ProofTest | None
    """Null if it could not be read."""


class FindingProof(_FindingProof, total=False):
    """A test of a finding."""

    claim: str | None
    """The title of the report that it came with."""


class FixedFinding(TypedDict):
    """What became of one finding."""

    commit: str | None
    """The commit of its last fix that was kept."""
    fixed: FixGround | None
    """What shows that it is fixed; null if it is not."""
    id: str
    """As in `F1`."""
    is_open: bool
    """Whether the last review has it open."""
    notes: list[str]
    """Why each fix was not kept, and what to look at in one that was."""
    title: str
    """Its title."""


class Fixes(TypedDict):
    """What came of `fix`."""

    ending: FixEnding
    """Why it ended."""
    findings: list[FixedFinding]
    """Each finding that it worked on."""
    ok: bool
    """Whether nothing blocks in the last review."""
    record: Show
    """The last review."""
    side_branch: str | None
    """The branch that holds the commits, if they could not go on yours."""
    spent: Spent
    """By the fixer and the next reviews."""
    warnings: list[str]
    """What else to know."""


class FixingEvent(TypedDict):
    """What `fix` has done about a finding."""

    event: Literal["fixing"]
    id: str
    message: str


class Flaw(TypedDict):
    """Something that is wrong with a protocol."""

    counterexample: list[RunStep]
    """A run that shows it."""
    kind: FlawKind
    """Which kind."""
    message: str
    """What is wrong, for a person."""
    subjects: list[str]
    """The parameters or states at fault."""


class FurtherDecision(TypedDict):
    """A signed decision on a review that had one already."""

    decided_at: str
    """When, in UTC."""
    decided_by: str
    """The name that Git had for whoever decided."""
    reason: str
    """Why."""
    signature: DecisionSignature
    """Only `verify` and `validate` say whose key it is."""
    unseen: list[str]
    """The files that it accepts although no seat saw them."""
    value: str
    """One of the definition's `owner_decisions`."""


class _GuardEntry(TypedDict):
    at: str
    """When, in UTC."""
    kind: GuardEntryKind
    """What it is."""
    number: int
    """Greater than every earlier one."""
    system: str
    """The system; for what is not a message, the run."""


class GuardEntry(_GuardEntry, total=False):
    """Something that the guard saw."""

    action: MoveAction | None
    """What happened to it, unless that is `exchange`."""
    duration_ms: int | None
    """How long a failed call ran."""
    enactment: str | None
    """A message's enactment."""
    evidence: TurnEvidence | None
    """What a call's runtime recorded."""
    id: str | None
    """Its sender's id for it."""
    mail: str | None
    """The id of the mail that carried it."""
    message: str | None
    """A message's name."""
    payload: dict[str, Any] | None
    """Its values."""
    reason: BlockReason | None
    """Why it was blocked."""
    role: str | None
    """A message's role, a call's agent, or the one role that an event is for."""
    seen: int | None
    """For `wait`, the number of the last entry that the agent had been shown."""
    text: str | None
    """The cause of a block or a failure, an agent's reply or note, or an event's words."""
    to: list[str] | None
    """The roles that it went to."""
    usage: Usage | None
    """What a failed call used."""


class GuardLog(TypedDict):
    """A page of the log."""

    cursor: int
    """The `after` for the next page."""
    entries: list[GuardEntry]
    """Oldest first."""


class GuardStatus(TypedDict):
    """Where systems stand."""

    systems: list[GuardedSystem]
    """By name."""


class GuardedSystem(TypedDict):
    """A protocol in use, with histories of its own."""

    complete: int
    """How many of its enactments are complete."""
    enactments: list[Enactment]
    """The latest 100 in which something may be sent and the latest 100 dead ends, or the one that was asked
    for."""
    incomplete: int
    """How many are not."""
    inputs: list[str]
    """The public `in` parameters, which a move with the action `supply` has to give first."""
    name: str
    """Its name."""
    opening: list[EnabledMessage]
    """The messages that open a new one."""
    protocol: str
    """Its protocol's name."""
    roles: dict[str, str]
    """If it is a mail channel, the address that plays each role."""


class _Handled(TypedDict):
    body: str
    """Its body, unless it is a stream."""
    events: list[str] | None
    """For a stream, the next events, each as JSON."""
    headers: dict[str, str]
    """Its headers."""
    principal: str | None
    """Whose token it had."""
    resume: str | None
    """Repeat the request with this once the store has changed: for more events, or for a better body."""
    route: str | None
    """The route's pattern, which is safe to log."""
    status: int
    """Its HTTP status."""
    wait_seconds: int
    """How long a better body is worth waiting for; in a stream, the longest pause before it is repeated."""


class Handled(_Handled, total=False):
    """The response to a request, so far."""

    concerns: str | None
    """For a stream that needs no repeating until `tend` names this address. `*` is any change at all."""
    failure: str | None
    """Why the server failed. It is for the log, and not for the client."""


class Haul(TypedDict):
    """How many of some cases were caught."""

    caught: int
    """Those that were caught."""
    of: int
    """All of them."""


class HookFailedEvent(TypedDict):
    """A mail hook failed, with this message."""

    event: Literal["hook-failed"]
    hook: str
    message: str


class ImplicitMembersHook(TypedDict):
    """Give a channel's further members."""

    channel: str
    hook: Literal["implicit_members"]


class Inbox(TypedDict):
    """All that waits for a person."""

    dialogues: list[Listed]
    """Dialogues that are ready for a decision, are blocked, or have stopped on a failure."""
    escalations: list[Escalation]
    """Open questions of the mesh's channels, if this is inside a workspace."""
    more: bool
    """Whether there are more questions or unread messages than these."""
    pending: list[Pending]
    """All that needs this person to act, in every area. The fields below have the details."""
    questions: list[Entry]
    """Open gates, and open questions to this person, oldest first."""
    unread: list[Entry]
    """Other unread mail, newest first."""
    waking: list[str]
    """Work items whose wake was allowed, and whose turn has not finished."""


class Installation(TypedDict):
    """What was changed in the agents' settings, or would be."""

    changes: list[SettingChange]
    """Empty if all was as it should be."""
    dry_run: bool
    """Whether nothing was written."""


class InstalledRuntime(TypedDict):
    """An agent CLI."""

    checks: list[RuntimeCheck]
    """What could be checked for free."""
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


class InstalledSkill(TypedDict):
    """A skill that was written."""

    directory: str
    """Its folder."""
    files: list[str]
    """Its files, from there."""


class IssuedToken(TypedDict):
    """A new token."""

    secret: str
    """What goes after `Authorization: Bearer`. It is never shown again."""
    token: Token
    """What the store keeps."""


class _Item(TypedDict):
    drop_env: list[str]
    """Variables that its turns do not inherit."""
    id: str
    """Its id."""
    instructions: str | None
    """Added to each turn's briefing."""
    limits: Limits
    """What all its turns together may spend."""
    model_aliases: list[str]
    """Other names that the server may give for its model."""
    parent: str | None
    """Its epic. In the Dispatch profile, that makes it a member of `channel:epic/ID`."""
    policy: Ruling
    """What happens when an agent asks to wake it. A person always may."""
    require_served: bool
    """Whether a turn needs records that show the served model."""
    results: WorkResults | None
    """What it came to, as a person reported it."""
    runtime: str | None
    """The `RUNTIME[:MODEL]` that a wake launches."""
    spent: Spent
    """What they have spent."""
    status: ItemStatus
    """Only a `ready` one can be woken."""
    timeout_seconds: int | None
    """The deadline for a turn; 1200 by default."""
    title: str | None
    """What the A2A client that handed it off calls it. This is untrusted text."""
    waking: bool
    """Whether a wake has been allowed, and its turn has not finished yet."""


class Item(_Item, total=False):
    """Work that outlives its sessions. Its address is `task:ID`."""

    notice: str | None
    """Set when a change has made it anew. It names any other that is spelled nearly alike."""


class _Items(TypedDict):
    items: list[Item]
    """By id."""


class Items(_Items, total=False):
    """The work items."""

    last_replies: dict[str, Message]
    """By item, the last message that one of its turns sent. Only the server gives it."""


class _Judgement(TypedDict):
    complete: bool
    """Whether its enactment is complete."""
    enabled: list[EnabledMessage]
    """What any role may now send under its keys. After a block, also what opens a new enactment."""
    message: str
    """Its name."""
    outcome: Passage
    """Whether it may go."""
    role: str
    """Who sent or received it."""
    to: list[str]
    """The roles that it goes to, if it was accepted."""


class Judgement(_Judgement, total=False):
    """What the guard made of one message."""

    correction: str | None
    """What to tell the model that sent it. It holds nothing that its role has not seen."""
    enactment: str | None
    """Its enactment."""
    parameter: str | None
    """The parameter at fault."""
    reason: BlockReason | None
    """Why it was blocked."""


class Judgements(TypedDict):
    """What the guard made of some messages."""

    judgements: list[Judgement]
    """One for each, in order."""
    ok: bool
    """Whether none was blocked."""
    system: str
    """The name that their histories are kept under."""


class Limits(TypedDict, total=False):
    """What may be spent, failed attempts included."""

    max_cost_usd: float | None
    """Estimated cost, where the runtime reports one."""
    max_seconds: int | None
    """Time during which any worker runs."""
    max_tokens: int | None
    """Input and output tokens together."""


class _Listed(TypedDict):
    author: str
    """Who began it."""
    branch: str | None
    """Its branch, if it has one of its own."""
    decision: str | None
    """What the owner decided."""
    dialogue: str
    """The name or folder to give to other commands."""
    diverged: bool
    """Whether a remote's branch of it has gone another way."""
    outcome: Outcome | None
    """What its reviewers concluded so far, as the record notes it."""
    owner_decisions: list[str]
    """What the owner may decide."""
    spent: Spent | None
    """What it has taken; null if that is not known without reading it all."""
    status: Phase
    """Its stage; `BLOCKED` if it cannot be read."""
    subject: str
    """What it is about: a change's first commit, its files, or its question."""
    turns_done: int
    """Turns and absences committed."""
    turns_total: int
    """Turns in the schedule."""
    updated_at: str | None
    """Its last change, in UTC."""


class Listed(_Listed, total=False):
    """What a dialogue says of itself. Nothing here is validated."""

    assessment: Assessment | None
    """In the inbox, for the latest reviews: whether it is an approval."""
    followed_by: str | None
    """A later review that took over its findings."""
    later_review: str | None
    """A later review of the same change, which may have overturned its `outcome`."""


class Listing(TypedDict):
    """The dialogues of a repository."""

    dialogues: list[Listed]
    """Named ones first, then folders."""


class MailSettings(TypedDict):
    """A store's settings."""

    agent_turns_per_thread_per_hour: int
    """How many messages agents may put in one thread in an hour."""
    owner: str
    """Who gets gates and notices, and who acts when no principal is named."""
    profile: Profile
    """Which ids and system address it uses."""
    urgent_per_hour: int
    """How many urgent messages an agent may send in an hour."""


class _MeshEntry(TypedDict):
    at: str
    """When, in UTC."""
    channel: str
    """Whom it concerns."""
    kind: MeshEntryKind
    """What it is."""
    number: int
    """Greater than every earlier one."""


class MeshEntry(_MeshEntry, total=False):
    """Something that happened in a workspace."""

    about: int | None
    """The entry that this settles. For a verdict, the last one before its review."""
    approval_id: str | None
    """The approval that was given or used."""
    approved: bool | None
    """A verdict. For a ruling, whether the question goes to the user."""
    command: str | None
    """The command that caused it."""
    escalation: Escalation | None
    """The question."""
    evidence: TurnEvidence | None
    """What the runner recorded of this turn alone."""
    gated: bool | None
    """For a grant or an execution, whether the channel needs an approval."""
    notes_sha256: str | None
    """For an execution, that of the notes in `.mad-agent-mesh/refs` before it."""
    references: dict[str, str] | None
    """The SHA-256 of each file that the plan refers to."""
    sandbox: Sandbox | None
    """A turn's sandbox, or a grant's ceiling."""
    session_id: str | None
    """The session."""
    sha256: str | None
    """The SHA-256 of the plan, or of the tree."""
    text: str | None
    """A reply, a plan, a question, an answer, a permission or a cause."""
    usage: Usage | None
    """What a failed turn used."""


class MeshLog(TypedDict):
    """A page of the log."""

    entries: list[MeshEntry]
    """Oldest first."""


class MeshStatus(TypedDict):
    """Where a workspace stands."""

    approvals: list[PlanApproval]
    """The plans that may be executed, oldest first."""
    channels: list[ChannelStatus]
    """In the config file's order."""
    escalations: list[Escalation]
    """The questions that wait for the user."""
    needs_person: bool
    """Whether a plan needs a person's approval too."""
    root: str
    """The workspace."""
    state: str
    """The folder of its log, its grants and its locks."""
    unreviewed: list[UnreviewedWork]
    """The work that no other channel has approved."""
    warnings: list[str]
    """What is ignored in the config file."""


_MessageKeywords = TypedDict("_MessageKeywords", {"from": "str"})


class _Message(_MessageKeywords):
    blocking: bool
    """Whether its sender is waiting for the answer."""
    body: str
    """Markdown, control characters and all."""
    createdAt: str
    """When it was stored, in UTC."""
    id: str
    """Unique, and greater than every earlier one."""
    kind: str
    """`message`, `question`, `answer`, `handoff`, `notice`, or a private kind that starts with `x-`."""
    refs: list[Ref]
    """What it points to."""
    replyTo: str | None
    """The message that it replies to."""
    thread: str
    """The id of its thread's first message."""
    to: list[str]
    """The addresses that it was sent to, channels unexpanded."""
    urgent: bool
    """Whether it is pushed even through a channel."""
    wake: Wake
    """Whether it asks to start a work item that is not running."""


class Message(_Message, total=False):
    """A stored message."""

    choice: str | None
    """What an answer chose."""
    choices: list[str] | None
    """What its answer may choose from."""
    data: Any
    """Any JSON. With a `type` that does not start with `x-`, it makes the message a gate."""
    session: str | None
    """The sender's own label for its session."""


class ModelStats(TypedDict):
    """One model's part. A finding counts once, for those who raised it before they had seen it from another."""

    alone: int
    """The others."""
    dismissed: int
    """Those that are dismissed."""
    fixed: int
    """Those that are fixed."""
    model: str
    """The name that answered; for a seat that never did, the name that was asked for, or its runtime."""
    raised: int
    """Findings that it raised."""
    reproduced: int
    """Those that a test reproduced."""
    reviews: int
    """Reviews that it sat in."""
    shared: int
    """Of those, the ones that another seat raised too."""
    spent: Spent
    """Its time, tokens and cost, with its failed attempts."""
    turns: int
    """Turns that it took."""
    would_lose: list[str]
    """What dropping it would have lost: the titles of those that it alone raised, and that were fixed or
    reproduced."""


class Move(TypedDict, total=False):
    """A message, as it is put to the guard."""

    action: MoveAction
    """`exchange` by default."""
    enactment: str | None
    """A state machine's enactment; "1" by default. In BSPL the keys name it."""
    id: str | None
    """In a state machine, tells two messages apart that would otherwise be one and its repeat."""
    message: str
    """Its name in the protocol."""
    payload: dict[str, Any]
    """Its values."""
    role: str
    """Who sends it; for `receive`, who receives it."""


class _NextTurn(TypedDict):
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


class NextTurn(_NextTurn, total=False):
    """A turn that is due."""

    absent: str | None
    """If what is kept is the seat's absence, the reason for it."""


class NotShown(TypedDict):
    """A file of the subject that no reviewer was shown."""

    asset: bool
    """Whether it is an image, a font, a sound or a video. Any other could hold code, and so rules out
    `approve`."""
    path: str
    """From the repository's root."""
    reason: str
    """Why, for a person."""


class NotifyHook(TypedDict):
    """Give the one line `text` to a live session. If this fails, the mail is held."""

    hook: Literal["notify"]
    message: Message
    session: str
    text: str


class NotifyHumanHook(TypedDict):
    """Tell a person that they have mail. A failure is ignored."""

    actor: str
    hook: Literal["notify_human"]
    message: Message


class Obstacle(TypedDict):
    """A reason why it is no clean approval."""

    effect: ObstacleEffect
    """What it does here."""
    files: list[str]
    """The files that it is about."""
    findings: list[str]
    """The ids of the findings that it is about, in that review."""
    hint: str | None
    """How to get past it."""
    is_anothers: bool
    """Whether that is another review than the one that is assessed."""
    kind: ObstacleKind
    """What it is."""
    message: str
    """The same, for a person. It may quote text from an agent."""
    review: str | None
    """The review that it lies in."""
    severity: Severity | None
    """Their severity."""


class OnAnsweredHook(TypedDict):
    """Apply a gate's effect, at least once; `question.id` is its key. Give true to replace a built-in
    effect."""

    answer: Message
    hook: Literal["on_answered"]
    question: Message


class OwnerHook(TypedDict):
    """Give the address of the person who decides for the target, or null for the store's owner."""

    hook: Literal["owner"]
    target: str


class _Peer(TypedDict):
    alias: str
    """Its address is `a2a:ALIAS`."""
    binding: str
    """`HTTP+JSON` or `JSONRPC`."""
    card_url: str
    """Where its card is."""
    key_header: str | None
    """The header that its API key goes in; null for a bearer token."""
    name: str
    """What its card calls it. This is untrusted text."""
    per_hour: int
    """The most messages that it gets in an hour."""
    status: PeerStatus
    """Whether mail goes to it."""
    tenant: str | None
    """The tenant that its interface names."""
    untrusted: bool
    """Whether its host is held to public addresses before every fetch."""
    url: str
    """Where its interface is."""


class Peer(_Peer, total=False):
    """An A2A agent that mail can be sent to."""

    credential_variable: str | None
    """The variable that holds its credential; null if the store does, or it has none."""


class Peers(TypedDict):
    """The peers."""

    peers: list[Peer]
    """By alias."""


class _Pending(TypedDict):
    choices: list[str]
    """What an answer may choose from; empty if it is free, or there is nothing to choose."""
    command: str
    """The command that deals with it."""
    id: str
    """What `command` knows it by: a dialogue's name, a message's id or a number in the mesh's log."""
    kind: PendingKind
    """What it is."""
    summary: str
    """One line. It may quote text from an agent."""


class Pending(_Pending, total=False):
    """One thing that waits for a person."""

    detail: str | None
    """All that there is to judge, where `summary` is only its start."""


class PlanApproval(TypedDict):
    """A plan's standing approval."""

    approval_id: str
    """What an execute command may give in the plan's place."""
    at: str
    """When, in UTC."""
    channel: str
    """Who approved."""
    plan: str
    """The plan."""


class PlannedEvent(TypedDict):
    """What a review is about to do, before any seat is paid for."""

    event: Literal["planned"]
    plan: ReviewPlan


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


class Posted(TypedDict):
    """What `post` did."""

    commented: list[str]
    """The findings that got an inline comment."""
    pull: int
    """The pull request's number."""
    resolved: list[str]
    """Those whose threads were resolved."""
    summary_changed: bool
    """Whether the summary was written or changed."""
    url: str
    """Its page."""
    warnings: list[str]
    """What the forge refused."""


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


class Progress(TypedDict):
    """What has become of the findings since the last review of the same change."""

    dismissed: int
    """Dismissed, then or now."""
    fixed: int
    """Open then, and fixed now."""
    new: int
    """Open now, and not then."""
    since: str
    """That review."""
    still_open: int
    """Open then and now."""
    withdrawn: int
    """Open then, and withdrawn now."""


class ProofRun(TypedDict):
    """One run of a test."""

    duration_ms: int
    """How long it took."""
    ending: ProofEnding
    """How it ended."""
    exit_code: int | None
    """Null unless it exited."""
    on: ProofGround
    """What it ran on."""
    output: str
    """The end of what it printed, with any credential taken out; or why it did not start."""
    tree_sha256: str | None
    """A digest of the paths, modes and contents of all the files that it ran on; null if there were none."""


class ProofTest(TypedDict):
    """What a reviewer gives to be run."""

    files: dict[str, str]
    """New files, by their paths from the repository's root."""
    fix: str | None
    """A unified diff that mends the fault."""
    run: str
    """A shell command, run at that root. It is to fail because of the fault."""


class ProtocolCheck(TypedDict):
    """The check of a file."""

    ok: bool
    """Whether every protocol is proven safe and live, and has no other flaw."""
    protocols: list[ProtocolReport]
    """In the file's order."""


class ProtocolReport(TypedDict):
    """The check of one protocol."""

    flaws: list[Flaw]
    """What is wrong with it."""
    form: ProtocolForm
    """How it is written."""
    live: bool | None
    """Whether every run ends, and ends complete. Null if the budget ran out."""
    mermaid: str | None
    """Its diagram, if that was asked for."""
    messages: int
    """How many messages it has, references expanded."""
    name: str
    """Its name."""
    roles: list[str]
    """Its roles."""
    safe: bool | None
    """Whether no run gives one thing two values or outcomes. Null if the budget ran out."""
    states: int
    """How many states the search visited."""
    warnings: list[str]
    """What is allowed, and probably not meant."""


class ProvedEvent(TypedDict):
    """It has been, with this result."""

    event: Literal["proved"]
    reason: str
    result: ProofResult
    title: str


class ProvingEvent(TypedDict):
    """A finding's test is about to be run."""

    event: Literal["proving"]
    title: str


class _Pruned(TypedDict):
    dry_run: bool
    """Whether nothing was deleted."""
    kept: int
    """Old threads that stay, for an open question, an unapplied gate or mail that is still held."""
    messages: int
    """How many messages they held."""
    threads: int
    """How many threads."""


class Pruned(_Pruned, total=False):
    """What was deleted, or would be."""

    guard_entries: int | None
    """With `guard`, how many entries of its log."""


class PublishedHook(TypedDict):
    """A message was stored. A failure is ignored."""

    hook: Literal["published"]
    message: Message


class _PullRequest(TypedDict):
    number: int
    """Its number."""
    url: str
    """Its page."""


class PullRequest(_PullRequest, total=False):
    """A pull request."""

    merged: bool | None
    """Whether it is merged, if that is known."""


class PushHook(TypedDict):
    """Give `text` to a live session before its next turn. If this fails, the mail is held."""

    hook: Literal["push"]
    message: Message
    session: str
    text: str


class QuietChange(TypedDict):
    """A change that no later fix has touched. It may still have a bug that nobody has found."""

    commit: str
    """Its id."""
    said: list[SeatsWord]
    """What each seat said. Empty until it is reviewed."""
    subject: str
    """The first line of its message."""


class Recheck(TypedDict):
    """Whether the reproduced findings are still there."""

    not_run: list[str]
    """The ids of the open findings that no test has reproduced, and so were not looked at."""
    ok: bool
    """Whether every test passes."""
    results: list[Rechecked]
    """Each test that reproduced a finding which is not dismissed."""


class Rechecked(TypedDict):
    """One finding's test, run again."""

    id: str
    """The finding."""
    run: ProofRun
    """The run."""
    title: str
    """Its title."""


class Recovered(TypedDict):
    """What recovery took over."""

    replayed: int
    """Gates whose effect was applied."""
    retried: int
    """Deliveries that were dispatched again."""
    reverted: int
    """Deliveries that went back to `held`, since their session is gone."""
    unapplied: list[str]
    """Answered gates whose effect is still due: it failed, is in other hands, or needs an `on_answered`
    hook."""
    voided: int
    """Answers to gates that were set aside, since no person gave them."""
    woken: list[Woken]
    """The work items whose turn was still due."""


class _Ref(TypedDict):
    id: str
    """Which one."""
    type: str
    """`task`, `run`, `file`, `commit`, `message` or `doc`."""


class Ref(_Ref, total=False):
    """Something that a message points to."""

    at: str | None
    """A file's commit, or a document's section."""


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


class Relayed(TypedDict):
    """The outcome of a relayed command."""

    ok: bool
    """False if every request of an `invoke` failed. A rejection is no failure."""
    results: list[ChannelResult]
    """One for each turn that was asked for, in order."""
    text: str
    """The blocks that the command prints for a calling agent."""
    warnings: list[str]
    """What was ignored, repaired or made on the way."""


class _Report(TypedDict):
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


class Report(_Report, total=False):
    """One report of something that a reviewer found."""

    anchor: Anchor | None
    """Whether its place is in the reviewed source; absent if that was not checked."""
    code: str | None
    """Its first lines, from the source."""
    elsewhere: bool
    """Whether it is a tool's result on something that the change does not touch."""
    end_line: int | None
    """The last line, if it is about several."""
    id: str | None
    """The id of the finding that it is a report of."""
    proof: FindingProof | None
    """In a turn's own list, the test that came with it."""
    quote: str | None
    """The code, as the reviewer quoted it."""
    rule: str | None
    """For a tool's result, the id of its rule or advisory."""
    scope: str | None
    """The lines that open the blocks around those, such as their function's."""
    unread: bool
    """Whether it was made out in a reply that could not be read, and no readable one has it."""


class ReviewPlan(TypedDict):
    """What a review sends to whom."""

    change: ReviewedChange | None
    """What that is, if it is a change."""
    coverage: Shown | None
    """How much of a change will be quoted, and in how many parts."""
    follows: str | None
    """The last review of the same change, whether or not it left any open."""
    imported: int
    """How many results of other tools the seats are given."""
    inherited: list[Finding]
    """The findings that it takes over open."""
    limits: Limits
    """What they may spend."""
    name: str
    """The dialogue's name."""
    not_shown: list[NotShown]
    """The files of it that no seat will be shown."""
    root: str | None
    """The working tree that it is of; null in a bare repository."""
    rules: list[str]
    """The files of the project's rules that every seat is given."""
    seats: list[PlannedSeat]
    """The seats and their substitutes."""
    seats_from: str
    """Who chose them: `request`, `definition`, `project`, `personal` or `installed`."""
    source_bytes: int
    """Their size together."""
    source_commit: str | None
    """The commit whose files every seat may read besides."""
    source_files: int
    """How many files that is."""
    subject: list[SubjectFile]
    """What every seat is asked to review."""
    turns: int
    """Turns in the schedule. A check and its answer may come on top."""
    untracked: list[str]
    """Untracked files that a change leaves out."""
    warnings: list[str]
    """What else to know of it."""


class _ReviewReport(TypedDict):
    dry_run: bool
    """Whether nothing was committed or started."""
    plan: ReviewPlan
    """What goes where."""
    reused: bool
    """Whether it is an earlier review: one that had stopped and was carried on, or one that `if_changed`
    found."""
    tripped: bool
    """Whether its standing is one that `fail_on` names."""


class ReviewReport(_ReviewReport, total=False):
    """A review, or the plan for one."""

    absences: list[Absence]
    """The turns that were missed."""
    activity: Activity
    """Who has its turn in hand."""
    assessment: Assessment
    """Whether it is an approval."""
    blocked_reason: str | None
    """Why it is blocked."""
    branch: str | None
    """Its branch, if it has one of its own."""
    change: ReviewedChange | None
    """What that is, if it is a change."""
    commit: str
    """The commit that was read."""
    decision: Decision | None
    """What the owner decided."""
    dialogue: str
    """The name or folder to give to other commands."""
    divergence: Refusal | None
    """Why it cannot go on here, if a remote's branch of it has gone another way."""
    failed_attempts: list[FailedAttempt]
    """The committed attempts that gave no turn."""
    limits: Limits
    """What they may spend."""
    message: str | None
    """What the author says of it, besides any commit messages."""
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
    stopped_by: Refusal | None
    """Why the last run on this machine stopped short, if it did."""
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
    verify_will_refuse: list[Obstacle]
    """From `decide`: what `verify` will refuse of the change, although this decision approves it."""
    warnings: list[str]
    """What else to know on this machine: where an unread reply is kept, or that the work has moved on since the
    review."""


class _ReviewedChange(TypedDict):
    base: str | None
    """The commit that it starts from; null for a repository's first commit."""
    base_name: str
    """What it was compared with, by the name that was used."""
    branch: str | None
    """The branch that it was on."""
    commits: list[ReviewedCommit]
    """Oldest first."""
    files: list[ReviewedFile]
    """Every file that it changes, by path. Those of a submodule that is checked out are among them."""
    head: str
    """Its last commit."""
    uncommitted: bool
    """Whether it has edits from the working tree on top of `head`."""


class ReviewedChange(_ReviewedChange, total=False):
    """A change under review."""

    narrowed: list[str]
    """The paths that it was narrowed to, if that left any changed file out."""
    stacked: bool
    """Whether its base is a lower branch of a stack, so that its rules are those of the default branch."""
    staged: bool
    """Whether only the edits in the index were taken."""


class _ReviewedCommit(TypedDict):
    id: str
    """Its id."""
    message: str
    """What its author claims, with credentials masked. A very long one is cut."""


class ReviewedCommit(_ReviewedCommit, total=False):
    """One commit of a change."""

    authored_at: int | None
    """When it was first written, in seconds since the Unix epoch. An amend or a rebase keeps that."""


class _ReviewedFile(TypedDict):
    after: str | None
    """Git's mode and object id for it after the change, as in `100644 9c41e07...`; null if it is deleted."""
    before: str | None
    """The same, before the change; null if it is added."""
    diff_bytes: int
    """The length of its part of `subject/change.diff`, in which the files follow each other in this order."""
    kind: FileRole
    """What kind of file it is. Source is quoted to the reviewers first."""
    path: str
    """From the repository's root."""
    shown: bool
    """Whether the reviewers were given all that changed in it."""
    status: FileStatus
    """What the change does to it."""


class ReviewedFile(_ReviewedFile, total=False):
    """One file of a change."""

    edit_print: int | None
    """A number for the lines that it gains and loses, which a rebase keeps. Records are looked up by it."""
    old_path: str | None
    """Where it was, if it was renamed."""


class Reviewer(TypedDict):
    """One seat's part."""

    absences: int
    """Turns missed."""
    actor_id: str
    """The seat."""
    final_verdict: Verdict | None
    """Its verdict as it stands."""
    first_verdict: Verdict | None
    """Its verdict before it had heard from another seat. Over several parts, the worst."""
    model: str | None
    """The model of its last turn."""
    rounds: int
    """How often it has spoken. All its parts count as once."""
    turns: int
    """Turns taken."""


class _Ruling(TypedDict):
    action: RulingAction
    """What was done."""
    at: str
    """When, in UTC."""
    by: str
    """The name that Git had for the person."""
    dialogue: str
    """The review that it was made in."""
    reason: str
    """Why."""


class Ruling(_Ruling, total=False):
    """A person's word on a finding."""

    decision: str | None
    """The decision's value, if it was one."""


class _RunReport(TypedDict):
    activity: Activity
    """Who has its turn in hand."""
    assessment: Assessment
    """Whether it is an approval."""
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
    divergence: Refusal | None
    """Why it cannot go on here, if a remote's branch of it has gone another way."""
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
    stopped_by: Refusal | None
    """Why the last run on this machine stopped short, if it did."""
    summary: Summary
    """What the turns add up to."""
    tripped: bool
    """Whether the dialogue is finished, with a standing that `fail_on` names."""
    turns_done: int
    """Turns and absences committed."""
    turns_total: int
    """Turns in the schedule."""
    warnings: list[str]
    """What else to know on this machine: where an unread reply is kept, or that the work has moved on since the
    review."""


class RunReport(_RunReport, total=False):
    """What `run` did, or would do."""

    verify_will_refuse: list[Obstacle]
    """From `decide`: what `verify` will refuse of the change, although this decision approves it."""


class RunStep(TypedDict):
    """One step of a counterexample."""

    action: MoveAction
    """`send` or `receive`; in a state machine, `exchange`."""
    message: str
    """The message."""
    role: str
    """Who acts."""
    state: str | None
    """The state that it leads to."""


class RuntimeCheck(TypedDict):
    """One thing that an agent CLI needs."""

    detail: str
    """What was found."""
    name: str
    """`login`, `sandbox` or `settings`."""
    ok: bool | None
    """Null if it cannot be known for free."""
    remedy: str | None
    """What to do about it."""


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


class SeatsWord(TypedDict):
    """What one seat said of one case."""

    caught: Catch | None
    """How it caught the bug, if it did."""
    findings: list[TrialFinding]
    """Its findings, worst first."""
    model: str | None
    """The model that answered."""
    seat: str
    """The seat, as `--with` names it."""
    spent: Spent
    """What its turns took."""
    unconfined: bool
    """Whether it could have reached the repository, which holds the fix."""
    verdict: Verdict | None
    """Its worst verdict; null if it gave none that could be read."""


class _Sent(TypedDict):
    deliveries: list[Delivery]
    """Its deliveries, as they stand."""
    downgraded: bool
    """Whether the sender's quota took away `urgent`."""
    gates: list[str]
    """The ids of the gates that it raised by asking for a wake."""
    message: Message
    """The message."""
    replayed: bool
    """Whether its idempotency key was known, so that nothing new was stored."""
    unknown: list[str]
    """Its recipients that this store has never known, as after a typing error."""
    woken: list[Woken]
    """The work items that it woke."""


class Sent(_Sent, total=False):
    """A message that is safely stored."""

    guarded: bool
    """Whether a channel's protocol has just accepted it. A role that `guard enact` plays gets it with no
    delivery."""
    unanswerable: str | None
    """For a blocking send, why nobody is there to answer it, if that is so. It stays open all the same."""
    wait_seconds: int | None
    """For a blocking send: how long its answer usually needs, which is longer if a person has to act."""


class SessionReport(TypedDict):
    """A session that has started or ended."""

    deliveries: list[Delivery]
    """The held mail that it claimed."""


class SettingChange(TypedDict):
    """One change to an agent's settings."""

    agent: str
    """Whose they are."""
    change: str
    """What changes in it, for a person."""
    path: str
    """The file."""


class Setup(TypedDict):
    """What `setup` found and wrote."""

    checkup: Checkup
    """The checks."""
    path: str
    """The configuration file."""
    seats: list[str]
    """The CLIs that a new file seats."""
    written: bool
    """False if it was already there, or if no CLI could be seated."""


class Shortfall(TypedDict):
    """A reason to trust the result less."""

    actor_ids: list[str]
    """The seats concerned."""
    kind: ShortfallKind
    """What it is."""
    message: str
    """The same, for a person."""


class _Show(TypedDict):
    absences: list[Absence]
    """The turns that were missed."""
    activity: Activity
    """Who has its turn in hand."""
    assessment: Assessment
    """Whether it is an approval."""
    blocked_reason: str | None
    """Why it is blocked."""
    branch: str | None
    """Its branch, if it has one of its own."""
    change: ReviewedChange | None
    """What that is, if it is a change."""
    commit: str
    """The commit that was read."""
    decision: Decision | None
    """What the owner decided."""
    dialogue: str
    """The name or folder to give to other commands."""
    divergence: Refusal | None
    """Why it cannot go on here, if a remote's branch of it has gone another way."""
    failed_attempts: list[FailedAttempt]
    """The committed attempts that gave no turn."""
    limits: Limits
    """What they may spend."""
    message: str | None
    """What the author says of it, besides any commit messages."""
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
    stopped_by: Refusal | None
    """Why the last run on this machine stopped short, if it did."""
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
    warnings: list[str]
    """What else to know on this machine: where an unread reply is kept, or that the work has moved on since the
    review."""


class Show(_Show, total=False):
    """A dialogue in full."""

    verify_will_refuse: list[Obstacle]
    """From `decide`: what `verify` will refuse of the change, although this decision approves it."""


class Shown(TypedDict):
    """How much of a change is quoted to the seats."""

    afresh: str | None
    """Why it shows everything again, although there is an earlier review."""
    earlier: str | None
    """The review that this one adds to."""
    expected_tokens: int
    """The size of the scheduled prompts, at four bytes a token. What a seat reads or writes comes on top."""
    lines: int
    """The lines that the change adds or removes, in the files that have a diff."""
    lines_earlier: int
    """The ones that were quoted in `earlier`, and have not changed since."""
    lines_here: int
    """Of those, the ones in this review's parts. In a summary, a part counts once its seats have judged it."""
    parts: int
    """How many parts it is quoted in. Each is one turn of a seat."""


class SourceRecord(TypedDict):
    """The digest of a record that evidence was read from."""

    name: str
    """Which record."""
    sha256: str
    """SHA-256 of what was read from it."""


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


class StandingRuling(TypedDict):
    """A dismissal that the project keeps in `REVIEW.md`."""

    paths: list[str]
    """The files that it is about, as patterns. With none, it is about any."""
    reason: str
    """Why that is no fault."""
    title: str
    """The title of the finding that was dismissed."""


class Stats(TypedDict):
    """What each model has found and cost."""

    models: list[ModelStats]
    """By name."""
    reviews: int
    """How many reviews were counted."""
    warnings: list[str]
    """The records that could not be read, and so were left out."""


class _Status(TypedDict):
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
    divergence: Refusal | None
    """Why it cannot go on here, if a remote's branch of it has gone another way."""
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
    stopped_by: Refusal | None
    """Why the last run on this machine stopped short, if it did."""
    turns_done: int
    """Turns and absences committed."""
    turns_total: int
    """Turns in the schedule."""
    warnings: list[str]
    """What else to know on this machine: where an unread reply is kept, or that the work has moved on since the
    review."""


class Status(_Status, total=False):
    """Where a dialogue stands."""

    verify_will_refuse: list[Obstacle]
    """From `decide`: what `verify` will refuse of the change, although this decision approves it."""


class SubjectFile(TypedDict):
    """One file of what is reviewed, kept at `subject/PATH`."""

    bytes: int
    """Its size."""
    path: str
    """Its path under `subject/`."""
    sha256: str
    """Its digest."""


class Summary(TypedDict):
    """What the turns add up to, in the order that it should be read."""

    consensus: bool
    """Whether two or more seats, all present and on distinct models, ended on the outcome."""
    coverage: Shown | None
    """How much of a change the seats have judged; null unless the record says what each was shown."""
    disagreements: list[Position]
    """Who ended on which verdict; empty unless they differ."""
    distinct_models: bool
    """False if one model sat in two seats."""
    findings: list[Finding]
    """One for each fault, whatever its status, most important first."""
    not_shown: list[NotShown]
    """The files of the subject that no reviewer was shown."""
    open_findings: list[Report]
    """The reports that hold a finding open, worst first. No vote removes one."""
    outcome: Outcome | None
    """Null if the schedule asks for no verdicts."""
    progress: Progress | None
    """What has become of the findings since the last review of the same change, if there was one."""
    reviewers: list[Reviewer]
    """Each seat's verdicts."""
    shortfalls: list[Shortfall]
    """Reasons to trust the result less."""
    skipped_turns: int
    """Turns that `stop_early` left out."""
    spent: Spent
    """What it all took."""
    unread_replies: list[UnreadReply]
    """The replies that could not be read."""


class Synced(TypedDict):
    """What `sync` did."""

    dry_run: bool
    """Whether nothing was pushed, renamed or pruned."""
    errors: list[Refusal]
    """Why a record was left as it is."""
    fetched: list[str]
    """The records that were new or further on there."""
    ok: bool
    """Whether there is no error."""
    pruned: list[str]
    """Those whose local branches were deleted. They are read from the remote's."""
    pushed: list[str]
    """Those that were new or further on here."""
    remote: str
    """The remote."""
    renamed: dict[str, str]
    """Each record that shared its name with another's, by its old name, with its new one."""
    withheld: list[Withheld]
    """Those that stay here."""


class Template(TypedDict):
    """A definition to start from."""

    output: str | None
    """The file that was written."""
    text: str
    """The definition, as TOML."""


class Tended(TypedDict):
    """Where a store stands."""

    concerned: list[str] | None
    """The addresses that may have new events since `since`; null for all."""
    due: bool
    """Whether a call to a peer is due."""
    failure: str | None
    """Why this call to a peer failed, if it is to be tried again. It is safe to log."""
    version: str
    """It changes when mail or the guard's log does, or someone loses their access."""
    waking: list[str]
    """The work items whose turn is due, for `mail.recover`."""


class Token(TypedDict):
    """A bearer token, of which the store keeps only a digest."""

    address: str
    """Who its holder acts as."""
    created_at: str
    """When it was made, in UTC."""
    id: str
    """Its id, which is no secret."""
    revoked_at: str | None
    """When it was ended."""
    tier: Tier
    """What it allows."""


class Tokens(TypedDict):
    """The tokens."""

    tokens: list[Token]
    """Oldest first."""


class Trial(TypedDict):
    """What came of a trial."""

    advice: str
    """The same for a person, with its grounds."""
    cases: list[TrialCase]
    """The bugs, newest fix first."""
    dry_run: bool
    """Whether no model was called."""
    expected_tokens: int
    """The size of all its prompts, at four bytes a token. What a seat reads or writes comes on top."""
    ok: bool
    """False if its budget ran out. The figures are then those of the cases that were reviewed."""
    page: str | None
    """The page that was written."""
    panels: list[TrialPanel]
    """Every panel that these seats can make, the cheapest first."""
    quiet: list[QuietChange]
    """The changes that no later fix has touched."""
    recommended: list[str]
    """The seats of the cheapest panel that loses nothing. Empty if the cases are too few to tell."""
    seats: list[TrialSeat]
    """Each seat's score. Empty in a dry run."""
    spent: Spent
    """By all its reviews."""
    split: str | None
    """The day that parts the older cases from the newer."""
    warnings: list[str]
    """What else to know."""


class TrialCase(TypedDict):
    """A bug that was shipped and fixed."""

    fix: str
    """The commit that fixed it, with a test."""
    fixed_on: str
    """The day on which the fix was written."""
    introduced: str
    """The commit that brought the faulty lines. For a `restored` case that is only blame's guess."""
    kind: CaseKind
    """What the seats review."""
    said: list[SeatsWord]
    """What each seat said. Empty until it is reviewed."""
    subject: str
    """The first line of the fix's message."""


class TrialFinding(TypedDict):
    """One finding in a trial."""

    catches: Catch | None
    """How it catches the bug, if it does."""
    detail: str | None
    """More about it."""
    place: str | None
    """Its file and line."""
    severity: Severity
    """How much it matters."""
    title: str
    """One line."""


class TrialPanel(TypedDict):
    """What some of the seats would have caught together."""

    blocked: int
    """The quiet changes that any of them would have blocked."""
    catch_rate: Estimate
    """The same as a share."""
    caught: int
    """The bugs that any of them caught."""
    cost: float
    """Its cost for a review, in `unit`."""
    seats: list[str]
    """Its seats, as `--with` names them."""
    unit: CostUnit
    """The best measure that all seats of the trial report."""


class TrialSeat(TypedDict):
    """One seat's score."""

    alone: int
    """The ones that no other seat caught."""
    alone_rate: Estimate
    """The share that it alone caught."""
    by_test: int
    """Of those, the ones that its own test shows."""
    catch_rate: Estimate
    """The share of the bugs that it caught."""
    caught: int
    """The bugs that it caught."""
    cost_usd: Estimate | None
    """Its cost for a review, in US dollars; null if its CLI does not say."""
    is_noisy: bool
    """Whether it would have blocked most quiet changes. A panel then counts only what its tests show."""
    model: str
    """The model that answered."""
    newer: Haul
    """Of the rest, which a model is less likely to remember."""
    noise: int
    """Its major and critical findings on quiet changes."""
    noise_rate: Estimate
    """The share of the quiet changes that it would have blocked."""
    older: Haul
    """Of the bugs that were fixed before the split."""
    seat: str
    """The seat, as `--with` names it."""
    seconds: Estimate
    """Its time for a review."""
    tokens: Estimate | None
    """Its tokens for a review; null if its CLI does not say."""
    unanswered: int
    """The reviews in which it gave no verdict."""


class TryingEvent(TypedDict):
    """How far a trial has come."""

    event: Literal["trying"]
    message: str


class _Turn(TypedDict):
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
    confinement: str | None
    """The system's means that held it to its copy, `bubblewrap` or `landlock`; null if none did."""
    credential_variables: list[str]
    """The names of the credential variables that the CLI saw."""
    delegated: bool
    """Whether the caller's own code ran its processes, in place of onrecord."""
    duration_ms: int | None
    """How long it ran."""
    file: str
    """Its path in the record."""
    findings: list[Report]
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


class Turn(_Turn, total=False):
    """A committed turn."""

    accepted_models: list[str]
    """Names that answered, and that only the owner's word makes the expected model."""
    duty: Duty | None
    """What it was for, if it is not a whole round's."""
    earlier: list[Account]
    """What it says of the findings that it was shown."""
    opened: list[str]
    """The files of its copy that the seat opened, where its CLI records that."""
    part: int | None
    """The number of the part of the change that its prompt quoted."""
    unconfined: str | None
    """Why it was less than fully confined."""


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


class _TurnEvidence(TypedDict):
    cli_version: str | None
    """What the CLI says its version is."""
    delegated: bool
    """Whether the caller's own code ran its processes."""
    duration_ms: int
    """How long it ran."""
    model: str
    """The best name that the records give; `model_basis` says how good that is."""
    model_basis: ModelBasis
    """How much the records show."""
    requested_model: str | None
    """What the CLI asked for."""
    served_model: str | None
    """What the server said it ran."""
    session_id: str
    """The runtime's own id for the session."""
    sources: list[SourceRecord]
    """The records that this was read from."""
    transport: str
    """How it was launched."""
    usage: Usage
    """What it used."""


class TurnEvidence(_TurnEvidence, total=False):
    """What a runtime's own records say about a turn. Each of its replies carries this as `data`."""

    confinement: str | None
    """The system's means that held it: `bubblewrap` or `landlock`."""
    denied: list[str]
    """The tool calls that the CLI refused its model, where it says so."""
    unconfined: str | None
    """Why it was less than fully confined."""


class TurnFailedEvent(TypedDict):
    """An attempt gave no turn."""

    actor_id: str
    error: Refusal
    event: Literal["turn-failed"]
    round_id: str


class TurnProgressEvent(TypedDict):
    """What a worker is doing, or how many tokens it has used so far, where its CLI says."""

    actor_id: str
    doing: str | None
    event: Literal["turn-progress"]
    round_id: str
    tokens: int | None


class TurnStartedEvent(TypedDict):
    """A worker is being launched; `repair` marks the second try after a malformed reply."""

    actor_id: str
    event: Literal["turn-started"]
    number: int
    repair: bool
    round_id: str
    total: int


class UnreadReply(TypedDict):
    """A paid reply that could not be read. It is kept as it came, less any credential, and gives no verdict."""

    actor_id: str
    """Who gave it."""
    attempt_id: str
    """The failed attempt that gave it."""
    file: str
    """Its path in the record."""
    problem: str
    """Why it was refused."""
    round_id: str
    """The turn that it was for."""
    sha256: str
    """That file's digest."""


class UnreviewedWork(TypedDict):
    """An execution, or else a change to the tree since its approval."""

    at: str
    """When, in UTC."""
    channel: str | None
    """Who executed; null for a change that no execution made."""
    number: int
    """The execution's entry in the log, or the approval's."""
    summary: str
    """The start of the plan, or what is wrong."""


class Usage(TypedDict):
    """What an attempt used. Null is unknown, never zero."""

    cost_micro_usd: int | None
    """The runtime's own estimate, in millionths of a US dollar."""
    input_tokens: int | None
    """Cached tokens included."""
    output_tokens: int | None
    """Reasoning tokens included."""


class _Validation(TypedDict):
    assessment: Assessment | None
    """Whether it is an approval; null unless `ok`."""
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
    outside_subject: list[str]
    """With `subject`: the files that differ from the base of the change, and were no part of it."""
    signatures: list[CommitSignature]
    """The signed commits."""
    status: Phase
    """Its stage; `BLOCKED` unless `ok`."""
    subject: list[WorkingFile] | None
    """The reviewed files in the working tree; null unless that was asked for."""
    summary: Summary | None
    """What the turns add up to, by the record alone; null unless `ok`."""
    turns_done: int
    """Turns and absences that were replayed."""
    turns_total: int
    """Turns in the schedule."""
    warnings: list[str]
    """What is allowed but worth knowing."""


class Validation(_Validation, total=False):
    """The result of replaying a dialogue."""

    uncovered: list[str]
    """What a signed record holds that its signature does not cover. Each is among the warnings too."""


_VectorResultKeywords = TypedDict("_VectorResultKeywords", {"class": "str"})


class VectorResult(_VectorResultKeywords):
    """How one vector did."""

    id: str
    """Its id."""
    level: str
    """`MUST`, `SHOULD` or `MAY`."""
    outcome: str
    """`pass`, `fail`, `skipped`, `not-applicable` or `adapter-error`."""
    profile: str
    """`core` or `dispatch`."""
    reasons: list[str]
    """Why, unless it passed."""


class VectorSource(TypedDict):
    """Whose vectors ran."""

    description: str
    """The same, for a person."""
    folder: str | None
    """The folder that was named; null for onrecord's own, which are not the specification's."""
    sha256: str
    """A digest of all their files."""


class Verification(TypedDict):
    """Whether a change may be merged."""

    assessment: Assessment
    """Where it stands, with every obstacle."""
    base: str | None
    """The commit that the change starts from; null for a first commit."""
    dialogue: str | None
    """The review that approves it, or else the one that comes nearest."""
    differing: list[str]
    """The files in which the change differs from what that review saw."""
    errors: list[Refusal]
    """The obstacles that stop it, as refusals."""
    head: str
    """Its last commit."""
    not_shown: list[NotShown]
    """The files of the change that no reviewer was shown."""
    ok: bool
    """Whether its standing is `clear`."""
    signers: list[DecisionSignature]
    """The allowed signers who approve it, one for each person."""
    stack: list[str]
    """If no one review is of the whole change: those that together approve it, the lowest first."""
    summary: Summary | None
    """That review's summary, if it is of this change and is valid."""
    warnings: list[str]
    """What else to know."""


class WakeHook(TypedDict):
    """Start the target. A failure's message goes to the sender."""

    hook: Literal["wake"]
    message: Message
    target: str


class WarningEvent(TypedDict):
    """Something to know of a review's subject, before any seat is paid for. The summary repeats it."""

    event: Literal["warning"]
    message: str


class Withheld(TypedDict):
    """A branch that `sync` did not push."""

    is_signed: bool
    """Whether it has a signed decision, which `verify` in another clone may need."""
    may_be_asked_for: bool
    """Whether `reviews` or `all` would push it."""
    name: str
    """Its name, after `onrecord/`."""
    reason: str
    """Why, for a person."""


class Woken(TypedDict):
    """What came of waking a work item."""

    error: Refusal | None
    """Why it gave no turn. Its mail is still held."""
    evidence: TurnEvidence | None
    """The turn's evidence. Null if it failed, had no mail, was deferred, or waits for a turn that is
    running."""
    item: str
    """Its id."""
    replies: list[Message]
    """The mail that the turn sent."""


class WorkResults(TypedDict, total=False):
    """What a person reports of a work item, with only the members that were given. The A2A client that handed
    it off gets these once it has landed."""

    checks: list[CommandRun]
    """The commands that checked it."""
    files: list[ChangedFile]
    """The files that it changed."""
    pr: PullRequest | None
    """Its pull request."""


class WorkingFile(TypedDict):
    """A reviewed file, as the working tree has it now."""

    path: str
    """From the repository's root."""
    state: SubjectState
    """How it compares."""


Activity = Literal["idle", "running", "interrupted", "claimed"]
"""Who has a dialogue's turn in hand."""

AgentStatus = Literal["pending", "approved", "revoked"]
"""Whether an agent may send and read."""

Anchor = Literal["quoted", "line", "missing", "none"]
"""Whether a finding's place is in the reviewed source."""

BlockReason = Literal[
    "malformed",
    "unknown-role",
    "unknown-message",
    "wrong-role",
    "missing-parameter",
    "extra-parameter",
    "invalid-value",
    "not-known",
    "wrong-value",
    "already-bound",
    "key-in-use",
    "ruled-out",
    "conflict",
    "out-of-turn",
    "too-often",
    "finished",
    "batch",
]
"""Why a message was blocked."""

CaseKind = Literal["introduced", "restored"]
"""What the seats review of a bug."""

Catch = Literal["place", "test"]
"""What shows that a bug was caught, the weaker first."""

CostUnit = Literal["usd", "tokens", "seconds"]
"""What a cost is measured in."""

CoveredBy = Literal["commit", "edited", "squash", "rebase"]
"""How a commit stands to a reviewed change."""

DeliveryState = Literal["held", "sending", "pushed", "notified", "read", "answered"]
"""How far a delivery has got."""

Duty = Literal["part", "between", "check", "answer"]
"""What a turn of a change's review is for, if it is not a whole round's."""

EnactOutcome = Literal["complete", "waiting", "stalled", "blocked", "limit"]
"""Why a run stopped."""

Event = (
    CreatedEvent
    | PlannedEvent
    | WarningEvent
    | CopyingEvent
    | TurnStartedEvent
    | TurnProgressEvent
    | TurnAcceptedEvent
    | TurnFailedEvent
    | ProvingEvent
    | ProvedEvent
    | FixingEvent
    | TryingEvent
    | CommittedEvent
    | HookFailedEvent
    | AdapterLogEvent
)
"""Something that happened during a call."""

ExportFormat = Literal["markdown", "html", "record", "sarif", "github"]
"""What to export a record as."""

FailOn = Literal["changes", "inconclusive"]
"""The standings that a caller counts as a failure."""

FileRole = Literal["source", "lock", "generated", "vendored"]
"""What kind of file it is, by its path and its first lines."""

FileStatus = Literal["added", "modified", "deleted", "renamed"]
"""What a change does to a file."""

FindingStatus = Literal["open", "fixed", "withdrawn", "dismissed"]
"""Where a finding stands."""

FixEnding = Literal["done", "stalled", "undone", "out-of-rounds", "out-of-budget"]
"""Why `fix` ended."""

FixGround = Literal["test", "models-word"]
"""What a fix rests on."""

FlawKind = Literal["clash", "incomplete", "ambiguous", "unreachable", "dead-end", "unbounded-loop"]
"""A kind of flaw."""

ForgeKind = Literal["github", "gitlab", "gitea"]
"""The API that a forge speaks."""

GuardEntryKind = Literal["accepted", "repeat", "blocked", "plan", "launch", "reply", "failure", "wait", "note", "event"]
"""What a log entry is."""

Hook = (
    PushHook
    | NotifyHook
    | NotifyHumanHook
    | PublishedHook
    | DecideHook
    | WakeHook
    | OnAnsweredHook
    | OwnerHook
    | ImplicitMembersHook
    | ExternalHook
    | AdmitExternalHook
)
"""One call of a hook. None is made while a transaction is open, so a hook may call the API."""

ItemStatus = Literal["draft", "ready", "landed", "dropped"]
"""A work item's stage."""

MeshEntryKind = Literal[
    "turn",
    "failure",
    "plan-verdict",
    "work-verdict",
    "execution",
    "execution-end",
    "refusal",
    "grant",
    "configure",
    "session",
    "escalation",
    "ruling",
    "answer",
    "interrupt",
    "tampering",
    "plan-decision",
]
"""What a log entry is."""

ModelBasis = Literal["served", "requested", "attested", "fake"]
"""How much the runtime's records show about the model."""

MoveAction = Literal["exchange", "send", "receive", "supply"]
"""What happens to a message."""

ObstacleEffect = Literal["blocks", "doubts", "notes"]
"""What an obstacle does."""

ObstacleKind = Literal[
    "open",
    "unwitnessed",
    "closed-elsewhere",
    "asks-for-changes",
    "rejected",
    "unseen",
    "nothing-shown",
    "invalid",
    "unreadable",
    "cut-off",
    "no-verdict",
    "unfinished",
    "absent",
    "abstained",
    "changed-in-repair",
    "no-real-answer",
    "followed",
    "superseded",
    "moved-on",
    "no-review",
    "incomparable",
    "undecided",
    "unsigned",
    "untrusted-signer",
    "too-few-signers",
    "own-change",
    "other-question",
    "missing-seat",
    "same-model",
    "weak-evidence",
    "unconfined",
]
"""What an obstacle is."""

Outcome = Literal["approve", "changes", "inconclusive"]
"""What the reviewers concluded. An older record keeps that of its own rules, so go by the `assessment`."""

Passage = Literal["accepted", "repeat", "blocked"]
"""Whether a message may go."""

PeerStatus = Literal["active", "disabled", "failed"]
"""Whether mail goes to a peer. Adding it again makes it active."""

PendingKind = Literal["decision", "stopped", "gate", "question", "mesh-question", "unreviewed-work", "plan"]
"""Why something waits for a person."""

Phase = Literal["OPEN", "CLAIMED", "READY_FOR_OWNER", "OWNER_DECIDED", "BLOCKED"]
"""A dialogue's stage."""

Profile = Literal["core", "dispatch"]
"""One of DMP's profiles."""

ProofEnding = Literal["passed", "failed", "skipped", "timed-out", "over-limit", "not-started"]
"""How a run of a test ended. Only the first two say anything of the code."""

ProofGround = Literal["change", "fix", "base", "unloadable"]
"""What a test is run on."""

ProofResult = Literal["inconclusive", "not-reproduced", "reproduced"]
"""What the runs of a test show, from least to most."""

ProtocolForm = Literal["bspl", "state-machine"]
"""How a protocol is written."""

RefusalKind = Literal["refused", "usage", "runtime", "cancelled"]
"""The broad cause of a refusal, which decides a command's exit code."""

Route = Literal["direct", "channel"]
"""How a recipient was reached."""

RulingAction = Literal["dismiss", "reopen", "decide", "answer"]
"""What a ruling does."""

Sandbox = Literal["read-only", "workspace-write", "danger-full-access"]
"""What a turn may change, from least to most."""

Severity = Literal["critical", "major", "minor"]
"""How much a finding matters, worst first."""

ShortfallKind = Literal[
    "not-shown",
    "unread",
    "changed-in-repair",
    "overruled",
    "unaccounted",
    "unconfirmed-fix",
    "unfinished",
    "absent",
    "subject",
    "same-model",
    "substitute",
    "accepted-model",
    "caller-supplied",
    "delegated",
    "unconfined",
    "weak-evidence",
    "unpinned",
]
"""What a shortfall is."""

Standing = Literal["clear", "blocked", "in-doubt"]
"""Where a review or a change stands."""

SubjectState = Literal["same", "changed", "missing"]
"""How a file compares with what was reviewed."""

Tier = Literal["client", "request", "decide", "operator"]
"""What a token allows."""

Trust = Literal["allowed-signers", "definition", "record"]
"""Who says that a key is the owner's."""

Verdict = Literal["approve", "changes", "abstain"]
"""A reviewer's conclusion."""

Wake = Literal["none", "request"]
"""Whether a message asks to start its recipient."""


class Hooks(TypedDict, total=False):
    """What the mail engine asks of your program. A hook may call the API. Raising fails it."""

    push: Callable[[PushHook], object]
    """Give `text` to a live session before its next turn. If this fails, the mail is held."""
    notify: Callable[[NotifyHook], object]
    """Give the one line `text` to a live session. If this fails, the mail is held."""
    notify_human: Callable[[NotifyHumanHook], object]
    """Tell a person that they have mail. A failure is ignored."""
    published: Callable[[PublishedHook], object]
    """A message was stored. A failure is ignored."""
    decide: Callable[[DecideHook], object]
    """May this message wake the target? Give "allow", "ask" or "deny"."""
    wake: Callable[[WakeHook], object]
    """Start the target. A failure's message goes to the sender."""
    on_answered: Callable[[OnAnsweredHook], object]
    """Apply a gate's effect, at least once; `question.id` is its key. Give true to replace a built-in
    effect."""
    owner: Callable[[OwnerHook], object]
    """Give the address of the person who decides for the target, or null for the store's owner."""
    implicit_members: Callable[[ImplicitMembersHook], object]
    """Give a channel's further members."""
    external: Callable[[ExternalHook], object]
    """Give "client" or "peer" for an address that a binding reaches, or else null."""
    admit_external: Callable[[AdmitExternalHook], object]
    """May this message go to an external recipient? Give "deliver", "skip" or "refuse"."""
