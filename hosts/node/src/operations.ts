// Generated from schemas/ by `make generate`.

import { type CallOptions, call, type MailOptions } from "./call.js";
import type * as types from "./types.js";

/** The options of {@link answer}. */
export interface AnswerOptions extends CallOptions {
  /** The agent that answers. By default, the name that Git has for you. */
  author?: string | null | undefined;
  /** The finding, as in `F1`. */
  id?: string | undefined;
  /** What was done about it, or why it is no fault. */
  message?: string | undefined;
}

/** Puts the author's answer to a finding on the record. It changes no status, and the next reviewers are given it. */
export function answer(dialogue: string, options?: AnswerOptions): Promise<types.FindingList> {
  return call("app.answer", { dialogue }, options);
}

/** The options of {@link apply}. */
export interface ApplyOptions extends CallOptions {
  /** Paths to write although they could run by themselves or set policy, or are ignored by Git. */
  allow?: readonly string[] | undefined;
  /** Only give them, and say what would be written. */
  dryRun?: boolean | undefined;
  /** The finding, as in `F1`; or several, as in `F1,F2`. */
  id?: string | undefined;
}

/** Puts a finding's test and fix into the working tree: all of it, or nothing. */
export function apply(dialogue: string, options?: ApplyOptions): Promise<types.Applied> {
  return call("app.apply", { dialogue }, options);
}

/** The options of {@link approve}. */
export interface ApproveOptions extends CallOptions {
  /** Fingerprints of false alarms from the credential scan. */
  allowSecrets?: readonly string[] | undefined;
  /** Kinds of obstacle to approve in spite of. Only those that are a matter of judgement can be named. */
  despite?: readonly types.ObstacleKind[] | undefined;
  /** Record nothing, and only give the obstacles. */
  dryRun?: boolean | undefined;
  /** The reasons. */
  message?: string | null | undefined;
  /** Records of the same change that cannot be read, and that the approval goes past. */
  setAside?: readonly string[] | undefined;
  /** An SSH key's file. By default, Git's `user.signingkey`. */
  sign?: string | null | undefined;
  /** Files that no seat saw, and that the approval accepts all the same. */
  unseen?: readonly string[] | undefined;
}

/** Signs an approval, unless something stands in its way that the request does not rule on. */
export function approve(dialogue: string, options?: ApproveOptions): Promise<types.Approval> {
  return call("app.approve", { dialogue }, options);
}

/** The options of {@link audit}. */
export interface AuditOptions extends CallOptions {
  /** An OpenSSH allowed-signers file, in place of each policy's. */
  allowedSigners?: string | null | undefined;
  /** Also write one page for an auditor to this file. */
  html?: string | null | undefined;
  /** `OLDER..NEWER`. */
  range?: string | undefined;
}

/** Holds each change on a range's first-parent line to the policy and the signers of its own base. */
export function audit(options?: AuditOptions): Promise<types.Audit> {
  return call("app.audit", {}, options);
}

/** The options of {@link demo}. */
export interface DemoOptions extends CallOptions {
  /** A new or empty folder. By default, one in the temporary directory. */
  directory?: string | null | undefined;
}

/** Runs a whole dialogue on scripted runtimes, in a new repository. */
export function demo(options?: DemoOptions): Promise<types.Demo> {
  return call("app.demo", {}, options);
}

/** The options of {@link dismiss}. */
export interface DismissOptions extends CallOptions {
  /** Fingerprints of false alarms from the credential scan. */
  allowSecrets?: readonly string[] | undefined;
  /** Also write the ruling into `REVIEW.md`, for you to commit. Reviewers of later changes are then given it. */
  always?: boolean | undefined;
  /** Sign it with this SSH key, so that it counts in other clones too. */
  sign?: string | null | undefined;
}

/** Overrules findings. They then block nothing, in this review or a later one of the same change. */
export function dismiss(
  dialogue: string,
  ids: readonly string[],
  message: string,
  options?: DismissOptions,
): Promise<types.FindingList> {
  return call("app.dismiss", { dialogue, ids, message }, options);
}

/** Looks at Git and the installed agent CLIs. It makes no model call. */
export function doctor(options?: CallOptions): Promise<types.Checkup> {
  return call("app.doctor", {}, options);
}

