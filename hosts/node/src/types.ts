// Generated from schemas/ by `make generate`.

/** A command that was run. */
export interface CommandRunOptions {
  /** Its command line. */
  command: string | undefined;
  /** How long it took. */
  durationMs: number | undefined;
  /** How it exited. */
  exitCode: number | undefined;
  /** What it showed. */
  summary?: string | null | undefined;
}

/** What to export a record as. */
export type ExportFormat = "markdown" | "html" | "record" | "sarif" | "github";

/** The standings that a caller counts as a failure. */
export type FailOn = "changes" | "inconclusive";

/** The API that a forge speaks. */
export type ForgeKind = "github" | "gitlab" | "gitea";

/** What may be spent, failed attempts included. */
export interface LimitsOptions {
  /** Estimated cost, where the runtime reports one. */
  maxCostUsd?: number | null | undefined;
  /** Time during which any worker runs. */
  maxSeconds?: number | null | undefined;
  /** Input and output tokens together. */
  maxTokens?: number | null | undefined;
}

/** A message, as it is put to the guard. */
export interface Move {
  /** `exchange` by default. */
  action?: MoveAction | undefined;
  /** A state machine's enactment; "1" by default. In BSPL the keys name it. */
  enactment?: string | null | undefined;
  /** In a state machine, tells two messages apart that would otherwise be one and its repeat. */
  id?: string | null | undefined;
  /** Its name in the protocol. */
  message?: string | undefined;
  /** Its values. */
  payload?: Record<string, unknown> | undefined;
  /** Who sends it; for `receive`, who receives it. */
  role?: string | undefined;
}

/** What one seat of a review does differently. */
export interface SeatOptions {
  /** Variables that the seat must not inherit. */
  dropEnv?: readonly string[] | undefined;
  /** Reasoning effort, in the runtime's own words. */
  effort?: string | null | undefined;
  /** Added to this seat's briefings. */
  instructions?: string | null | undefined;
  /** Other names that the server may give for the seat's model. */
  modelAliases?: readonly string[] | undefined;
  /** A `RUNTIME[:MODEL]` that may stand in. */
  substitute?: string | null | undefined;
}

/** What a person reports of a work item, with only the members that were given. The A2A client that handed it off gets these once it has landed. */
export interface WorkResultsOptions {
  /** The commands that checked it. */
  checks?: readonly CommandRunOptions[] | undefined;
  /** The files that it changed. */
  files?: readonly ChangedFile[] | undefined;
  /** Its pull request. */
  pr?: PullRequest | null | undefined;
}

/** A turn that was used up with no answer. */
export interface Absence {
  /** The seat. */
  actor_id: string;
  /** The reason that was given. */
  reason: string;
  /** When it was recorded, in UTC. */
  recorded_at: string;
  /** Its place in the schedule. */
  round_id: string;
}

/** What a reviewer says of a finding that it was shown. */
export interface Account {
  /** The same lines, from the source; absent if the source does not have them. */
  code?: string | null;
  /** Where it says that the fix is, or the quote. */
  file?: string | null;
  /** The finding. */
  id: string;
  /** The line in that file. */
  line?: number | null;
  /** In a check: the code that it quotes against the finding. */
  quote?: string | null;
  /** In a check: the finding that it takes for the same fault. */
  same_as?: string | null;
  /** The severity that it gives the finding now, if it names one. */
  severity?: Severity | null;
  /** `open`, `fixed` or `withdrawn`. */
  status: FindingStatus;
  /** Its reason. */
  why: string | null;
}

/** Who has a dialogue's turn in hand. */
export type Activity = "idle" | "running" | "interrupted" | "claimed";

/** An adapter's answer. */
export interface AdapterLine {
  /** The line to print; null once the runner says goodbye. */
  line: string | null;
}

/** A conformance adapter wrote this to stderr, or when nobody was waiting for a line. */
export interface AdapterLogEvent {
  event: "adapter-log";
  text: string;
}

/** May this message go to an external recipient? Give "deliver", "skip" or "refuse". */
export interface AdmitExternalHook {
  hook: "admit_external";
  message: Message;
  recipient: string;
}

/** A registered agent. */
export interface Agent {
  /** Its address. */
  address: string;
  /** The open gate that asks a person to approve it. */
  gate: string | null;
  /** Whether its mail arrives already read. */
  muted: boolean;
  /** Set when a change has made it anew. It names any other that is spelled nearly alike. */
  notice?: string | null;
  /** The person to whom it should write by default. */
  owner: string;
  /** Whether it may send and read. */
  status: AgentStatus;
}

/** Whether an agent may send and read. */
export type AgentStatus = "pending" | "approved" | "revoked";

/** The registered agents. */
export interface Agents {
  /** By address. */
  agents: Agent[];
}

/** Whether a finding's place is in the reviewed source. */
export type Anchor = "quoted" | "line" | "missing" | "none";

/** A test and a fix that are in the working tree, or would be. */
export interface Applied {
  /** Whether nothing was written. */
  dry_run: boolean;
  /** The files that differ for it. Empty if all of it was there already. */
  files: string[];
  /** The same for each further finding that was named. */
  further: FindingProof[];
  /** The test, the fix, and what came of running them. */
  proof: FindingProof;
  /** What else to know. */
  warnings: string[];
}

/** An approval, or what stands in the way of one. */
export interface Approval {
  /** Whether it was signed and recorded. */
  approved: boolean;
  /** What stands in the way. Empty if it was approved. */
  obstacles: Obstacle[];
  /** The review, as it now stands. */
  record: Show;
  /** If the project has no signers yet: the lines to add to each file and commit on its default branch. */
  to_commit: Record<string, string>;
}

/** Where a review or a change stands, by today's rules and with every other review of that change. It is never stored. */
export interface Assessment {
  /** Those that block come first. */
  obstacles: Obstacle[];
  /** Only `clear` is an approval. */
  standing: Standing;
  /** The same in a few words, for a person. */
  words: string;
}

/** What was merged in a range, and on whose approval. */
export interface Audit {
  /** Oldest first. Every commit of the line is in one. */
  changes: AuditedChange[];
  /** Whether each change was approved. */
  ok: boolean;
}

/** One commit of the first-parent line, or a run of them that one review is of. */
export interface AuditedChange {
  /** Their ids, oldest first. */
  commits: string[];
  /** Whether it was approved, or changes nothing. */
  ok: boolean;
  /** Why it falls short. */
  problems: string[];
  /** The reviews that approve it, or else the one that comes nearest. */
  reviews: string[];
  /** Who approved it. */
  signers: DecisionSignature[];
  /** The first line of the last one's message. */
  subject: string;
}

/** The result of waiting. */
export interface Awaited {
  /** Null if the time ran out with the question still open. */
  answer: Entry | null;
  /** The reason, if `answer` only closes the question. */
  closed?: string | null;
}

/** Why a message was blocked. */
export type BlockReason =
  | "malformed"
  | "unknown-role"
  | "unknown-message"
  | "wrong-role"
  | "missing-parameter"
  | "extra-parameter"
  | "invalid-value"
  | "not-known"
  | "wrong-value"
  | "already-bound"
  | "key-in-use"
  | "ruled-out"
  | "conflict"
  | "out-of-turn"
  | "too-often"
  | "finished"
  | "batch";

/** What the seats review of a bug. */
export type CaseKind = "introduced" | "restored";

/** What shows that a bug was caught, the weaker first. */
export type Catch = "place" | "test";

/** The lines that one file gained and lost. */
export interface ChangedFile {
  /** Lines removed. */
  deletions: number;
  /** Lines added. */
  insertions: number;
  /** From the repository's root. */
  path: string;
}

/** A channel. */
export interface Channel {
  /** Those who joined it. */
  members: string[];
  /** Without `channel:`. */
  name: string;
}

/** What one channel made of one command. */
export interface ChannelResult {
  /** The approval that a plan was given, or was executed under. */
  approval_id: string | null;
  /** A review's verdict. */
  approved: boolean | null;
  /** The channel. */
  channel: string;
  /** The command. */
  command: string;
  /** Why there is no reply. */
  error: Refusal | null;
  /** Its question for the user, and what became of that. */
  escalation: Escalation | null;
  /** What the runner recorded of the turn that gave the reply. */
  evidence: TurnEvidence | null;
  /** Its reply, less any question for the user. */
  reply: string | null;
}

/** One channel. */
export interface ChannelStatus {
  /** What the config file says. */
  can_mutate: boolean;
  /** The widest sandbox that it may get, whatever the config file says. */
  ceiling: Sandbox;
  /** Whether it needs an approval to execute. */
  gated: boolean;
  /** Its model, if it names one. */
  model: string | null;
  /** Its name. */
  name: string;
  /** Its agent CLI. */
  runner: string;
  /** The command of its running turn. */
  running: string | null;
  /** Its session. */
  session_id: string | null;
  /** How many turns it has had, failed ones too. */
  turns: number;
  /** What they used. */
  usage: Usage;
}

/** The channels. */
export interface Channels {
  /** Whether a member joined or left. */
  changed: boolean;
  /** By name. After `join` or `leave`, only that one. */
  channels: Channel[];
}

/** Whether a send input keeps DMP's rules. */
export interface Checked {
  /** Whether it does. */
  ok: boolean;
  /** The first rule that it breaks. */
  problem: Refusal | null;
}

/** What is installed. */
export interface Checkup {
  /** The name that commits would carry. */
  git_identity: string | null;
  /** Whether a review could start here. */
  ok: boolean;
  /** What stands in its way. */
  problems: Refusal[];
  /** Each agent CLI that onrecord can drive. */
  runtimes: InstalledRuntime[];
  /** Why reviewers' tests could not run here; null if they can. */
  unconfined: Refusal | null;
}

/** How a class of vectors did. */
export interface ClassCounts {
  /** Those that failed, adapter errors included. */
  fail: number;
  /** Those that do not apply. */
  notApplicable: number;
  /** Those that passed. */
  pass: number;
  /** The failures at the level SHOULD. */
  shouldFailures: number;
  /** Those that were skipped. */
  skipped: number;
}

/** A command that was run. */
export interface CommandRun {
  /** Its command line. */
  command: string;
  /** How long it took. */
  duration_ms: number;
  /** How it exited. */
  exit_code: number;
  /** What it showed. */
  summary?: string | null;
}

/** A commit of the record that carries a Git signature. */
export interface CommitSignature {
  /** The commit. */
  commit: string;
  /** The signer or the key's fingerprint. */
  signer: string;
  /** `trusted`, `untrusted` (good, by a key that Git does not know), `unchecked` or `bad`. */
  state: string;
}

/** These turns became part of the record. */
export interface CommittedEvent {
  commit: string;
  event: "committed";
  round_ids: string[];
}

/** The kit's report. */
export interface ConformanceReport {
  /** The attested TCK run and its deviations; only with an A2A claim. */
  a2a?: unknown;
  /** `pass`, `fail` or `vectors-only` for each claim. */
  claims: Record<string, string>;
  /** The counts for each class. */
  classes: Record<string, ClassCounts>;
  /** When it ran, in UTC. */
  date: string;
  /** As the deviations file has them. */
  declaredDeviations: unknown[];
  /** The protocol's version. */
  dmp: string;
  /** The name and version in the adapter's hello. */
  implementation: Record<string, string>;
  /** The kit's version. */
  kit: string;
  /** This runner and its version. */
  runner: string;
  /** Whose vectors ran. */
  vectorSource: VectorSource;
  /** In the order that they ran. */
  vectors: VectorResult[];
}

