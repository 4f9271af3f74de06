// Generated from schemas/ by `make generate`.

/** What to export a record as. */
export type ExportFormat = "markdown" | "html" | "record";

/** What a dialogue may spend, failed attempts included. */
export interface LimitsOptions {
  /** Estimated cost, where the runtime reports one. */
  maxCostUsd?: number | null | undefined;
  /** Time during which any worker runs. */
  maxSeconds?: number | null | undefined;
  /** Input and output tokens together. */
  maxTokens?: number | null | undefined;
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

/** Who has a dialogue's turn in hand. */
export type Activity = "idle" | "running" | "interrupted" | "claimed";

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

/** A dialogue was committed. */
export interface CreatedEvent {
  dialogue: string;
  event: "created";
  turns: number;
}

/** The owner's decision. */
export interface Decision {
  /** `unverified`, or `externally-verified` if the owner proof command passed. */
  caller_identity: string;
  /** Its commit. */
  commit: string | null;
  /** When, in UTC. */
  decided_at: string;
  /** The findings that were open at the time. */
  open_findings: Finding[];
  /** The owner that the definition names. */
  owner: string;
  /** Its signature, if it has one. */
  signature: DecisionSignature | null;
  /** The text of `OWNER-DECISION.md`. */
  text: string;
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

/** Something that happened during a call. */
export type Event = CreatedEvent | TurnStartedEvent | TurnAcceptedEvent | TurnFailedEvent | CommittedEvent;

/** A record in another form. */
export interface Export {
  /** Whether the record is valid. An export for people says so itself if it is not. */
  ok: boolean;
  /** The file that was written. */
  output: string | null;
  /** The export, if no file was named. */
  text: string | null;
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

/** Something that a reviewer found. */
export interface Finding {
  /** Who reports it. */
  actor_id: string;
  /** More about it. */
  detail: string | null;
  /** Where it is. */
  file: string | null;
  /** The line in that file. */
  line: number | null;
  /** The turn that reports it. */
  round_id: string;
  /** How much it matters. */
  severity: Severity;
  /** One line. */
  title: string;
}

/** An agent CLI. */
export interface InstalledRuntime {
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

/** What a dialogue may spend, failed attempts included. */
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
  /** Its branch, if it has one of its own. */
  branch: string | null;
  /** What the owner decided. */
  decision: string | null;
  /** The name or folder to give to other commands. */
  dialogue: string;
  /** Its stage; `BLOCKED` if it cannot be read. */
  status: Phase;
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

/** How much the runtime's records show about the model. */
export type ModelBasis = "served" | "requested" | "attested" | "fake";

/** A turn that is due. */
export interface NextTurn {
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

/** What the reviewers concluded. The decision stays with the owner. */
export type Outcome = "approve" | "changes" | "inconclusive";

/** A dialogue's stage. */
export type Phase = "OPEN" | "CLAIMED" | "READY_FOR_OWNER" | "OWNER_DECIDED" | "BLOCKED";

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

/** What a review sends to whom. */
export interface ReviewPlan {
  /** Those findings. */
  carried_findings: Finding[];
  /** The review whose open findings are carried forward. */
  carried_from: string | null;
  /** What they may spend. */
  limits: Limits;
  /** The dialogue's name. */
  name: string;
  /** The seats and their substitutes. */
  seats: PlannedSeat[];
  /** Their size together. */
  source_bytes: number;
  /** The commit whose files every seat may read besides. */
  source_commit: string | null;
  /** How many files that is. */
  source_files: number;
  /** What every seat is asked to review. */
  subject: SubjectFile[];
  /** Turns in the schedule. */
  turns: number;
  /** Untracked files that a change leaves out. */
  untracked: string[];
}

/** A review, or the plan for one. */
export interface ReviewReport {
  /** The turns that were missed. */
  absences?: Absence[];
  /** Who has its turn in hand. */
  activity?: Activity;
  /** Why it is blocked. */
  blocked_reason?: string | null;
  /** Its branch, if it has one of its own. */
  branch?: string | null;
  /** The commit that was read. */
  commit?: string;
  /** What the owner decided. */
  decision?: Decision | null;
  /** The name or folder to give to other commands. */
  dialogue?: string;
  /** Whether nothing was committed or started. */
  dry_run: boolean;
  /** The committed attempts that gave no turn. */
  failed_attempts?: FailedAttempt[];
  /** What they may spend. */
  limits?: Limits;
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
  /** The commit whose files they could read. */
  source_commit?: string | null;
  /** Its stage. */
  status?: Phase;
  /** What they were given. */
  subject?: SubjectFile[];
  /** What the turns add up to. */
  summary?: Summary;
  /** The turns, in order. */
  turns?: Turn[];
  /** Turns and absences committed. */
  turns_done?: number;
  /** Turns in the schedule. */
  turns_total?: number;
}

/** One seat's part. */
export interface Reviewer {
  /** Turns missed. */
  absences: number;
  /** The seat. */
  actor_id: string;
  /** The verdict of its last turn. */
  final_verdict: Verdict | null;
  /** The verdict of its first turn. */
  first_verdict: Verdict | null;
  /** The model of its last turn. */
  model: string | null;
  /** Turns taken. */
  turns: number;
}

/** What `run` did, or would do. */
export interface RunReport {
  /** Who has its turn in hand. */
  activity: Activity;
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
  /** What the turns add up to. */
  summary: Summary;
  /** Turns and absences committed. */
  turns_done: number;
  /** Turns in the schedule. */
  turns_total: number;
}

/** How much a finding matters, worst first. */
export type Severity = "critical" | "major" | "minor";

/** A reason to trust the result less. */
export interface Shortfall {
  /** The seats concerned. */
  actor_ids: string[];
  /** `unfinished`, `absent`, `same-model`, `substitute`, `caller-supplied`, `delegated`, `weak-evidence` or `unpinned`. */
  kind: string;
  /** The same, for a person. */
  message: string;
}

/** A dialogue in full. */
export interface Show {
  /** The turns that were missed. */
  absences: Absence[];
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
  /** The committed attempts that gave no turn. */
  failed_attempts: FailedAttempt[];
  /** What they may spend. */
  limits: Limits;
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
  /** Turns and absences committed. */
  turns_done: number;
  /** Turns in the schedule. */
  turns_total: number;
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

/** Derived from the committed record alone, in the order that it should be read. */
export interface Summary {
  /** Whether two or more seats, all present and on distinct models, ended on the outcome. */
  consensus: boolean;
  /** Who ended on which verdict; empty unless they differ. */
  disagreements: Position[];
  /** False if one model sat in two seats. */
  distinct_models: boolean;
  /** The findings of each seat's last turn, worst first. No vote removes one. */
  open_findings: Finding[];
  /** Null if the schedule asks for no verdicts. */
  outcome: Outcome | null;
  /** Each seat's verdicts. */
  reviewers: Reviewer[];
  /** Reasons to trust the result less. */
  shortfalls: Shortfall[];
  /** What it all took. */
  spent: Spent;
  /** Critical findings that their own author did not repeat. */
  withdrawn_findings: Finding[];
}

/** A definition to start from. */
export interface Template {
  /** The file that was written. */
  output: string | null;
  /** The definition, as TOML. */
  text: string;
}

/** Who says that a key is the owner's. */
export type Trust = "allowed-signers" | "definition" | "record";

/** A committed turn. */
export interface Turn {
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
  /** The names of the credential variables that the CLI saw. */
  credential_variables: string[];
  /** Whether the caller's own code ran its processes, in place of onrecord. */
  delegated: boolean;
  /** How long it ran. */
  duration_ms: number | null;
  /** Its path in the record. */
  file: string;
  /** Its findings. */
  findings: Finding[];
  /** The best name that the records give; `model_basis` says how good that is. */
  model: string;
  /** How much the records show. */
  model_basis: ModelBasis;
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

/** An attempt gave no turn. */
export interface TurnFailedEvent {
  actor_id: string;
  error: Refusal;
  event: "turn-failed";
  round_id: string;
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
  /** The signed commits. */
  signatures: CommitSignature[];
  /** Its stage; `BLOCKED` unless `ok`. */
  status: Phase;
  /** The reviewed files in the working tree; null unless that was asked for. */
  subject: WorkingFile[] | null;
  /** What the turns add up to; null unless `ok`. */
  summary: Summary | null;
  /** Turns and absences that were replayed. */
  turns_done: number;
  /** Turns in the schedule. */
  turns_total: number;
  /** What is allowed but worth knowing. */
  warnings: string[];
}

/** A reviewer's conclusion. */
export type Verdict = "approve" | "changes" | "abstain";

/** A reviewed file, as the working tree has it now. */
export interface WorkingFile {
  /** From the repository's root. */
  path: string;
  /** How it compares. */
  state: SubjectState;
}