/** The options of {@link exportDialogue}. */
export interface ExportDialogueOptions extends CallOptions {
  /** Fingerprints of false alarms from the credential scan. */
  allowSecrets?: readonly string[] | undefined;
  /** Name the signer by this file, and require a signature from it. */
  allowedSigners?: string | null | undefined;
  /** Replace `output` even if it is no earlier export. */
  force?: boolean | undefined;
  /** Markdown by default. */
  format?: types.ExportFormat | undefined;
  /** The file to write. Without one, the text is only returned. */
  output?: string | null | undefined;
}

/** Gives a record in a form to pass on. */
export function exportDialogue(dialogue: string, options?: ExportDialogueOptions): Promise<types.Export> {
  return call("app.export", { dialogue }, options);
}

/** Finds the reviews that cover a commit, or each commit of a range. */
export function find(revision: string, options?: CallOptions): Promise<types.Coverage> {
  return call("app.find", { revision }, options);
}

/** The options of {@link findings}. */
export interface FindingsOptions extends CallOptions {
  /** SARIF files to merge, in place of a review. */
  merge?: readonly string[] | undefined;
}

/** A review's findings, or those of SARIF files, merged and ranked. */
export function findings(dialogue?: string, options?: FindingsOptions): Promise<types.FindingList> {
  return call("app.findings", { dialogue }, options);
}

/** The options of {@link fix}. */
export interface FixOptions extends CallOptions {
  /** A protocol of your own for the next reviews. By default they have the seats of the last. */
  definition?: string | null | undefined;
  /** The findings, as in `F1`. By default, all that are open and major or critical. */
  ids?: readonly string[] | undefined;
  /** What the fixer and the next reviews may spend together. */
  limits?: types.LimitsOptions | undefined;
  /** The deadline for each turn. */
  timeoutSeconds?: number | null | undefined;
  /** The fixer, as `RUNTIME[:MODEL]`. By default, the review's first seat. */
  with?: string | null | undefined;
}

/** Fixes findings on a confined copy, commits each fix that its tests bear out, and has the commits reviewed. */
export function fix(dialogue: string, options?: FixOptions): Promise<types.Fixes> {
  return call("app.fix", { dialogue }, options);
}

/** The options of {@link inbox}. */
export interface InboxOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** Lists all that waits for a person: dialogues, gates, questions and unread mail. */
export function inbox(options?: InboxOptions): Promise<types.Inbox> {
  return call("app.inbox", {}, options);
}

/** The options of {@link install}. */
export interface InstallOptions extends CallOptions {
  /** `claude`, `codex`, `gemini` or `opencode`. */
  agents?: readonly string[] | undefined;
  /** Only say what would change. */
  dryRun?: boolean | undefined;
  /** Whether Claude Code has each plan reviewed before it presents it. By default, that stays as it is. */
  planHook?: boolean | null | undefined;
  /** Take all of it out again. */
  remove?: boolean | undefined;
  /** The seats of the reviews that they start, each `RUNTIME[:MODEL]`. By default, the configuration's. */
  with?: readonly string[] | undefined;
}

/** Gives agent CLIs the review tools and a skill, in the user's own settings. It can be repeated. */
export function install(options?: InstallOptions): Promise<types.Installation> {
  return call("app.install", {}, options);
}

/** The options of {@link newDefinition}. */
export interface NewDefinitionOptions extends CallOptions {
  /** A dialogue whose last turn this one follows on from. */
  continues?: string | null | undefined;
  /** The file to create. Without one, the text is only returned. */
  output?: string | null | undefined;
  /** `design`, `code` or `challenge`. */
  preset?: string | null | undefined;
  /** The seats, each `RUNTIME[:MODEL]`. */
  with?: readonly string[] | undefined;
}

/** Writes a definition to start from. */
export function newDefinition(options?: NewDefinitionOptions): Promise<types.Template> {
  return call("app.new", {}, options);
}

/** The options of {@link post}. */
export interface PostOptions extends CallOptions {
  /** What kind of forge that is. By default its host says, or else Git's `onrecord.forge`. */
  forge?: types.ForgeKind | null | undefined;
  /** The pull request's number. By default, the open one whose head is the reviewed commit. */
  pull?: number | null | undefined;
  /** The remote whose forge has the pull request; `origin` by default. */
  remote?: string | null | undefined;
}

/** Posts a review's summary and inline comments, or brings those that are there up to date. */
export function post(dialogue: string, options?: PostOptions): Promise<types.Posted> {
  return call("app.post", { dialogue }, options);
}