/** A copy that has been read back and found equal. */
export interface Copied {
  /** How many messages it holds. */
  messages: number;
  /** How many rows in all. */
  rows: number;
  /** The target, without a password. */
  to: string;
}

/** So many files of a large project are in the workers' copy. This takes none of their time. */
export interface CopyingEvent {
  done: number;
  event: "copying";
  total: number;
}

/** What a cost is measured in. */
export type CostUnit = "usd" | "tokens" | "seconds";

/** Which commits were reviewed. */
export interface Coverage {
  /** Oldest first. */
  commits: CoveredCommit[];
  /** Whether each of them was. */
  ok: boolean;
  /** The records that claim one of them, and are not valid. */
  warnings: string[];
}

/** How a commit stands to a reviewed change. */
export type CoveredBy = "commit" | "edited" | "squash" | "rebase";

/** One commit, and its reviews. */
export interface CoveredCommit {
  /** Its id. */
  commit: string;
  /** Whether a review that a seat answered had all of it. */
  covered: boolean;
  /** The latest first. */
  reviews: CoveringReview[];
  /** The first line of its message. */
  subject: string;
}

/** A valid review of a commit. */
export interface CoveringReview {
  /** Where it stands today. */
  assessment: Assessment;
  /** When it began, in UTC. */
  created_at: string;
  /** By whom, as the record says. */
  decided_by: string | null;
  /** What was decided. */
  decision: string | null;
  /** Its name. */
  dialogue: string;
  /** Why it does not count, if it does not. */
  falls_short: string | null;
  /** How the commit stands to the change that it saw. */
  how: CoveredBy;
  /** What its reviewers concluded. */
  outcome: Outcome | null;
  /** The decision's signature. Only `verify` and `validate` say whose key it is. */
  signature: DecisionSignature | null;
}

/** A dialogue was committed. */
export interface CreatedEvent {
  dialogue: string;
  event: "created";
  turns: number;
}

/** May this message wake the target? Give "allow", "ask" or "deny". */
export interface DecideHook {
  hook: "decide";
  message: Message;
  target: string;
}

/** The owner's decision. */
export interface Decision {
  /** `unverified`, or `externally-verified` if the owner proof command passed. */
  caller_identity: string;
  /** Its commit. */
  commit: string | null;
  /** The signatures that others have added. */
  countersignatures: DecisionSignature[];
  /** When, in UTC. */
  decided_at: string;
  /** The name that Git had for whoever decided; null if the record does not say. */
  decided_by: string | null;
  /** The signed decisions that came after it, oldest first. */
  further: FurtherDecision[];
  /** The findings that were open at the time. */
  open_findings: Report[];
  /** The owner that the definition names. */
  owner: string;
  /** Its signature, if it has one. */
  signature: DecisionSignature | null;
  /** The text of `OWNER-DECISION.md`. */
  text: string;
  /** The files that it accepts although no seat saw them. */
  unseen: string[];
  /** One of the definition's `owner_decisions`. */
  value: string;
}

/** The owner's signature on a decision. It has been verified against the record. */
export interface DecisionSignature {
  /** The key's fingerprint, as `ssh-keygen -l` prints it. */
  fingerprint: string;
  /** The public key, as in a `.pub` file. */
  key: string;
  /** Whose key the allowed signers say it is. */
  principals: string | null;
  /** Who says that the key is the owner's. */
  trust: Trust;
}

/** One recipient's record of one message. */
export interface Delivery {
  /** Unique, and greater than every earlier one. */
  id: string;
  /** The message's id. */
  message: string;
  /** Whose it is. */
  recipient: string;
  /** The session that it is bound to. */
  session: string | null;
  /** How far it has got. */
  state: DeliveryState;
  /** Its last change, in UTC. */
  updatedAt: string;
  /** How it was reached. */
  via: Route;
}

/** How far a delivery has got. */
export type DeliveryState = "held" | "sending" | "pushed" | "notified" | "read" | "answered";

/** What the demo did. */
export interface Demo {
  /** Its repository, which is left in place. */
  directory: string;
  /** Whether it validates. */
  ok: boolean;
  /** The finished dialogue. */
  record: Show;
  /** Its steps, in order. */
  steps: DemoStep[];
}

/** One step of the demo. */
export interface DemoStep {
  /** The command that does the same. */
  command: string;
  /** The refusal, where one is the point. */
  refusal: Refusal | null;
  /** What came of it. */
  result: string;
  /** What it shows. */
  title: string;
}

/** A refutation whose quote was found in the reviewed source. */
export interface Dispute {
  /** What the finding's holder said to that. */
  answer: string | null;
  /** The seat that refutes the finding. */
  by: string;
  /** Those lines, from the source. */
  code: string;
  /** Where its quote is. */
  file: string | null;
  /** The line in that file. */
  line: number | null;
  /** Its reason. */
  why: string | null;
}

/** What a turn of a change's review is for, if it is not a whole round's. */
export type Duty = "part" | "between" | "check" | "answer";

/** A message that may be sent. */
export interface EnabledMessage {
  /** The parameters that its sender fills in. */
  blanks: string[];
  /** Its enactment; absent if it opens one. */
  enactment?: string | null;
  /** The values that its payload must repeat. */
  known: Record<string, unknown>;
  /** Its name. */
  message: string;
  /** Who may send it. */
  role: string;
  /** For a state machine, the JSON Schema of its payload. */
  schema?: unknown;
}

/** Why a run stopped. */
export type EnactOutcome = "complete" | "waiting" | "stalled" | "blocked" | "limit";

/** Where a run stands. */
export interface EnactReport {
  /** How many calls it has made. */
  calls: number;
  /** Who plays each `PROTOCOL/ROLE`. */
  cast: Record<string, string>;
  /** The same, for a person. */
  detail: string;
  /** What to do next. */
  hint: string | null;
  /** Its messages, accepted and blocked. */
  messages: GuardEntry[];
  /** Its name. */
  name: string;
  /** Why it stopped. */
  outcome: EnactOutcome;
  /** Its protocols in use. */
  systems: GuardedSystem[];
  /** What they used. */
  usage: Usage;
}

/** One pass through a protocol. */
export interface Enactment {
  /** Whether it is complete. */
  complete: boolean;
  /** Whether it is not, and nobody can send anything more in it. */
  dead_end?: boolean;
  /** What may be sent in it. */
  enabled: EnabledMessage[];
  /** The value of the key that all its messages share; empty if the protocol has no such key. */
  id: string;
  /** A state machine's state. */
  state: string | null;
}

/** Some messages. */
export interface Entries {
  /** The `cursor` for the next page; null on the last. */
  cursor: number | null;
  /** Newest first for an inbox; otherwise oldest first. */
  entries: Entry[];
}

/** A message as one reader sees it. */
export interface Entry {
  /** The reader's delivery of it, if there is one. */
  delivery: Delivery | null;
  /** Whether its sender is outside this host, and so is not to be trusted as a local one. */
  external: boolean;
  /** Whether it is a gate, which only a person may answer. */
  gate: boolean;
  /** The message. */
  message: Message;
  /** Whether it is a question or a handoff that has no answer yet. */
  open: boolean;
}

/** A channel's question for the user. */
export interface Escalation {
  /** Whether the channel says that it cannot go on. */
  blocking: boolean;
  /** What can be done meanwhile. */
  can_continue_without_answer: string | null;
  /** Who asks. */
  channel: string;
  /** Whether the governor let it through. Null if there is none, or it failed; the question is then open too. */
  escalated: boolean | null;
  /** Why the governor gave none. */
  governor_error: string | null;
  /** The governor's reply. */
  governor_review: string | null;
  /** Its entry in the log. */
  number: number;
  /** The question. */
  question: string;
  /** Why it needs the user. */
  reason: string;
}

/** A figure with its 95% interval. */
export interface Estimate {
  /** The upper end. */
  high: number;
  /** The lower end. */
  low: number;
  /** What was measured. */
  value: number;
}

/** Something that happened during a call. */
export type Event =
  | CreatedEvent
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
  | AdapterLogEvent;

/** A record in another form. */
export interface Export {
  /** Whether the record is valid. An export for people says so itself if it is not. */
  ok: boolean;
  /** The file that was written. */
  output: string | null;
  /** The export, if no file was named. */
  text: string | null;
}

/** Give "client" or "peer" for an address that a binding reaches, or else null. */
export interface ExternalHook {
  address: string;
  hook: "external";
}

/** A launch that gave no turn. */
export interface FailedAttempt {
  /** Who ran. */
  actor_id: string;
  /** The refusal's code, or `interrupted` if its runner died. */
  code: string;
  /** How long it ran. */
  duration_ms: number;
  /** Random, and unique to the attempt. */
  id: string;
  /** The turn that it was for. */
  round_id: string;
  /** Milliseconds since the Unix epoch. */
  started_ms: number;
  /** What it used. */
  usage: Usage;
}

/** What kind of file it is, by its path and its first lines. */
export type FileRole = "source" | "lock" | "generated" | "vendored";

/** What a change does to a file. */
export type FileStatus = "added" | "modified" | "deleted" | "renamed";

/** One fault, with every report of it. */
export interface Finding {
  /** Those of them that only agreed, once they had been shown it. */
  agreed?: string[];
  /** Whether its place is in the reviewed source. It is also `none` if there was no source to look in. */
  anchor: Anchor;
  /** What the author has said of it, oldest first. These are claims, and no rulings. */
  answers?: Ruling[];
  /** Its first lines, from the source. */
  code: string | null;
  /** Why it counts as open although its record closes it, as when its dismissal is only proposed. */
  counts_as_open?: string | null;
  /** More about it. */
  detail: string | null;
  /** Another seat's refutation. It ranks the finding lower, and closes nothing. */
  dispute?: Dispute | null;
  /** Where it stood when this review began; null if it is new. */
  earlier_status: FindingStatus | null;
  /** Whether only tools report it, on something that the change does not touch. It blocks nothing. */
  elsewhere?: boolean;
  /** The last line, if it is about several. */
  end_line: number | null;
  /** Where it is. */
  file: string | null;
  /** Other tests that reproduced it. It is fixed only when these pass too. */
  further_proofs?: FindingProof[];
  /** `F1`, `F2` and so on. It is kept through all reviews of one change. */
  id: string;
  /** The tools whose results it came from. */
  imported_from: string[];
  /** Whether it is minor, and was first raised on lines that an earlier review had seen. It blocks nothing. */
  late: boolean;
  /** The line in that file. */
  line: number | null;
  /** The tests of its other claims in this review, which reproduced nothing. */
  other_proofs?: FindingProof[];
  /** The most telling test of it; null if no reviewer gave one. */
  proof: FindingProof | null;
  /** Whether it is dismissed, and a seat of this review has raised it nonetheless. */
  raised_again: boolean;
  /** Its reports in their own words, the earliest first. Of earlier reviews, one for each point is kept. */
  reports: Report[];
  /** The ruling in `REVIEW.md` that it seems to fall under. That is a guess, and closes nothing. */
  resembles?: StandingRuling | null;
  /** The owner's last word on it. */
  ruling: Ruling | null;
  /** The finding that the seat which checked it takes for the same fault. Each is still closed on its own. */
  same_as?: string | null;
  /** Who holds it, or held it last. */
  seats: string[];
  /** The highest that it is held at. */
  severity: Severity;
  /** The id of each report of it: `REVIEW/ROUND/NUMBER`, or a SARIF result's `properties.id`. */
  sources: string[];
  /** Where it stands. */
  status: FindingStatus;
  /** One line. */
  title: string;
  /** How it came to its status, where that is not plain. */
  why: string | null;
}