/** Runs a review's reproduced tests on the working tree, confined. It makes no model call, and records nothing. */
export function recheck(dialogue: string, options?: CallOptions): Promise<types.Recheck> {
  return call("app.recheck", { dialogue }, options);
}

/** The options of {@link reopen}. */
export interface ReopenOptions extends CallOptions {
  /** Fingerprints of false alarms from the credential scan. */
  allowSecrets?: readonly string[] | undefined;
  /** Why. Later reviewers are told. */
  message?: string | null | undefined;
  /** Sign it with this SSH key. A review that is decided takes only signed rulings. */
  sign?: string | null | undefined;
}

/** Opens findings again that were dismissed, withdrawn or taken for fixed. */
export function reopen(dialogue: string, ids: readonly string[], options?: ReopenOptions): Promise<types.FindingList> {
  return call("app.reopen", { dialogue, ids }, options);
}

/** The options of {@link review}. */
export interface ReviewOptions extends CallOptions {
  /** Follow on from this review, with its findings and rulings. By default, the last one of the same change. */
  after?: string | null | undefined;
  /** Fingerprints of false alarms from the credential scan. */
  allowSecrets?: readonly string[] | undefined;
  /** The agent that asks, if no person does. It is then no seat by default, the caps apply, and `name` only leads the name. */
  askedBy?: string | null | undefined;
  /** With `asked_by`: where the server that was asked began. The review must be in a worktree of that repository. */
  askedIn?: string | null | undefined;
  /** Take the files or the change from this revision instead of the working tree. */
  branch?: string | null | undefined;
  /** A protocol of your own, as a JSON or TOML file, in place of `with` and a preset. */
  definition?: string | null | undefined;
  /** Review the change since this revision. With no files either, since the default branch. */
  diff?: string | null | undefined;
  /** Only say what would go where. */
  dryRun?: boolean | undefined;
  /** Set `tripped` on this standing. */
  failOn?: types.FailOn | null | undefined;
  /** Carry no findings forward. */
  fresh?: boolean | undefined;
  /** Give a finished review of the same change by the same seats, if there is one, in place of a new one. */
  ifChanged?: boolean | undefined;
  /** SARIF files whose results the seats are to confirm or refute. */
  imports?: readonly string[] | undefined;
  /** What the review may spend. */
  limits?: types.LimitsOptions | undefined;
  /** A mesh's workspace. Its last plan, that plan's approval and the review of the work become the author's message. */
  mesh?: string | null | undefined;
  /** What the author says of the subject. Reviewers get it as a claim to check, as they do commit messages. */
  message?: string | null | undefined;
  /** The dialogue's name. By default, the next free one for this subject. */
  name?: string | null | undefined;
  /** Public keys, or `.pub` files. Only a decision signed by one of them is taken. */
  ownerKeys?: readonly string[] | undefined;
  /** `design`, `code` or `challenge`. */
  preset?: string | null | undefined;
  /** Ask the reviewers for a test of each grave finding, and run those, confined. */
  prove?: boolean | null | undefined;
  /** What the reviewers should answer. */
  question?: string | null | undefined;
  /** Refuse a turn by a model that another seat has had. */
  requireDistinctModels?: boolean | undefined;
  /** Refuse a turn whose records do not show the served model. */
  requireServed?: boolean | undefined;
  /** Hold this many full rounds. By default a change gets one and a check, and files get two. */
  rounds?: number | null | undefined;
  /** Options by seat. */
  seats?: Record<string, types.SeatOptions> | undefined;
  /** Take the change up to the index, and leave out the edits that are not staged. */
  staged?: boolean | undefined;
  /** Skip the later rounds if the first leaves nothing to discuss. */
  stopEarly?: boolean | null | undefined;
  /** A text to review, such as a plan. Its first line names the review. */
  text?: string | null | undefined;
  /** The deadline for each turn. */
  timeoutSeconds?: number | null | undefined;
  /** With `asked_by`: refuse with `already-exists`, and the review's name as `observed`, if exactly this has been reviewed.
Only reviews that ask for changes then count as a row, since it is for a hook that shows its user all others. */
  unlessReviewed?: boolean | undefined;
  /** The seats, each `RUNTIME[:MODEL]`. By default the project's, else your own, else two installed CLIs. */
  with?: readonly string[] | undefined;
  /** The most words in a turn. */
  wordLimit?: number | null | undefined;
}

/** Starts a review and runs it to its end. What is left out comes from `onrecord.toml`. */
export function review(
  files?: readonly string[],
  options?: ReviewOptions & { dryRun?: false },
): Promise<Required<types.ReviewReport>>;
/** Starts a review and runs it to its end. What is left out comes from `onrecord.toml`. */
export function review(files?: readonly string[], options?: ReviewOptions): Promise<types.ReviewReport>;
export function review(files?: readonly string[], options?: ReviewOptions): Promise<types.ReviewReport> {
  return call("app.review", { files }, options);
}

/** The options of {@link run}. */
export interface RunOptions extends CallOptions {
  /** Run only this actor. It must be next, or a substitute for one who is. */
  actor?: string | null | undefined;
  /** Go on until the schedule is used up. */
  all?: boolean | undefined;
  /** Fingerprints of false alarms from the credential scan. */
  allowSecrets?: readonly string[] | undefined;
  /** Set `tripped` on this standing. */
  failOn?: types.FailOn | null | undefined;
  /** Without this, nothing is started or written. */
  launch?: boolean | undefined;
  /** For a review: limits for this run, in place of those that it began with. */
  limits?: types.LimitsOptions | undefined;
  /** For an actor, names that answered and that you accept as its model. The record says that you did. */
  modelAliases?: Record<string, readonly string[]> | undefined;
  /** Why a substitute runs; one of the turn's frozen reasons. */
  substitutionReason?: string | null | undefined;
  /** The deadline for each process, in place of the seat's own. */
  timeoutSeconds?: number | null | undefined;
}

/** Plans or launches the next turn, or the next blind group. */
export function run(dialogue: string, options?: RunOptions): Promise<types.RunReport> {
  return call("app.run", { dialogue }, options);
}

/** The options of {@link setup}. */
export interface SetupOptions extends CallOptions {
  /** Write your own configuration, for every repository, in place of the project's. */
  personal?: boolean | undefined;
}

/** Checks the installed agent CLIs, and writes a configuration that seats them. It makes no model call. */
export function setup(options?: SetupOptions): Promise<types.Setup> {
  return call("app.setup", {}, options);
}

/** The options of {@link stats}. */
export interface StatsOptions extends CallOptions {
  /** Only reviews begun since this date, or within a span such as `30d`. */
  since?: string | null | undefined;
}

/** What each model has found and cost, over this repository's reviews. */
export function stats(options?: StatsOptions): Promise<types.Stats> {
  return call("app.stats", {}, options);
}

/** The options of {@link sync}. */
export interface SyncOptions extends CallOptions {
  /** Push every valid record. */
  all?: boolean | undefined;
  /** Fetch, and only say what would be pushed and what would stay. */
  dryRun?: boolean | undefined;
  /** Also delete each local branch whose review is decided, and which the remote has. */
  prune?: boolean | undefined;
  /** Also push these, whatever they are reviews of. */
  reviews?: readonly string[] | undefined;
}

/** Fetches and pushes the records, never by force. */
export function sync(remote?: string | null, options?: SyncOptions): Promise<types.Synced> {
  return call("app.sync", { remote }, options);
}

/** The options of {@link trial}. */
export interface TrialOptions extends CallOptions {
  /** The most bugs to try; 30 by default. Half as many quiet changes come on top. */
  cases?: number | null | undefined;
  /** Only list the cases and the expected cost. It runs tests, and calls no model. */
  dryRun?: boolean | undefined;
  /** Forget the test runs and the reviews that earlier trials have kept. */
  fresh?: boolean | undefined;
  /** Where to write the page. By default, under `.git/onrecord/trial`. */
  html?: string | null | undefined;
  /** What all its reviews may spend together, those of earlier runs included. */
  limits?: types.LimitsOptions | undefined;
  /** The date that parts the older cases from the newer. By default, that of the middle one. */
  split?: string | null | undefined;
  /** The deadline for each turn. */
  timeoutSeconds?: number | null | undefined;
  /** The seats, each `RUNTIME[:MODEL]`. By default, those of a review. */
  with?: readonly string[] | undefined;
}

/** Finds past bugs, has each seat review the changes that brought them, and says which seats earn their cost. */
export function trial(options?: TrialOptions): Promise<types.Trial> {
  return call("app.trial", {}, options);
}

/** The options of {@link verify}. */
export interface VerifyOptions extends CallOptions {
  /** An OpenSSH allowed-signers file, in place of the policy's. One in the repository is read from the base. */
  allowedSigners?: string | null | undefined;
  /** Take the change from this revision instead of the working tree. */
  branch?: string | null | undefined;
}