/** Findings, most important first. */
export interface FindingList {
  /** Whether the review is an approval; null for SARIF files. */
  assessment: Assessment | null;
  /** None is left out, whatever its status. */
  findings: Finding[];
  /** What else to know of them. */
  warnings: string[];
}

/** A test of a finding. */
export interface FindingProof {
  /** The seat that gave it. */
  by: string;
  /** The title of the report that it came with. */
  claim?: string | null;
  /** What confined it; null if it was not run. */
  confinement: string | null;
  /** Why, for a person. */
  reason: string;
  /** A run on the change as a later review had it. */
  recheck: ProofRun | null;
  /** What its runs show. */
  result: ProofResult;
  /** In their order. */
  runs: ProofRun[];
  /** Null if it could not be read. */
  test: ProofTest | null;
}

/** Where a finding stands. */
export type FindingStatus = "open" | "fixed" | "withdrawn" | "dismissed";

/** Why `fix` ended. */
export type FixEnding = "done" | "stalled" | "undone" | "out-of-rounds" | "out-of-budget";

/** What a fix rests on. */
export type FixGround = "test" | "models-word";

/** What became of one finding. */
export interface FixedFinding {
  /** The commit of its last fix that was kept. */
  commit: string | null;
  /** What shows that it is fixed; null if it is not. */
  fixed: FixGround | null;
  /** As in `F1`. */
  id: string;
  /** Whether the last review has it open. */
  is_open: boolean;
  /** Why each fix was not kept, and what to look at in one that was. */
  notes: string[];
  /** Its title. */
  title: string;
}

/** What came of `fix`. */
export interface Fixes {
  /** Why it ended. */
  ending: FixEnding;
  /** Each finding that it worked on. */
  findings: FixedFinding[];
  /** Whether nothing blocks in the last review. */
  ok: boolean;
  /** The last review. */
  record: Show;
  /** The branch that holds the commits, if they could not go on yours. */
  side_branch: string | null;
  /** By the fixer and the next reviews. */
  spent: Spent;
  /** What else to know. */
  warnings: string[];
}

/** What `fix` has done about a finding. */
export interface FixingEvent {
  event: "fixing";
  id: string;
  message: string;
}

/** Something that is wrong with a protocol. */
export interface Flaw {
  /** A run that shows it. */
  counterexample: RunStep[];
  /** Which kind. */
  kind: FlawKind;
  /** What is wrong, for a person. */
  message: string;
  /** The parameters or states at fault. */
  subjects: string[];
}

/** A kind of flaw. */
export type FlawKind = "clash" | "incomplete" | "ambiguous" | "unreachable" | "dead-end" | "unbounded-loop";

/** A signed decision on a review that had one already. */
export interface FurtherDecision {
  /** When, in UTC. */
  decided_at: string;
  /** The name that Git had for whoever decided. */
  decided_by: string;
  /** Why. */
  reason: string;
  /** Only `verify` and `validate` say whose key it is. */
  signature: DecisionSignature;
  /** The files that it accepts although no seat saw them. */
  unseen: string[];
  /** One of the definition's `owner_decisions`. */
  value: string;
}

/** Something that the guard saw. */
export interface GuardEntry {
  /** What happened to it, unless that is `exchange`. */
  action?: MoveAction | null;
  /** When, in UTC. */
  at: string;
  /** How long a failed call ran. */
  duration_ms?: number | null;
  /** A message's enactment. */
  enactment?: string | null;
  /** What a call's runtime recorded. */
  evidence?: TurnEvidence | null;
  /** Its sender's id for it. */
  id?: string | null;
  /** What it is. */
  kind: GuardEntryKind;
  /** The id of the mail that carried it. */
  mail?: string | null;
  /** A message's name. */
  message?: string | null;
  /** Greater than every earlier one. */
  number: number;
  /** Its values. */
  payload?: Record<string, unknown> | null;
  /** Why it was blocked. */
  reason?: BlockReason | null;
  /** A message's role, a call's agent, or the one role that an event is for. */
  role?: string | null;
  /** For `wait`, the number of the last entry that the agent had been shown. */
  seen?: number | null;
  /** The system; for what is not a message, the run. */
  system: string;
  /** The cause of a block or a failure, an agent's reply or note, or an event's words. */
  text?: string | null;
  /** The roles that it went to. */
  to?: string[] | null;
  /** What a failed call used. */
  usage?: Usage | null;
}

/** What a log entry is. */
export type GuardEntryKind =
  "accepted" | "repeat" | "blocked" | "plan" | "launch" | "reply" | "failure" | "wait" | "note" | "event";

/** A page of the log. */
export interface GuardLog {
  /** The `after` for the next page. */
  cursor: number;
  /** Oldest first. */
  entries: GuardEntry[];
}

/** Where systems stand. */
export interface GuardStatus {
  /** By name. */
  systems: GuardedSystem[];
}

/** A protocol in use, with histories of its own. */
export interface GuardedSystem {
  /** How many of its enactments are complete. */
  complete: number;
  /** The latest 100 in which something may be sent and the latest 100 dead ends, or the one that was asked for. */
  enactments: Enactment[];
  /** How many are not. */
  incomplete: number;
  /** The public `in` parameters, which a move with the action `supply` has to give first. */
  inputs: string[];
  /** Its name. */
  name: string;
  /** The messages that open a new one. */
  opening: EnabledMessage[];
  /** Its protocol's name. */
  protocol: string;
  /** If it is a mail channel, the address that plays each role. */
  roles: Record<string, string>;
}

/** The response to a request, so far. */
export interface Handled {
  /** Its body, unless it is a stream. */
  body: string;
  /** For a stream that needs no repeating until `tend` names this address. `*` is any change at all. */
  concerns?: string | null;
  /** For a stream, the next events, each as JSON. */
  events: string[] | null;
  /** Why the server failed. It is for the log, and not for the client. */
  failure?: string | null;
  /** Its headers. */
  headers: Record<string, string>;
  /** Whose token it had. */
  principal: string | null;
  /** Repeat the request with this once the store has changed: for more events, or for a better body. */
  resume: string | null;
  /** The route's pattern, which is safe to log. */
  route: string | null;
  /** Its HTTP status. */
  status: number;
  /** How long a better body is worth waiting for; in a stream, the longest pause before it is repeated. */
  wait_seconds: number;
}

/** How many of some cases were caught. */
export interface Haul {
  /** Those that were caught. */
  caught: number;
  /** All of them. */
  of: number;
}

/** One call of a hook. None is made while a transaction is open, so a hook may call the API. */
export type Hook =
  | PushHook
  | NotifyHook
  | NotifyHumanHook
  | PublishedHook
  | DecideHook
  | WakeHook
  | OnAnsweredHook
  | OwnerHook
  | ImplicitMembersHook
  | ExternalHook
  | AdmitExternalHook;

/** A mail hook failed, with this message. */
export interface HookFailedEvent {
  event: "hook-failed";
  hook: string;
  message: string;
}

/** Give a channel's further members. */
export interface ImplicitMembersHook {
  channel: string;
  hook: "implicit_members";
}

/** All that waits for a person. */
export interface Inbox {
  /** Dialogues that are ready for a decision, are blocked, or have stopped on a failure. */
  dialogues: Listed[];
  /** Open questions of the mesh's channels, if this is inside a workspace. */
  escalations: Escalation[];
  /** Whether there are more questions or unread messages than these. */
  more: boolean;
  /** All that needs this person to act, in every area. The fields below have the details. */
  pending: Pending[];
  /** Open gates, and open questions to this person, oldest first. */
  questions: Entry[];
  /** Other unread mail, newest first. */
  unread: Entry[];
  /** Work items whose wake was allowed, and whose turn has not finished. */
  waking: string[];
}

/** What was changed in the agents' settings, or would be. */
export interface Installation {
  /** Empty if all was as it should be. */
  changes: SettingChange[];
  /** Whether nothing was written. */
  dry_run: boolean;
}

/** An agent CLI. */
export interface InstalledRuntime {
  /** What could be checked for free. */
  checks: RuntimeCheck[];
  /** The names of the credential variables that it would see. */
  credential_variables: string[];
  /** Where that comes from. */
  evidence: string;
  /** The command that installs it. */
  install: string;
  /** Whether those are the same. */
  is_tested_version: boolean;
  /** The strongest evidence that it can give. */
  model_basis: ModelBasis;
  /** Its name after `--with`. */
  name: string;
  /** Where it is; null if it is not installed. */
  path: string | null;
  /** The version that onrecord is tested with. */
  tested_version: string;
  /** Its name in a definition. */
  transport: string;
  /** What it says its version is. */
  version: string | null;
}

/** A skill that was written. */
export interface InstalledSkill {
  /** Its folder. */
  directory: string;
  /** Its files, from there. */
  files: string[];
}

/** A new token. */
export interface IssuedToken {
  /** What goes after `Authorization: Bearer`. It is never shown again. */
  secret: string;
  /** What the store keeps. */
  token: Token;
}

/** Work that outlives its sessions. Its address is `task:ID`. */
export interface Item {
  /** Variables that its turns do not inherit. */
  drop_env: string[];
  /** Its id. */
  id: string;
  /** Added to each turn's briefing. */
  instructions: string | null;
  /** What all its turns together may spend. */
  limits: Limits;
  /** Other names that the server may give for its model. */
  model_aliases: string[];
  /** Set when a change has made it anew. It names any other that is spelled nearly alike. */
  notice?: string | null;
  /** Its epic. In the Dispatch profile, that makes it a member of `channel:epic/ID`. */
  parent: string | null;
  /** What happens when an agent asks to wake it. A person always may. */
  policy: Ruling;
  /** Whether a turn needs records that show the served model. */
  require_served: boolean;
  /** What it came to, as a person reported it. */
  results: WorkResults | null;
  /** The `RUNTIME[:MODEL]` that a wake launches. */
  runtime: string | null;
  /** What they have spent. */
  spent: Spent;
  /** Only a `ready` one can be woken. */
  status: ItemStatus;
  /** The deadline for a turn; 1200 by default. */
  timeout_seconds: number | null;
  /** What the A2A client that handed it off calls it. This is untrusted text. */
  title: string | null;
  /** Whether a wake has been allowed, and its turn has not finished yet. */
  waking: boolean;
}

/** A work item's stage. */
export type ItemStatus = "draft" | "ready" | "landed" | "dropped";

/** The work items. */
export interface Items {
  /** By id. */
  items: Item[];
  /** By item, the last message that one of its turns sent. Only the server gives it. */
  last_replies?: Record<string, Message>;
}

/** What the guard made of one message. */
export interface Judgement {
  /** Whether its enactment is complete. */
  complete: boolean;
  /** What to tell the model that sent it. It holds nothing that its role has not seen. */
  correction?: string | null;
  /** What any role may now send under its keys. After a block, also what opens a new enactment. */
  enabled: EnabledMessage[];
  /** Its enactment. */
  enactment?: string | null;
  /** Its name. */
  message: string;
  /** Whether it may go. */
  outcome: Passage;
  /** The parameter at fault. */
  parameter?: string | null;
  /** Why it was blocked. */
  reason?: BlockReason | null;
  /** Who sent or received it. */
  role: string;
  /** The roles that it goes to, if it was accepted. */
  to: string[];
}

/** What the guard made of some messages. */
export interface Judgements {
  /** One for each, in order. */
  judgements: Judgement[];
  /** Whether none was blocked. */
  ok: boolean;
  /** The name that their histories are kept under. */
  system: string;
}

/** What may be spent, failed attempts included. */
export interface Limits {
  /** Estimated cost, where the runtime reports one. */
  max_cost_usd?: number | null;
  /** Time during which any worker runs. */
  max_seconds?: number | null;
  /** Input and output tokens together. */
  max_tokens?: number | null;
}

/** What a dialogue says of itself. Nothing here is validated. */
export interface Listed {
  /** In the inbox, for the latest reviews: whether it is an approval. */
  assessment?: Assessment | null;
  /** Who began it. */
  author: string;
  /** Its branch, if it has one of its own. */
  branch: string | null;
  /** What the owner decided. */
  decision: string | null;
  /** The name or folder to give to other commands. */
  dialogue: string;
  /** Whether a remote's branch of it has gone another way. */
  diverged: boolean;
  /** A later review that took over its findings. */
  followed_by?: string | null;
  /** A later review of the same change, which may have overturned its `outcome`. */
  later_review?: string | null;
  /** What its reviewers concluded so far, as the record notes it. */
  outcome: Outcome | null;
  /** What the owner may decide. */
  owner_decisions: string[];
  /** What it has taken; null if that is not known without reading it all. */
  spent: Spent | null;
  /** Its stage; `BLOCKED` if it cannot be read. */
  status: Phase;
  /** What it is about: a change's first commit, its files, or its question. */
  subject: string;
  /** Turns and absences committed. */
  turns_done: number;
  /** Turns in the schedule. */
  turns_total: number;
  /** Its last change, in UTC. */
  updated_at: string | null;
}

/** The dialogues of a repository. */
export interface Listing {
  /** Named ones first, then folders. */
  dialogues: Listed[];
}

/** A store's settings. */
export interface MailSettings {
  /** How many messages agents may put in one thread in an hour. */
  agent_turns_per_thread_per_hour: number;
  /** Who gets gates and notices, and who acts when no principal is named. */
  owner: string;
  /** Which ids and system address it uses. */
  profile: Profile;
  /** How many urgent messages an agent may send in an hour. */
  urgent_per_hour: number;
}

/** Something that happened in a workspace. */
export interface MeshEntry {
  /** The entry that this settles. For a verdict, the last one before its review. */
  about?: number | null;
  /** The approval that was given or used. */
  approval_id?: string | null;
  /** A verdict. For a ruling, whether the question goes to the user. */
  approved?: boolean | null;
  /** When, in UTC. */
  at: string;
  /** Whom it concerns. */
  channel: string;
  /** The command that caused it. */
  command?: string | null;
  /** The question. */
  escalation?: Escalation | null;
  /** What the runner recorded of this turn alone. */
  evidence?: TurnEvidence | null;
  /** For a grant or an execution, whether the channel needs an approval. */
  gated?: boolean | null;
  /** What it is. */
  kind: MeshEntryKind;
  /** For an execution, that of the notes in `.mad-agent-mesh/refs` before it. */
  notes_sha256?: string | null;
  /** Greater than every earlier one. */
  number: number;
  /** The SHA-256 of each file that the plan refers to. */
  references?: Record<string, string> | null;
  /** A turn's sandbox, or a grant's ceiling. */
  sandbox?: Sandbox | null;
  /** The session. */
  session_id?: string | null;
  /** The SHA-256 of the plan, or of the tree. */
  sha256?: string | null;
  /** A reply, a plan, a question, an answer, a permission or a cause. */
  text?: string | null;
  /** What a failed turn used. */
  usage?: Usage | null;
}

/** What a log entry is. */
export type MeshEntryKind =
  | "turn"
  | "failure"
  | "plan-verdict"
  | "work-verdict"
  | "execution"
  | "execution-end"
  | "refusal"
  | "grant"
  | "configure"
  | "session"
  | "escalation"
  | "ruling"
  | "answer"
  | "interrupt"
  | "tampering"
  | "plan-decision";

/** A page of the log. */
export interface MeshLog {
  /** Oldest first. */
  entries: MeshEntry[];
}

/** Where a workspace stands. */
export interface MeshStatus {
  /** The plans that may be executed, oldest first. */
  approvals: PlanApproval[];
  /** In the config file's order. */
  channels: ChannelStatus[];
  /** The questions that wait for the user. */
  escalations: Escalation[];
  /** Whether a plan needs a person's approval too. */
  needs_person: boolean;
  /** The workspace. */
  root: string;
  /** The folder of its log, its grants and its locks. */
  state: string;
  /** The work that no other channel has approved. */
  unreviewed: UnreviewedWork[];
  /** What is ignored in the config file. */
  warnings: string[];
}

/** A stored message. */
export interface Message {
  /** Whether its sender is waiting for the answer. */
  blocking: boolean;
  /** Markdown, control characters and all. */
  body: string;
  /** What an answer chose. */
  choice?: string | null;
  /** What its answer may choose from. */
  choices?: string[] | null;
  /** When it was stored, in UTC. */
  createdAt: string;
  /** Any JSON. With a `type` that does not start with `x-`, it makes the message a gate. */
  data?: unknown;
  /** The sender's address. */
  from: string;
  /** Unique, and greater than every earlier one. */
  id: string;
  /** `message`, `question`, `answer`, `handoff`, `notice`, or a private kind that starts with `x-`. */
  kind: string;
  /** What it points to. */
  refs: Ref[];
  /** The message that it replies to. */
  replyTo: string | null;
  /** The sender's own label for its session. */
  session?: string | null;
  /** The id of its thread's first message. */
  thread: string;
  /** The addresses that it was sent to, channels unexpanded. */
  to: string[];
  /** Whether it is pushed even through a channel. */
  urgent: boolean;
  /** Whether it asks to start a work item that is not running. */
  wake: Wake;
}

/** How much the runtime's records show about the model. */
export type ModelBasis = "served" | "requested" | "attested" | "fake";

/** One model's part. A finding counts once, for those who raised it before they had seen it from another. */
export interface ModelStats {
  /** The others. */
  alone: number;
  /** Those that are dismissed. */
  dismissed: number;
  /** Those that are fixed. */
  fixed: number;
  /** The name that answered; for a seat that never did, the name that was asked for, or its runtime. */
  model: string;
  /** Findings that it raised. */
  raised: number;
  /** Those that a test reproduced. */
  reproduced: number;
  /** Reviews that it sat in. */
  reviews: number;
  /** Of those, the ones that another seat raised too. */
  shared: number;
  /** Its time, tokens and cost, with its failed attempts. */
  spent: Spent;
  /** Turns that it took. */
  turns: number;
  /** What dropping it would have lost: the titles of those that it alone raised, and that were fixed or reproduced. */
  would_lose: string[];
}

/** What happens to a message. */
export type MoveAction = "exchange" | "send" | "receive" | "supply";

/** A turn that is due. */
export interface NextTurn {
  /** If what is kept is the seat's absence, the reason for it. */
  absent?: string | null;
  /** Whose turn it is. */
  actor_id: string;
  /** Whether it is done already, and waits on this machine to be committed. */
  kept: boolean;
  /** Its place in the schedule. */
  round_id: string;
  /** Who may stand in. */
  substitute_actor_ids: string[];
  /** The reasons for which they may. */
  substitution_reasons: string[];
}

/** A file of the subject that no reviewer was shown. */
export interface NotShown {
  /** Whether it is an image, a font, a sound or a video. Any other could hold code, and so rules out `approve`. */
  asset: boolean;
  /** From the repository's root. */
  path: string;
  /** Why, for a person. */
  reason: string;
}

/** Give the one line `text` to a live session. If this fails, the mail is held. */
export interface NotifyHook {
  hook: "notify";
  message: Message;
  session: string;
  text: string;
}

/** Tell a person that they have mail. A failure is ignored. */
export interface NotifyHumanHook {
  actor: string;
  hook: "notify_human";
  message: Message;
}

/** A reason why it is no clean approval. */
export interface Obstacle {
  /** What it does here. */
  effect: ObstacleEffect;
  /** The files that it is about. */
  files: string[];
  /** The ids of the findings that it is about, in that review. */
  findings: string[];
  /** How to get past it. */
  hint: string | null;
  /** Whether that is another review than the one that is assessed. */
  is_anothers: boolean;
  /** What it is. */
  kind: ObstacleKind;
  /** The same, for a person. It may quote text from an agent. */
  message: string;
  /** The review that it lies in. */
  review: string | null;
  /** Their severity. */
  severity: Severity | null;
}

/** What an obstacle does. */
export type ObstacleEffect = "blocks" | "doubts" | "notes";

/** What an obstacle is. */
export type ObstacleKind =
  | "open"
  | "unwitnessed"
  | "closed-elsewhere"
  | "asks-for-changes"
  | "rejected"
  | "unseen"
  | "nothing-shown"
  | "invalid"
  | "unreadable"
  | "cut-off"
  | "no-verdict"
  | "unfinished"
  | "absent"
  | "abstained"
  | "changed-in-repair"
  | "no-real-answer"
  | "followed"
  | "superseded"
  | "moved-on"
  | "no-review"
  | "incomparable"
  | "undecided"
  | "unsigned"
  | "untrusted-signer"
  | "too-few-signers"
  | "own-change"
  | "other-question"
  | "missing-seat"
  | "same-model"
  | "weak-evidence"
  | "unconfined";

/** Apply a gate's effect, at least once; `question.id` is its key. Give true to replace a built-in effect. */
export interface OnAnsweredHook {
  answer: Message;
  hook: "on_answered";
  question: Message;
}

/** What the reviewers concluded. An older record keeps that of its own rules, so go by the `assessment`. */
export type Outcome = "approve" | "changes" | "inconclusive";

/** Give the address of the person who decides for the target, or null for the store's owner. */
export interface OwnerHook {
  hook: "owner";
  target: string;
}

/** Whether a message may go. */
export type Passage = "accepted" | "repeat" | "blocked";

/** An A2A agent that mail can be sent to. */
export interface Peer {
  /** Its address is `a2a:ALIAS`. */
  alias: string;
  /** `HTTP+JSON` or `JSONRPC`. */
  binding: string;
  /** Where its card is. */
  card_url: string;
  /** The variable that holds its credential; null if the store does, or it has none. */
  credential_variable?: string | null;
  /** The header that its API key goes in; null for a bearer token. */
  key_header: string | null;
  /** What its card calls it. This is untrusted text. */
  name: string;
  /** The most messages that it gets in an hour. */
  per_hour: number;
  /** Whether mail goes to it. */
  status: PeerStatus;
  /** The tenant that its interface names. */
  tenant: string | null;
  /** Whether its host is held to public addresses before every fetch. */
  untrusted: boolean;
  /** Where its interface is. */
  url: string;
}