/** Checks that exactly this change has a valid, approving decision by an allowed key. */
export function verify(diff?: string | null, options?: VerifyOptions): Promise<types.Verification> {
  return call("app.verify", { diff }, options);
}

/** The options of {@link absent}. */
export interface AbsentOptions extends CallOptions {
  /** The seat. Without one, every seat that has yet to answer. */
  actor?: string | null | undefined;
  /** Why, for the record. */
  reason?: string | undefined;
  /** Its later turns too. */
  remaining?: boolean | undefined;
}

/** Records that a seat gave no answer, which uses up its turn. */
export function absent(dialogue: string, options?: AbsentOptions): Promise<types.RunReport> {
  return call("dialogue.absent", { dialogue }, options);
}

/** The options of {@link decide}. */
export interface DecideOptions extends CallOptions {
  /** Fingerprints of false alarms from the credential scan. */
  allowSecrets?: readonly string[] | undefined;
  /** Record nothing, and only say what `verify` would refuse. */
  dryRun?: boolean | undefined;
  /** A file with a `Decision:` line, in place of `value`. */
  file?: string | null | undefined;
  /** The reasons, to go with `value`. */
  message?: string | null | undefined;
  /** Records of the same change that cannot be read, and that the decision goes past. */
  setAside?: readonly string[] | undefined;
  /** Sign it with this SSH key: a private key, or a public one whose other half an agent holds. */
  sign?: string | null | undefined;
  /** Files that no seat saw, and that the decision accepts all the same. */
  unseen?: readonly string[] | undefined;
}

/** Records the owner's decision and closes the dialogue. A review can take further decisions and signatures. */
export function decide(dialogue: string, value?: string | null, options?: DecideOptions): Promise<types.Status> {
  return call("dialogue.decide", { dialogue, value }, options);
}

/** The options of {@link init}. */
export interface InitOptions extends CallOptions {
  /** Fingerprints of false alarms from the credential scan. */
  allowSecrets?: readonly string[] | undefined;
  /** Keep the dialogue in this folder of the current branch. */
  dialogue?: string | null | undefined;
  /** Keep the dialogue on the branch `onrecord/NAME`. */
  name?: string | null | undefined;
}

/** Checks a definition, freezes it and commits it. */
export function init(definition: string, options?: InitOptions): Promise<types.Status> {
  return call("dialogue.init", { definition }, options);
}

/** The options of {@link listDialogues}. */
export interface ListDialoguesOptions extends CallOptions {
  /** Part of the name of whoever began it. */
  author?: string | null | undefined;
  /** Only those that changed since this date, or within a span such as `30d`. */
  since?: string | null | undefined;
  /** `open`, `ready`, `decided`, `blocked` or `diverged`; a decision; or the outcome of one that has none. */
  state?: string | null | undefined;
  /** Words that all stand in its name, question, commits, paths or findings. */
  text?: string | null | undefined;
}

/** The dialogues of this repository. */
export function listDialogues(options?: ListDialoguesOptions): Promise<types.Listing> {
  return call("dialogue.list", {}, options);
}

/** The options of {@link show}. */
export interface ShowOptions extends CallOptions {
  /** Also warn if the work has moved on since the review. */
  compare?: boolean | undefined;
  /** Assess it for a hook that sends a plan back. Then only a grave finding blocks. */
  planHook?: boolean | undefined;
}

/** A dialogue's summary and turns. */
export function show(dialogue: string, options?: ShowOptions): Promise<types.Show> {
  return call("dialogue.show", { dialogue }, options);
}

/** Where a dialogue stands. */
export function status(dialogue: string, options?: CallOptions): Promise<types.Status> {
  return call("dialogue.status", { dialogue }, options);
}

/** The options of {@link validate}. */
export interface ValidateOptions extends CallOptions {
  /** Also require a decision signed by a key in this file, which is in OpenSSH's format. */
  allowedSigners?: string | null | undefined;
  /** Also refuse a turn whose records do not show the served model. */
  requireServed?: boolean | undefined;
  /** Also require that the working tree still holds the files that were reviewed. */
  subject?: boolean | undefined;
}

/** Replays a dialogue's history and checks every rule again. */
export function validate(dialogue: string, options?: ValidateOptions): Promise<types.Validation> {
  return call("dialogue.validate", { dialogue }, options);
}