/** Whether mail goes to a peer. Adding it again makes it active. */
export type PeerStatus = "active" | "disabled" | "failed";

/** The peers. */
export interface Peers {
  /** By alias. */
  peers: Peer[];
}

/** One thing that waits for a person. */
export interface Pending {
  /** What an answer may choose from; empty if it is free, or there is nothing to choose. */
  choices: string[];
  /** The command that deals with it. */
  command: string;
  /** All that there is to judge, where `summary` is only its start. */
  detail?: string | null;
  /** What `command` knows it by: a dialogue's name, a message's id or a number in the mesh's log. */
  id: string;
  /** What it is. */
  kind: PendingKind;
  /** One line. It may quote text from an agent. */
  summary: string;
}

/** Why something waits for a person. */
export type PendingKind = "decision" | "stopped" | "gate" | "question" | "mesh-question" | "unreviewed-work" | "plan";

/** A dialogue's stage. */
export type Phase = "OPEN" | "CLAIMED" | "READY_FOR_OWNER" | "OWNER_DECIDED" | "BLOCKED";

/** A plan's standing approval. */
export interface PlanApproval {
  /** What an execute command may give in the plan's place. */
  approval_id: string;
  /** When, in UTC. */
  at: string;
  /** Who approved. */
  channel: string;
  /** The plan. */
  plan: string;
}

/** What a review is about to do, before any seat is paid for. */
export interface PlannedEvent {
  event: "planned";
  plan: ReviewPlan;
}

/** A seat of a review. */
export interface PlannedSeat {
  /** Its id. */
  actor_id: string;
  /** The names of the credential variables that it will see. */
  credential_variables: string[];
  /** Its pinned model. */
  model: string | null;
  /** The seat that it may stand in for. */
  substitute_for: string | null;
  /** How it is launched. */
  transport: string;
}

/** A launch that has not happened. */
export interface PlannedTurn {
  /** Who would run. */
  actor_id: string;
  /** The command. */
  argv: string[];
  /** Its place in the schedule. */
  round_id: string;
  /** Its deadline. */
  timeout_seconds: number;
  /** How. */
  transport: string;
}

/** The seats that ended on one verdict. */
export interface Position {
  /** The seats. */
  actor_ids: string[];
  /** The verdict. */
  verdict: Verdict;
}

/** What `post` did. */
export interface Posted {
  /** The findings that got an inline comment. */
  commented: string[];
  /** The pull request's number. */
  pull: number;
  /** Those whose threads were resolved. */
  resolved: string[];
  /** Whether the summary was written or changed. */
  summary_changed: boolean;
  /** Its page. */
  url: string;
  /** What the forge refused. */
  warnings: string[];
}

/** A rule that a record breaks. */
export interface Problem {
  /** A stable name for the rule or failure. */
  code: string;
  /** The commit that breaks it. */
  commit: string | null;
  /** What the field should have been. */
  expected?: string | null;
  /** The field at fault. */
  field?: string | null;
  /** What to do next. */
  hint: string | null;
  /** The broad cause. */
  kind: RefusalKind;
  /** What happened, for a person. It may quote text from an agent. */
  message: string;
  /** What it was. */
  observed?: string | null;
}

/** One of DMP's profiles. */
export type Profile = "core" | "dispatch";

/** What has become of the findings since the last review of the same change. */
export interface Progress {
  /** Dismissed, then or now. */
  dismissed: number;
  /** Open then, and fixed now. */
  fixed: number;
  /** Open now, and not then. */
  new: number;
  /** That review. */
  since: string;
  /** Open then and now. */
  still_open: number;
  /** Open then, and withdrawn now. */
  withdrawn: number;
}

/** How a run of a test ended. Only the first two say anything of the code. */
export type ProofEnding = "passed" | "failed" | "skipped" | "timed-out" | "over-limit" | "not-started";

/** What a test is run on. */
export type ProofGround = "change" | "fix" | "base" | "unloadable";

/** What the runs of a test show, from least to most. */
export type ProofResult = "inconclusive" | "not-reproduced" | "reproduced";

/** One run of a test. */
export interface ProofRun {
  /** How long it took. */
  duration_ms: number;
  /** How it ended. */
  ending: ProofEnding;
  /** Null unless it exited. */
  exit_code: number | null;
  /** What it ran on. */
  on: ProofGround;
  /** The end of what it printed, with any credential taken out; or why it did not start. */
  output: string;
  /** A digest of the paths, modes and contents of all the files that it ran on; null if there were none. */
  tree_sha256: string | null;
}

/** What a reviewer gives to be run. */
export interface ProofTest {
  /** New files, by their paths from the repository's root. */
  files: Record<string, string>;
  /** A unified diff that mends the fault. */
  fix: string | null;
  /** A shell command, run at that root. It is to fail because of the fault. */
  run: string;
}

/** The check of a file. */
export interface ProtocolCheck {
  /** Whether every protocol is proven safe and live, and has no other flaw. */
  ok: boolean;
  /** In the file's order. */
  protocols: ProtocolReport[];
}

/** How a protocol is written. */
export type ProtocolForm = "bspl" | "state-machine";

/** The check of one protocol. */
export interface ProtocolReport {
  /** What is wrong with it. */
  flaws: Flaw[];
  /** How it is written. */
  form: ProtocolForm;
  /** Whether every run ends, and ends complete. Null if the budget ran out. */
  live: boolean | null;
  /** Its diagram, if that was asked for. */
  mermaid: string | null;
  /** How many messages it has, references expanded. */
  messages: number;
  /** Its name. */
  name: string;
  /** Its roles. */
  roles: string[];
  /** Whether no run gives one thing two values or outcomes. Null if the budget ran out. */
  safe: boolean | null;
  /** How many states the search visited. */
  states: number;
  /** What is allowed, and probably not meant. */
  warnings: string[];
}

/** It has been, with this result. */
export interface ProvedEvent {
  event: "proved";
  reason: string;
  result: ProofResult;
  title: string;
}

/** A finding's test is about to be run. */
export interface ProvingEvent {
  event: "proving";
  title: string;
}

/** What was deleted, or would be. */
export interface Pruned {
  /** Whether nothing was deleted. */
  dry_run: boolean;
  /** With `guard`, how many entries of its log. */
  guard_entries?: number | null;
  /** Old threads that stay, for an open question, an unapplied gate or mail that is still held. */
  kept: number;
  /** How many messages they held. */
  messages: number;
  /** How many threads. */
  threads: number;
}

/** A message was stored. A failure is ignored. */
export interface PublishedHook {
  hook: "published";
  message: Message;
}

/** A pull request. */
export interface PullRequest {
  /** Whether it is merged, if that is known. */
  merged?: boolean | null;
  /** Its number. */
  number: number;
  /** Its page. */
  url: string;
}

/** Give `text` to a live session before its next turn. If this fails, the mail is held. */
export interface PushHook {
  hook: "push";
  message: Message;
  session: string;
  text: string;
}

/** A change that no later fix has touched. It may still have a bug that nobody has found. */
export interface QuietChange {
  /** Its id. */
  commit: string;
  /** What each seat said. Empty until it is reviewed. */
  said: SeatsWord[];
  /** The first line of its message. */
  subject: string;
}

/** Whether the reproduced findings are still there. */
export interface Recheck {
  /** The ids of the open findings that no test has reproduced, and so were not looked at. */
  not_run: string[];
  /** Whether every test passes. */
  ok: boolean;
  /** Each test that reproduced a finding which is not dismissed. */
  results: Rechecked[];
}

/** One finding's test, run again. */
export interface Rechecked {
  /** The finding. */
  id: string;
  /** The run. */
  run: ProofRun;
  /** Its title. */
  title: string;
}

/** What recovery took over. */
export interface Recovered {
  /** Gates whose effect was applied. */
  replayed: number;
  /** Deliveries that were dispatched again. */
  retried: number;
  /** Deliveries that went back to `held`, since their session is gone. */
  reverted: number;
  /** Answered gates whose effect is still due: it failed, is in other hands, or needs an `on_answered` hook. */
  unapplied: string[];
  /** Answers to gates that were set aside, since no person gave them. */
  voided: number;
  /** The work items whose turn was still due. */
  woken: Woken[];
}

/** Something that a message points to. */
export interface Ref {
  /** A file's commit, or a document's section. */
  at?: string | null;
  /** Which one. */
  id: string;
  /** `task`, `run`, `file`, `commit`, `message` or `doc`. */
  type: string;
}

/** Why an operation did not happen, or what is wrong with a record. */
export interface Refusal {
  /** A stable name for the rule or failure. */
  code: string;
  /** What the field should have been. */
  expected?: string | null;
  /** The field at fault. */
  field?: string | null;
  /** What to do next. */
  hint: string | null;
  /** The broad cause. */
  kind: RefusalKind;
  /** What happened, for a person. It may quote text from an agent. */
  message: string;
  /** What it was. */
  observed?: string | null;
}

/** The broad cause of a refusal, which decides a command's exit code. */
export type RefusalKind = "refused" | "usage" | "runtime" | "cancelled";

/** The outcome of a relayed command. */
export interface Relayed {
  /** False if every request of an `invoke` failed. A rejection is no failure. */
  ok: boolean;
  /** One for each turn that was asked for, in order. */
  results: ChannelResult[];
  /** The blocks that the command prints for a calling agent. */
  text: string;
  /** What was ignored, repaired or made on the way. */
  warnings: string[];
}

/** One report of something that a reviewer found. */
export interface Report {
  /** Who reports it. */
  actor_id: string;
  /** Whether its place is in the reviewed source; absent if that was not checked. */
  anchor?: Anchor | null;
  /** Its first lines, from the source. */
  code?: string | null;
  /** More about it. */
  detail: string | null;
  /** Whether it is a tool's result on something that the change does not touch. */
  elsewhere?: boolean;
  /** The last line, if it is about several. */
  end_line?: number | null;
  /** Where it is. */
  file: string | null;
  /** The id of the finding that it is a report of. */
  id?: string | null;
  /** The line in that file. */
  line: number | null;
  /** In a turn's own list, the test that came with it. */
  proof?: FindingProof | null;
  /** The code, as the reviewer quoted it. */
  quote?: string | null;
  /** The turn that reports it. */
  round_id: string;
  /** For a tool's result, the id of its rule or advisory. */
  rule?: string | null;
  /** The lines that open the blocks around those, such as their function's. */
  scope?: string | null;
  /** How much it matters. */
  severity: Severity;
  /** One line. */
  title: string;
  /** Whether it was made out in a reply that could not be read, and no readable one has it. */
  unread?: boolean;
}

/** What a review sends to whom. */
export interface ReviewPlan {
  /** What that is, if it is a change. */
  change: ReviewedChange | null;
  /** How much of a change will be quoted, and in how many parts. */
  coverage: Shown | null;
  /** The last review of the same change, whether or not it left any open. */
  follows: string | null;
  /** How many results of other tools the seats are given. */
  imported: number;
  /** The findings that it takes over open. */
  inherited: Finding[];
  /** What they may spend. */
  limits: Limits;
  /** The dialogue's name. */
  name: string;
  /** The files of it that no seat will be shown. */
  not_shown: NotShown[];
  /** The working tree that it is of; null in a bare repository. */
  root: string | null;
  /** The files of the project's rules that every seat is given. */
  rules: string[];
  /** The seats and their substitutes. */
  seats: PlannedSeat[];
  /** Who chose them: `request`, `definition`, `project`, `personal` or `installed`. */
  seats_from: string;
  /** Their size together. */
  source_bytes: number;
  /** The commit whose files every seat may read besides. */
  source_commit: string | null;
  /** How many files that is. */
  source_files: number;
  /** What every seat is asked to review. */
  subject: SubjectFile[];
  /** Turns in the schedule. A check and its answer may come on top. */
  turns: number;
  /** Untracked files that a change leaves out. */
  untracked: string[];
  /** What else to know of it. */
  warnings: string[];
}

/** A review, or the plan for one. */
export interface ReviewReport {
  /** The turns that were missed. */
  absences?: Absence[];
  /** Who has its turn in hand. */
  activity?: Activity;
  /** Whether it is an approval. */
  assessment?: Assessment;
  /** Why it is blocked. */
  blocked_reason?: string | null;
  /** Its branch, if it has one of its own. */
  branch?: string | null;
  /** What that is, if it is a change. */
  change?: ReviewedChange | null;
  /** The commit that was read. */
  commit?: string;
  /** What the owner decided. */
  decision?: Decision | null;
  /** The name or folder to give to other commands. */
  dialogue?: string;
  /** Why it cannot go on here, if a remote's branch of it has gone another way. */
  divergence?: Refusal | null;
  /** Whether nothing was committed or started. */
  dry_run: boolean;
  /** The committed attempts that gave no turn. */
  failed_attempts?: FailedAttempt[];
  /** What they may spend. */
  limits?: Limits;
  /** What the author says of it, besides any commit messages. */
  message?: string | null;
  /** The turn that is due, or each turn of the blind group that is. */
  next?: NextTurn[];
  /** The command that moves it on. */
  next_command?: string | null;
  /** What the owner may decide. */
  owner_decisions?: string[];
  /** What goes where. */
  plan: ReviewPlan;
  /** Its id in the definition. */
  protocol_id?: string;
  /** What the seats were asked. */
  question?: string | null;
  /** Failed attempts since the last commit. */
  recent_failures?: FailedAttempt[];
  /** Whether it is an earlier review: one that had stopped and was carried on, or one that `if_changed` found. */
  reused: boolean;
  /** The commit whose files they could read. */
  source_commit?: string | null;
  /** Its stage. */
  status?: Phase;
  /** Why the last run on this machine stopped short, if it did. */
  stopped_by?: Refusal | null;
  /** What they were given. */
  subject?: SubjectFile[];
  /** What the turns add up to. */
  summary?: Summary;
  /** Whether its standing is one that `fail_on` names. */
  tripped: boolean;
  /** The turns, in order. */
  turns?: Turn[];
  /** Turns and absences committed. */
  turns_done?: number;
  /** Turns in the schedule. */
  turns_total?: number;
  /** From `decide`: what `verify` will refuse of the change, although this decision approves it. */
  verify_will_refuse?: Obstacle[];
  /** What else to know on this machine: where an unread reply is kept, or that the work has moved on since the review. */
  warnings?: string[];
}

/** A change under review. */
export interface ReviewedChange {
  /** The commit that it starts from; null for a repository's first commit. */
  base: string | null;
  /** What it was compared with, by the name that was used. */
  base_name: string;
  /** The branch that it was on. */
  branch: string | null;
  /** Oldest first. */
  commits: ReviewedCommit[];
  /** Every file that it changes, by path. Those of a submodule that is checked out are among them. */
  files: ReviewedFile[];
  /** Its last commit. */
  head: string;
  /** The paths that it was narrowed to, if that left any changed file out. */
  narrowed?: string[];
  /** Whether its base is a lower branch of a stack, so that its rules are those of the default branch. */
  stacked?: boolean;
  /** Whether only the edits in the index were taken. */
  staged?: boolean;
  /** Whether it has edits from the working tree on top of `head`. */
  uncommitted: boolean;
}

/** One commit of a change. */
export interface ReviewedCommit {
  /** When it was first written, in seconds since the Unix epoch. An amend or a rebase keeps that. */
  authored_at?: number | null;
  /** Its id. */
  id: string;
  /** What its author claims, with credentials masked. A very long one is cut. */
  message: string;
}

/** One file of a change. */
export interface ReviewedFile {
  /** Git's mode and object id for it after the change, as in `100644 9c41e07...`; null if it is deleted. */
  after: string | null;
  /** The same, before the change; null if it is added. */
  before: string | null;
  /** The length of its part of `subject/change.diff`, in which the files follow each other in this order. */
  diff_bytes: number;
  /** A number for the lines that it gains and loses, which a rebase keeps. Records are looked up by it. */
  edit_print?: number | null;
  /** What kind of file it is. Source is quoted to the reviewers first. */
  kind: FileRole;
  /** Where it was, if it was renamed. */
  old_path?: string | null;
  /** From the repository's root. */
  path: string;
  /** Whether the reviewers were given all that changed in it. */
  shown: boolean;
  /** What the change does to it. */
  status: FileStatus;
}

/** One seat's part. */
export interface Reviewer {
  /** Turns missed. */
  absences: number;
  /** The seat. */
  actor_id: string;
  /** Its verdict as it stands. */
  final_verdict: Verdict | null;
  /** Its verdict before it had heard from another seat. Over several parts, the worst. */
  first_verdict: Verdict | null;
  /** The model of its last turn. */
  model: string | null;
  /** How often it has spoken. All its parts count as once. */
  rounds: number;
  /** Turns taken. */
  turns: number;
}

/** How a recipient was reached. */
export type Route = "direct" | "channel";

/** A person's word on a finding. */
export interface Ruling {
  /** What was done. */
  action: RulingAction;
  /** When, in UTC. */
  at: string;
  /** The name that Git had for the person. */
  by: string;
  /** The decision's value, if it was one. */
  decision?: string | null;
  /** The review that it was made in. */
  dialogue: string;
  /** Why. */
  reason: string;
}

/** What a ruling does. */
export type RulingAction = "dismiss" | "reopen" | "decide" | "answer";

/** What `run` did, or would do. */
export interface RunReport {
  /** Who has its turn in hand. */
  activity: Activity;
  /** Whether it is an approval. */
  assessment: Assessment;
  /** Why it is blocked. */
  blocked_reason: string | null;
  /** Its branch, if it has one of its own. */
  branch: string | null;
  /** The commit that was read. */
  commit: string;
  /** The turns that this call committed. */
  committed: string[];
  /** What the owner decided. */
  decision: Decision | null;
  /** The name or folder to give to other commands. */
  dialogue: string;
  /** Why it cannot go on here, if a remote's branch of it has gone another way. */
  divergence: Refusal | null;
  /** Whether nothing was started. */
  dry_run: boolean;
  /** The turn that is due, or each turn of the blind group that is. */
  next: NextTurn[];
  /** The command that moves it on. */
  next_command: string | null;
  /** What the owner may decide. */
  owner_decisions: string[];
  /** What a launch would start. */
  planned: PlannedTurn[];
  /** Its id in the definition. */
  protocol_id: string;
  /** Failed attempts since the last commit. */
  recent_failures: FailedAttempt[];
  /** Its stage. */
  status: Phase;
  /** Why the last run on this machine stopped short, if it did. */
  stopped_by: Refusal | null;
  /** What the turns add up to. */
  summary: Summary;
  /** Whether the dialogue is finished, with a standing that `fail_on` names. */
  tripped: boolean;
  /** Turns and absences committed. */
  turns_done: number;
  /** Turns in the schedule. */
  turns_total: number;
  /** From `decide`: what `verify` will refuse of the change, although this decision approves it. */
  verify_will_refuse?: Obstacle[];
  /** What else to know on this machine: where an unread reply is kept, or that the work has moved on since the review. */
  warnings: string[];
}

/** One step of a counterexample. */
export interface RunStep {
  /** `send` or `receive`; in a state machine, `exchange`. */
  action: MoveAction;
  /** The message. */
  message: string;
  /** Who acts. */
  role: string;
  /** The state that it leads to. */
  state: string | null;
}

/** One thing that an agent CLI needs. */
export interface RuntimeCheck {
  /** What was found. */
  detail: string;
  /** `login`, `sandbox` or `settings`. */
  name: string;
  /** Null if it cannot be known for free. */
  ok: boolean | null;
  /** What to do about it. */
  remedy: string | null;
}

/** What a turn may change, from least to most. */
export type Sandbox = "read-only" | "workspace-write" | "danger-full-access";

/** What one seat said of one case. */
export interface SeatsWord {
  /** How it caught the bug, if it did. */
  caught: Catch | null;
  /** Its findings, worst first. */
  findings: TrialFinding[];
  /** The model that answered. */
  model: string | null;
  /** The seat, as `--with` names it. */
  seat: string;
  /** What its turns took. */
  spent: Spent;
  /** Whether it could have reached the repository, which holds the fix. */
  unconfined: boolean;
  /** Its worst verdict; null if it gave none that could be read. */
  verdict: Verdict | null;
}

/** A message that is safely stored. */
export interface Sent {
  /** Its deliveries, as they stand. */
  deliveries: Delivery[];
  /** Whether the sender's quota took away `urgent`. */
  downgraded: boolean;
  /** The ids of the gates that it raised by asking for a wake. */
  gates: string[];
  /** Whether a channel's protocol has just accepted it. A role that `guard enact` plays gets it with no delivery. */
  guarded?: boolean;
  /** The message. */
  message: Message;
  /** Whether its idempotency key was known, so that nothing new was stored. */
  replayed: boolean;
  /** For a blocking send, why nobody is there to answer it, if that is so. It stays open all the same. */
  unanswerable?: string | null;
  /** Its recipients that this store has never known, as after a typing error. */
  unknown: string[];
  /** For a blocking send: how long its answer usually needs, which is longer if a person has to act. */
  wait_seconds?: number | null;
  /** The work items that it woke. */
  woken: Woken[];
}

/** A session that has started or ended. */
export interface SessionReport {
  /** The held mail that it claimed. */
  deliveries: Delivery[];
}

/** One change to an agent's settings. */
export interface SettingChange {
  /** Whose they are. */
  agent: string;
  /** What changes in it, for a person. */
  change: string;
  /** The file. */
  path: string;
}

/** What `setup` found and wrote. */
export interface Setup {
  /** The checks. */
  checkup: Checkup;
  /** The configuration file. */
  path: string;
  /** The CLIs that a new file seats. */
  seats: string[];
  /** False if it was already there, or if no CLI could be seated. */
  written: boolean;
}

/** How much a finding matters, worst first. */
export type Severity = "critical" | "major" | "minor";

/** A reason to trust the result less. */
export interface Shortfall {
  /** The seats concerned. */
  actor_ids: string[];
  /** What it is. */
  kind: ShortfallKind;
  /** The same, for a person. */
  message: string;
}

/** What a shortfall is. */
export type ShortfallKind =
  | "not-shown"
  | "unread"
  | "changed-in-repair"
  | "overruled"
  | "unaccounted"
  | "unconfirmed-fix"
  | "unfinished"
  | "absent"
  | "subject"
  | "same-model"
  | "substitute"
  | "accepted-model"
  | "caller-supplied"
  | "delegated"
  | "unconfined"
  | "weak-evidence"
  | "unpinned";

/** A dialogue in full. */
export interface Show {
  /** The turns that were missed. */
  absences: Absence[];
  /** Who has its turn in hand. */
  activity: Activity;
  /** Whether it is an approval. */
  assessment: Assessment;
  /** Why it is blocked. */
  blocked_reason: string | null;
  /** Its branch, if it has one of its own. */
  branch: string | null;
  /** What that is, if it is a change. */
  change: ReviewedChange | null;
  /** The commit that was read. */
  commit: string;
  /** What the owner decided. */
  decision: Decision | null;
  /** The name or folder to give to other commands. */
  dialogue: string;
  /** Why it cannot go on here, if a remote's branch of it has gone another way. */
  divergence: Refusal | null;
  /** The committed attempts that gave no turn. */
  failed_attempts: FailedAttempt[];
  /** What they may spend. */
  limits: Limits;
  /** What the author says of it, besides any commit messages. */
  message: string | null;
  /** The turn that is due, or each turn of the blind group that is. */
  next: NextTurn[];
  /** The command that moves it on. */
  next_command: string | null;
  /** What the owner may decide. */
  owner_decisions: string[];
  /** Its id in the definition. */
  protocol_id: string;
  /** What the seats were asked. */
  question: string | null;
  /** Failed attempts since the last commit. */
  recent_failures: FailedAttempt[];
  /** The commit whose files they could read. */
  source_commit: string | null;
  /** Its stage. */
  status: Phase;
  /** Why the last run on this machine stopped short, if it did. */
  stopped_by: Refusal | null;
  /** What they were given. */
  subject: SubjectFile[];
  /** What the turns add up to. */
  summary: Summary;
  /** The turns, in order. */
  turns: Turn[];
  /** Turns and absences committed. */
  turns_done: number;
  /** Turns in the schedule. */
  turns_total: number;
  /** From `decide`: what `verify` will refuse of the change, although this decision approves it. */
  verify_will_refuse?: Obstacle[];
  /** What else to know on this machine: where an unread reply is kept, or that the work has moved on since the review. */
  warnings: string[];
}

/** How much of a change is quoted to the seats. */
export interface Shown {
  /** Why it shows everything again, although there is an earlier review. */
  afresh: string | null;
  /** The review that this one adds to. */
  earlier: string | null;
  /** The size of the scheduled prompts, at four bytes a token. What a seat reads or writes comes on top. */
  expected_tokens: number;
  /** The lines that the change adds or removes, in the files that have a diff. */
  lines: number;
  /** The ones that were quoted in `earlier`, and have not changed since. */
  lines_earlier: number;
  /** Of those, the ones in this review's parts. In a summary, a part counts once its seats have judged it. */
  lines_here: number;
  /** How many parts it is quoted in. Each is one turn of a seat. */
  parts: number;
}

/** The digest of a record that evidence was read from. */
export interface SourceRecord {
  /** Which record. */
  name: string;
  /** SHA-256 of what was read from it. */
  sha256: string;
}

/** Totals over turns and failed attempts. */
export interface Spent {
  /** Time during which any worker ran. */
  duration_ms: number;
  /** Launches that gave no turn. */
  failed_attempts: number;
  /** Launches missing from the cost. */
  unknown_cost: number;
  /** Launches missing from the token counts. */
  unknown_tokens: number;
  /** The sum of what is known. */
  usage: Usage;
}

/** Where a review or a change stands. */
export type Standing = "clear" | "blocked" | "in-doubt";

/** A dismissal that the project keeps in `REVIEW.md`. */
export interface StandingRuling {
  /** The files that it is about, as patterns. With none, it is about any. */
  paths: string[];
  /** Why that is no fault. */
  reason: string;
  /** The title of the finding that was dismissed. */
  title: string;
}

/** What each model has found and cost. */
export interface Stats {
  /** By name. */
  models: ModelStats[];
  /** How many reviews were counted. */
  reviews: number;
  /** The records that could not be read, and so were left out. */
  warnings: string[];
}

/** Where a dialogue stands. */
export interface Status {
  /** Who has its turn in hand. */
  activity: Activity;
  /** Why it is blocked. */
  blocked_reason: string | null;
  /** Its branch, if it has one of its own. */
  branch: string | null;
  /** The commit that was read. */
  commit: string;
  /** What the owner decided. */
  decision: Decision | null;
  /** The name or folder to give to other commands. */
  dialogue: string;
  /** Why it cannot go on here, if a remote's branch of it has gone another way. */
  divergence: Refusal | null;
  /** The turn that is due, or each turn of the blind group that is. */
  next: NextTurn[];
  /** The command that moves it on. */
  next_command: string | null;
  /** What the owner may decide. */
  owner_decisions: string[];
  /** Its id in the definition. */
  protocol_id: string;
  /** Failed attempts since the last commit. */
  recent_failures: FailedAttempt[];
  /** Its stage. */
  status: Phase;
  /** Why the last run on this machine stopped short, if it did. */
  stopped_by: Refusal | null;
  /** Turns and absences committed. */
  turns_done: number;
  /** Turns in the schedule. */
  turns_total: number;
  /** From `decide`: what `verify` will refuse of the change, although this decision approves it. */
  verify_will_refuse?: Obstacle[];
  /** What else to know on this machine: where an unread reply is kept, or that the work has moved on since the review. */
  warnings: string[];
}

/** One file of what is reviewed, kept at `subject/PATH`. */
export interface SubjectFile {
  /** Its size. */
  bytes: number;
  /** Its path under `subject/`. */
  path: string;
  /** Its digest. */
  sha256: string;
}

/** How a file compares with what was reviewed. */
export type SubjectState = "same" | "changed" | "missing";

/** What the turns add up to, in the order that it should be read. */
export interface Summary {
  /** Whether two or more seats, all present and on distinct models, ended on the outcome. */
  consensus: boolean;
  /** How much of a change the seats have judged; null unless the record says what each was shown. */
  coverage: Shown | null;
  /** Who ended on which verdict; empty unless they differ. */
  disagreements: Position[];
  /** False if one model sat in two seats. */
  distinct_models: boolean;
  /** One for each fault, whatever its status, most important first. */
  findings: Finding[];
  /** The files of the subject that no reviewer was shown. */
  not_shown: NotShown[];
  /** The reports that hold a finding open, worst first. No vote removes one. */
  open_findings: Report[];
  /** Null if the schedule asks for no verdicts. */
  outcome: Outcome | null;
  /** What has become of the findings since the last review of the same change, if there was one. */
  progress: Progress | null;
  /** Each seat's verdicts. */
  reviewers: Reviewer[];
  /** Reasons to trust the result less. */
  shortfalls: Shortfall[];
  /** Turns that `stop_early` left out. */
  skipped_turns: number;
  /** What it all took. */
  spent: Spent;
  /** The replies that could not be read. */
  unread_replies: UnreadReply[];
}

/** What `sync` did. */
export interface Synced {
  /** Whether nothing was pushed, renamed or pruned. */
  dry_run: boolean;
  /** Why a record was left as it is. */
  errors: Refusal[];
  /** The records that were new or further on there. */
  fetched: string[];
  /** Whether there is no error. */
  ok: boolean;
  /** Those whose local branches were deleted. They are read from the remote's. */
  pruned: string[];
  /** Those that were new or further on here. */
  pushed: string[];
  /** The remote. */
  remote: string;
  /** Each record that shared its name with another's, by its old name, with its new one. */
  renamed: Record<string, string>;
  /** Those that stay here. */
  withheld: Withheld[];
}

/** A definition to start from. */
export interface Template {
  /** The file that was written. */
  output: string | null;
  /** The definition, as TOML. */
  text: string;
}

/** Where a store stands. */
export interface Tended {
  /** The addresses that may have new events since `since`; null for all. */
  concerned: string[] | null;
  /** Whether a call to a peer is due. */
  due: boolean;
  /** Why this call to a peer failed, if it is to be tried again. It is safe to log. */
  failure: string | null;
  /** It changes when mail or the guard's log does, or someone loses their access. */
  version: string;
  /** The work items whose turn is due, for `mail.recover`. */
  waking: string[];
}

/** What a token allows. */
export type Tier = "client" | "request" | "decide" | "operator";

/** A bearer token, of which the store keeps only a digest. */
export interface Token {
  /** Who its holder acts as. */
  address: string;
  /** When it was made, in UTC. */
  created_at: string;
  /** Its id, which is no secret. */
  id: string;
  /** When it was ended. */
  revoked_at: string | null;
  /** What it allows. */
  tier: Tier;
}

/** The tokens. */
export interface Tokens {
  /** Oldest first. */
  tokens: Token[];
}

/** What came of a trial. */
export interface Trial {
  /** The same for a person, with its grounds. */
  advice: string;
  /** The bugs, newest fix first. */
  cases: TrialCase[];
  /** Whether no model was called. */
  dry_run: boolean;
  /** The size of all its prompts, at four bytes a token. What a seat reads or writes comes on top. */
  expected_tokens: number;
  /** False if its budget ran out. The figures are then those of the cases that were reviewed. */
  ok: boolean;
  /** The page that was written. */
  page: string | null;
  /** Every panel that these seats can make, the cheapest first. */
  panels: TrialPanel[];
  /** The changes that no later fix has touched. */
  quiet: QuietChange[];
  /** The seats of the cheapest panel that loses nothing. Empty if the cases are too few to tell. */
  recommended: string[];
  /** Each seat's score. Empty in a dry run. */
  seats: TrialSeat[];
  /** By all its reviews. */
  spent: Spent;
  /** The day that parts the older cases from the newer. */
  split: string | null;
  /** What else to know. */
  warnings: string[];
}

/** A bug that was shipped and fixed. */
export interface TrialCase {
  /** The commit that fixed it, with a test. */
  fix: string;
  /** The day on which the fix was written. */
  fixed_on: string;
  /** The commit that brought the faulty lines. For a `restored` case that is only blame's guess. */
  introduced: string;
  /** What the seats review. */
  kind: CaseKind;
  /** What each seat said. Empty until it is reviewed. */
  said: SeatsWord[];
  /** The first line of the fix's message. */
  subject: string;
}

/** One finding in a trial. */
export interface TrialFinding {
  /** How it catches the bug, if it does. */
  catches: Catch | null;
  /** More about it. */
  detail: string | null;
  /** Its file and line. */
  place: string | null;
  /** How much it matters. */
  severity: Severity;
  /** One line. */
  title: string;
}

/** What some of the seats would have caught together. */
export interface TrialPanel {
  /** The quiet changes that any of them would have blocked. */
  blocked: number;
  /** The same as a share. */
  catch_rate: Estimate;
  /** The bugs that any of them caught. */
  caught: number;
  /** Its cost for a review, in `unit`. */
  cost: number;
  /** Its seats, as `--with` names them. */
  seats: string[];
  /** The best measure that all seats of the trial report. */
  unit: CostUnit;
}

/** One seat's score. */
export interface TrialSeat {
  /** The ones that no other seat caught. */
  alone: number;
  /** The share that it alone caught. */
  alone_rate: Estimate;
  /** Of those, the ones that its own test shows. */
  by_test: number;
  /** The share of the bugs that it caught. */
  catch_rate: Estimate;
  /** The bugs that it caught. */
  caught: number;
  /** Its cost for a review, in US dollars; null if its CLI does not say. */
  cost_usd: Estimate | null;
  /** Whether it would have blocked most quiet changes. A panel then counts only what its tests show. */
  is_noisy: boolean;
  /** The model that answered. */
  model: string;
  /** Of the rest, which a model is less likely to remember. */
  newer: Haul;
  /** Its major and critical findings on quiet changes. */
  noise: number;
  /** The share of the quiet changes that it would have blocked. */
  noise_rate: Estimate;
  /** Of the bugs that were fixed before the split. */
  older: Haul;
  /** The seat, as `--with` names it. */
  seat: string;
  /** Its time for a review. */
  seconds: Estimate;
  /** Its tokens for a review; null if its CLI does not say. */
  tokens: Estimate | null;
  /** The reviews in which it gave no verdict. */
  unanswered: number;
}

/** Who says that a key is the owner's. */
export type Trust = "allowed-signers" | "definition" | "record";

/** How far a trial has come. */
export interface TryingEvent {
  event: "trying";
  message: string;
}

/** A committed turn. */
export interface Turn {
  /** Names that answered, and that only the owner's word makes the expected model. */
  accepted_models?: string[];
  /** Who ran. */
  actor_id: string;
  /** The group within which nobody saw another's answer. */
  blind_group: string | null;
  /** What the CLI says its version is. */
  cli_version: string | null;
  /** Its commit. */
  commit: string | null;
  /** When it was committed, in UTC. */
  completed_at: string;
  /** `runner-launch` or `caller-supplied`. */
  completed_via: string;
  /** The system's means that held it to its copy, `bubblewrap` or `landlock`; null if none did. */
  confinement: string | null;
  /** The names of the credential variables that the CLI saw. */
  credential_variables: string[];
  /** Whether the caller's own code ran its processes, in place of onrecord. */
  delegated: boolean;
  /** How long it ran. */
  duration_ms: number | null;
  /** What it was for, if it is not a whole round's. */
  duty?: Duty | null;
  /** What it says of the findings that it was shown. */
  earlier?: Account[];
  /** Its path in the record. */
  file: string;
  /** Its findings. */
  findings: Report[];
  /** The best name that the records give; `model_basis` says how good that is. */
  model: string;
  /** How much the records show. */
  model_basis: ModelBasis;
  /** The files of its copy that the seat opened, where its CLI records that. */
  opened?: string[];
  /** The number of the part of the change that its prompt quoted. */
  part?: number | null;
  /** Whether there was a name to hold the turn to. */
  pinned: boolean;
  /** A label from the CLI's configuration. */
  provider: string;
  /** Whether it is the second try after a malformed or overlong reply. */
  repaired: boolean;
  /** What the CLI asked for. */
  requested_model: string | null;
  /** Its place in the schedule. */
  round_id: string;
  /** Whose turn it was. */
  scheduled_actor_id: string;
  /** What the server said it ran. */
  served_model: string | null;
  /** The runtime's own id for the session. */
  session_id: string;
  /** Milliseconds since the Unix epoch. */
  started_ms: number | null;
  /** Why a substitute ran. */
  substitution_reason: string | null;
  /** What the agent wrote, control characters and all. */
  text: string;
  /** How it was launched. */
  transport: string;
  /** Why it was less than fully confined. */
  unconfined?: string | null;
  /** What it used. */
  usage: Usage;
  /** Its verdict, if the schedule asks for one. */
  verdict: Verdict | null;
}

/** A turn passed its checks and is safe on disk. */
export interface TurnAcceptedEvent {
  actor_id: string;
  duration_ms: number;
  event: "turn-accepted";
  findings: number;
  model: string;
  model_basis: ModelBasis;
  round_id: string;
  usage: Usage;
  verdict: Verdict | null;
}

/** What a runtime's own records say about a turn. Each of its replies carries this as `data`. */
export interface TurnEvidence {
  /** What the CLI says its version is. */
  cli_version: string | null;
  /** The system's means that held it: `bubblewrap` or `landlock`. */
  confinement?: string | null;
  /** Whether the caller's own code ran its processes. */
  delegated: boolean;
  /** The tool calls that the CLI refused its model, where it says so. */
  denied?: string[];
  /** How long it ran. */
  duration_ms: number;
  /** The best name that the records give; `model_basis` says how good that is. */
  model: string;
  /** How much the records show. */
  model_basis: ModelBasis;
  /** What the CLI asked for. */
  requested_model: string | null;
  /** What the server said it ran. */
  served_model: string | null;
  /** The runtime's own id for the session. */
  session_id: string;
  /** The records that this was read from. */
  sources: SourceRecord[];
  /** How it was launched. */
  transport: string;
  /** Why it was less than fully confined. */
  unconfined?: string | null;
  /** What it used. */
  usage: Usage;
}

/** An attempt gave no turn. */
export interface TurnFailedEvent {
  actor_id: string;
  error: Refusal;
  event: "turn-failed";
  round_id: string;
}

/** What a worker is doing, or how many tokens it has used so far, where its CLI says. */
export interface TurnProgressEvent {
  actor_id: string;
  doing: string | null;
  event: "turn-progress";
  round_id: string;
  tokens: number | null;
}

/** A worker is being launched; `repair` marks the second try after a malformed reply. */
export interface TurnStartedEvent {
  actor_id: string;
  event: "turn-started";
  number: number;
  repair: boolean;
  round_id: string;
  total: number;
}

/** A paid reply that could not be read. It is kept as it came, less any credential, and gives no verdict. */
export interface UnreadReply {
  /** Who gave it. */
  actor_id: string;
  /** The failed attempt that gave it. */
  attempt_id: string;
  /** Its path in the record. */
  file: string;
  /** Why it was refused. */
  problem: string;
  /** The turn that it was for. */
  round_id: string;
  /** That file's digest. */
  sha256: string;
}

/** An execution, or else a change to the tree since its approval. */
export interface UnreviewedWork {
  /** When, in UTC. */
  at: string;
  /** Who executed; null for a change that no execution made. */
  channel: string | null;
  /** The execution's entry in the log, or the approval's. */
  number: number;
  /** The start of the plan, or what is wrong. */
  summary: string;
}

/** What an attempt used. Null is unknown, never zero. */
export interface Usage {
  /** The runtime's own estimate, in millionths of a US dollar. */
  cost_micro_usd: number | null;
  /** Cached tokens included. */
  input_tokens: number | null;
  /** Reasoning tokens included. */
  output_tokens: number | null;
}

/** The result of replaying a dialogue. */
export interface Validation {
  /** Whether it is an approval; null unless `ok`. */
  assessment: Assessment | null;
  /** The commit that was checked. */
  commit: string | null;
  /** What the owner decided; null unless `ok`. */
  decision: string | null;
  /** The owner's signature, if the decision has one. */
  decision_signature: DecisionSignature | null;
  /** The name or folder. */
  dialogue: string;
  /** The broken rules. */
  errors: Problem[];
  /** Whether every rule holds. */
  ok: boolean;
  /** With `subject`: the files that differ from the base of the change, and were no part of it. */
  outside_subject: string[];
  /** The signed commits. */
  signatures: CommitSignature[];
  /** Its stage; `BLOCKED` unless `ok`. */
  status: Phase;
  /** The reviewed files in the working tree; null unless that was asked for. */
  subject: WorkingFile[] | null;
  /** What the turns add up to, by the record alone; null unless `ok`. */
  summary: Summary | null;
  /** Turns and absences that were replayed. */
  turns_done: number;
  /** Turns in the schedule. */
  turns_total: number;
  /** What a signed record holds that its signature does not cover. Each is among the warnings too. */
  uncovered?: string[];
  /** What is allowed but worth knowing. */
  warnings: string[];
}

/** How one vector did. */
export interface VectorResult {
  /** Its class. */
  class: string;
  /** Its id. */
  id: string;
  /** `MUST`, `SHOULD` or `MAY`. */
  level: string;
  /** `pass`, `fail`, `skipped`, `not-applicable` or `adapter-error`. */
  outcome: string;
  /** `core` or `dispatch`. */
  profile: string;
  /** Why, unless it passed. */
  reasons: string[];
}

/** Whose vectors ran. */
export interface VectorSource {
  /** The same, for a person. */
  description: string;
  /** The folder that was named; null for onrecord's own, which are not the specification's. */
  folder: string | null;
  /** A digest of all their files. */
  sha256: string;
}

/** A reviewer's conclusion. */
export type Verdict = "approve" | "changes" | "abstain";

/** Whether a change may be merged. */
export interface Verification {
  /** Where it stands, with every obstacle. */
  assessment: Assessment;
  /** The commit that the change starts from; null for a first commit. */
  base: string | null;
  /** The review that approves it, or else the one that comes nearest. */
  dialogue: string | null;
  /** The files in which the change differs from what that review saw. */
  differing: string[];
  /** The obstacles that stop it, as refusals. */
  errors: Refusal[];
  /** Its last commit. */
  head: string;
  /** The files of the change that no reviewer was shown. */
  not_shown: NotShown[];
  /** Whether its standing is `clear`. */
  ok: boolean;
  /** The allowed signers who approve it, one for each person. */
  signers: DecisionSignature[];
  /** If no one review is of the whole change: those that together approve it, the lowest first. */
  stack: string[];
  /** That review's summary, if it is of this change and is valid. */
  summary: Summary | null;
  /** What else to know. */
  warnings: string[];
}

/** Whether a message asks to start its recipient. */
export type Wake = "none" | "request";

/** Start the target. A failure's message goes to the sender. */
export interface WakeHook {
  hook: "wake";
  message: Message;
  target: string;
}

/** Something to know of a review's subject, before any seat is paid for. The summary repeats it. */
export interface WarningEvent {
  event: "warning";
  message: string;
}

/** A branch that `sync` did not push. */
export interface Withheld {
  /** Whether it has a signed decision, which `verify` in another clone may need. */
  is_signed: boolean;
  /** Whether `reviews` or `all` would push it. */
  may_be_asked_for: boolean;
  /** Its name, after `onrecord/`. */
  name: string;
  /** Why, for a person. */
  reason: string;
}

/** What came of waking a work item. */
export interface Woken {
  /** Why it gave no turn. Its mail is still held. */
  error: Refusal | null;
  /** The turn's evidence. Null if it failed, had no mail, was deferred, or waits for a turn that is running. */
  evidence: TurnEvidence | null;
  /** Its id. */
  item: string;
  /** The mail that the turn sent. */
  replies: Message[];
}

/** What a person reports of a work item, with only the members that were given. The A2A client that handed it off gets these once it has landed. */
export interface WorkResults {
  /** The commands that checked it. */
  checks?: CommandRun[];
  /** The files that it changed. */
  files?: ChangedFile[];
  /** Its pull request. */
  pr?: PullRequest | null;
}

/** A reviewed file, as the working tree has it now. */
export interface WorkingFile {
  /** From the repository's root. */
  path: string;
  /** How it compares. */
  state: SubjectState;
}
