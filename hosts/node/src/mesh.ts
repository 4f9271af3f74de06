// Generated from schemas/ by `make generate`.

import { type CallOptions, call } from "./call.js";
import type * as types from "./types.js";

/** The options of {@link answer}. */
export interface AnswerOptions extends CallOptions {
  /** Where the search for the workspace starts. */
  workspace?: string | null | undefined;
}

/** Answers a channel's question, which it hears at its next turn, or rules on a plan with `approve` or `reject`. */
export function answer(escalation: number, text: string, options?: AnswerOptions): Promise<types.MeshEntry> {
  return call("mesh.answer", { escalation, text }, options);
}

/** The options of {@link configure}. */
export interface ConfigureOptions extends CallOptions {
  /** Where the search for the workspace starts, and the workspace itself if none is found. */
  workspace?: string | null | undefined;
}

/** Makes or changes channels. */
export function configure(mamsChannels: readonly unknown[], options?: ConfigureOptions): Promise<types.Relayed> {
  return call("mesh.configure", { mamsChannels }, options);
}

/** The options of {@link dangerousNewSession}. */
export interface DangerousNewSessionOptions extends CallOptions {
  /** The limit for the whole call. */
  deadlineS?: number | null | undefined;
  /** How long a runner may print nothing; 600 by default, and 0 for no limit. */
  idleTimeoutS?: number | null | undefined;
  /** The channel; `default` by default. */
  mamsChannel?: string | null | undefined;
  /** The channel's new description. */
  mamsChannelDescription?: string | null | undefined;
  /** How many requests of one `invoke` may run at once; 8 by default. */
  maxParallel?: number | null | undefined;
  /** The model for this call alone. */
  model?: string | null | undefined;
  /** The effort for this call alone. */
  reasoningEffort?: string | null | undefined;
  /** Refuse a turn whose records do not show the served model. */
  requireServed?: boolean | undefined;
  /** An existing session. By default a new one is begun. */
  targetSessionId?: string | null | undefined;
  /** The limit for each runner process, and for each wait on a busy channel; 3600 by default. */
  timeoutS?: number | null | undefined;
  /** Where the search for the workspace starts, and the workspace itself if none is found. */
  workspace?: string | null | undefined;
}

/** Gives a channel another session, and with that another memory. */
export function dangerousNewSession(
  userPermission: string,
  options?: DangerousNewSessionOptions,
): Promise<types.Relayed> {
  return call("mesh.dangerous-new-session", { userPermission }, options);
}

/** The options of {@link executeThisPlanPart}. */
export interface ExecuteThisPlanPartOptions extends CallOptions {
  /** The whole plan's exact text, or its approval's id. */
  approvedPlan?: string | null | undefined;
  /** The limit for the whole call. */
  deadlineS?: number | null | undefined;
  /** The user's own words, passed on unchanged. */
  freshUserMessage?: string | null | undefined;
  /** How long a runner may print nothing; 600 by default, and 0 for no limit. */
  idleTimeoutS?: number | null | undefined;
  /** The channel; `default` by default. */
  mamsChannel?: string | null | undefined;
  /** How many requests of one `invoke` may run at once; 8 by default. */
  maxParallel?: number | null | undefined;
  /** The model for this call alone. */
  model?: string | null | undefined;
  /** The effort for this call alone. */
  reasoningEffort?: string | null | undefined;
  /** Refuse a turn whose records do not show the served model. */
  requireServed?: boolean | undefined;
  /** `default` or `full-access`. */
  sandboxMode?: string | null | undefined;
  /** The limit for each runner process, and for each wait on a busy channel; 3600 by default. */
  timeoutS?: number | null | undefined;
  /** Where the search for the workspace starts, and the workspace itself if none is found. */
  workspace?: string | null | undefined;
}

/** Has a channel carry out a part of a plan that another has approved. */
export function executeThisPlanPart(
  approvedPlanPart: string,
  options?: ExecuteThisPlanPartOptions,
): Promise<types.Relayed> {
  return call("mesh.execute-this-plan-part", { approvedPlanPart }, options);
}

/** The options of {@link executeThisPlan}. */
export interface ExecuteThisPlanOptions extends CallOptions {
  /** The limit for the whole call. */
  deadlineS?: number | null | undefined;
  /** The user's own words, passed on unchanged. */
  freshUserMessage?: string | null | undefined;
  /** How long a runner may print nothing; 600 by default, and 0 for no limit. */
  idleTimeoutS?: number | null | undefined;
  /** The channel; `default` by default. */
  mamsChannel?: string | null | undefined;
  /** How many requests of one `invoke` may run at once; 8 by default. */
  maxParallel?: number | null | undefined;
  /** The model for this call alone. */
  model?: string | null | undefined;
  /** The effort for this call alone. */
  reasoningEffort?: string | null | undefined;
  /** Refuse a turn whose records do not show the served model. */
  requireServed?: boolean | undefined;
  /** `default` or `full-access`. */
  sandboxMode?: string | null | undefined;
  /** The limit for each runner process, and for each wait on a busy channel; 3600 by default. */
  timeoutS?: number | null | undefined;
  /** Where the search for the workspace starts, and the workspace itself if none is found. */
  workspace?: string | null | undefined;
}

/** Has a channel carry out a plan that another has approved. */
export function executeThisPlan(approvedPlan: string, options?: ExecuteThisPlanOptions): Promise<types.Relayed> {
  return call("mesh.execute-this-plan", { approvedPlan }, options);
}

/** The options of {@link grant}. */
export interface GrantOptions extends CallOptions {
  /** The widest sandbox that it may get. */
  ceiling?: types.Sandbox | null | undefined;
  /** Whether it needs an approval to execute. */
  gated?: boolean | null | undefined;
  /** The channel; `default` by default. */
  mamsChannel?: string | null | undefined;
  /** For the whole workspace: whether a plan needs a person's approval too, which `answer` gives. */
  needsPerson?: boolean | null | undefined;
  /** Why, for the log. */
  reason?: string | null | undefined;
  /** Where the search for the workspace starts. */
  workspace?: string | null | undefined;
}

/** Sets what a channel may do. It is for a person, and is logged. */
export function grant(options?: GrantOptions): Promise<types.ChannelStatus> {
  return call("mesh.grant", {}, options);
}

/** The options of {@link installSkill}. */
export interface InstallSkillOptions extends CallOptions {
  /** The skill's folder. By default `mad-agent-mesh` among that agent's skills for this user. */
  directory?: string | null | undefined;
  /** Replace files that onrecord did not write. */
  force?: boolean | undefined;
}

/** Writes the skill through which a calling agent relays its work. */
export function installSkill(agent: string, options?: InstallSkillOptions): Promise<types.InstalledSkill> {
  return call("mesh.install-skill", { agent }, options);
}

/** The options of {@link interrupt}. */
export interface InterruptOptions extends CallOptions {
  /** The channel; `default` by default. */
  mamsChannel?: string | null | undefined;
  /** Why. */
  reason?: string | null | undefined;
  /** Where the search for the workspace starts. */
  workspace?: string | null | undefined;
}

/** Stops a channel's running turn. Its session is kept. */
export function interrupt(options?: InterruptOptions): Promise<types.Relayed> {
  return call("mesh.interrupt", {}, options);
}

/** The options of {@link invoke}. */
export interface InvokeOptions extends CallOptions {
  /** The limit for the whole call. */
  deadlineS?: number | null | undefined;
  /** How long a runner may print nothing; 600 by default, and 0 for no limit. */
  idleTimeoutS?: number | null | undefined;
  /** The channel; `default` by default. */
  mamsChannel?: string | null | undefined;
  /** How many requests of one `invoke` may run at once; 8 by default. */
  maxParallel?: number | null | undefined;
  /** The model for this call alone. */
  model?: string | null | undefined;
  /** The effort for this call alone. */
  reasoningEffort?: string | null | undefined;
  /** Refuse a turn whose records do not show the served model. */
  requireServed?: boolean | undefined;
  /** The limit for each runner process, and for each wait on a busy channel; 3600 by default. */
  timeoutS?: number | null | undefined;
  /** Where the search for the workspace starts, and the workspace itself if none is found. */
  workspace?: string | null | undefined;
}

/** Runs several commands: at once if none executes, and else in order. */
export function invoke(requests: readonly unknown[], options?: InvokeOptions): Promise<types.Relayed> {
  return call("mesh.invoke", { requests }, options);
}

/** The options of {@link log}. */
export interface LogOptions extends CallOptions {
  /** The entries after this number. By default, the latest. */
  after?: number | null | undefined;
  /** The most entries; 100 by default, and at most 1000. */
  limit?: number | null | undefined;
  /** Only this channel's entries. */
  mamsChannel?: string | null | undefined;
  /** Where the search for the workspace starts. */
  workspace?: string | null | undefined;
}

/** A page of the workspace's log, oldest first. */
export function log(options?: LogOptions): Promise<types.MeshLog> {
  return call("mesh.log", {}, options);
}

/** The options of {@link relay}. */
export interface RelayOptions extends CallOptions {
  /** The limit for the whole call. */
  deadlineS?: number | null | undefined;
  /** How long a runner may print nothing; 600 by default, and 0 for no limit. */
  idleTimeoutS?: number | null | undefined;
  /** The channel; `default` by default. */
  mamsChannel?: string | null | undefined;
  /** How many requests of one `invoke` may run at once; 8 by default. */
  maxParallel?: number | null | undefined;
  /** The model for this call alone. */
  model?: string | null | undefined;
  /** The effort for this call alone. */
  reasoningEffort?: string | null | undefined;
  /** Refuse a turn whose records do not show the served model. */
  requireServed?: boolean | undefined;
  /** The limit for each runner process, and for each wait on a busy channel; 3600 by default. */
  timeoutS?: number | null | undefined;
  /** Where the search for the workspace starts, and the workspace itself if none is found. */
  workspace?: string | null | undefined;
}

/** Any command but `status`, `log`, `grant`, `answer` and `install-skill`, with its input as the CLI reads it. */
export function relay(command: string, stdin: string, options?: RelayOptions): Promise<types.Relayed> {
  return call("mesh.relay", { command, stdin }, options);
}

/** The options of {@link reviewThisPlan}. */
export interface ReviewThisPlanOptions extends CallOptions {
  /** The limit for the whole call. */
  deadlineS?: number | null | undefined;
  /** The user's own words, passed on unchanged. */
  freshUserMessage?: string | null | undefined;
  /** How long a runner may print nothing; 600 by default, and 0 for no limit. */
  idleTimeoutS?: number | null | undefined;
  /** The channel; `default` by default. */
  mamsChannel?: string | null | undefined;
  /** How many requests of one `invoke` may run at once; 8 by default. */
  maxParallel?: number | null | undefined;
  /** The model for this call alone. */
  model?: string | null | undefined;
  /** What has changed since its last review. */
  newInformation?: string | null | undefined;
  /** The effort for this call alone. */
  reasoningEffort?: string | null | undefined;
  /** Refuse a turn whose records do not show the served model. */
  requireServed?: boolean | undefined;
  /** The limit for each runner process, and for each wait on a busy channel; 3600 by default. */
  timeoutS?: number | null | undefined;
  /** Where the search for the workspace starts, and the workspace itself if none is found. */
  workspace?: string | null | undefined;
}

/** Has a channel approve or reject exactly this plan. */
export function reviewThisPlan(planForReview: string, options?: ReviewThisPlanOptions): Promise<types.Relayed> {
  return call("mesh.review-this-plan", { planForReview }, options);
}

/** The options of {@link reviewThisWork}. */
export interface ReviewThisWorkOptions extends CallOptions {
  /** The limit for the whole call. */
  deadlineS?: number | null | undefined;
  /** The user's own words, passed on unchanged. */
  freshUserMessage?: string | null | undefined;
  /** How long a runner may print nothing; 600 by default, and 0 for no limit. */
  idleTimeoutS?: number | null | undefined;
  /** The channel; `default` by default. */
  mamsChannel?: string | null | undefined;
  /** How many requests of one `invoke` may run at once; 8 by default. */
  maxParallel?: number | null | undefined;
  /** The model for this call alone. */
  model?: string | null | undefined;
  /** What has changed since its last review. */
  newInformation?: string | null | undefined;
  /** The effort for this call alone. */
  reasoningEffort?: string | null | undefined;
  /** Refuse a turn whose records do not show the served model. */
  requireServed?: boolean | undefined;
  /** The limit for each runner process, and for each wait on a busy channel; 3600 by default. */
  timeoutS?: number | null | undefined;
  /** Where the search for the workspace starts, and the workspace itself if none is found. */
  workspace?: string | null | undefined;
}

/** Has a channel approve or reject the workspace as it now is. */
export function reviewThisWork(workForReview: string, options?: ReviewThisWorkOptions): Promise<types.Relayed> {
  return call("mesh.review-this-work", { workForReview }, options);
}

/** The options of {@link status}. */
export interface StatusOptions extends CallOptions {
  /** Where the search for the workspace starts. */
  workspace?: string | null | undefined;
}

/** Lists the channels, the standing approvals, the unreviewed work and the open questions. */
export function status(options?: StatusOptions): Promise<types.MeshStatus> {
  return call("mesh.status", {}, options);
}

/** The options of {@link sync}. */
export interface SyncOptions extends CallOptions {
  /** The limit for the whole call. */
  deadlineS?: number | null | undefined;
  /** The user's own words, passed on unchanged. */
  freshUserMessage?: string | null | undefined;
  /** How long a runner may print nothing; 600 by default, and 0 for no limit. */
  idleTimeoutS?: number | null | undefined;
  /** The channel; `default` by default. */
  mamsChannel?: string | null | undefined;
  /** How many requests of one `invoke` may run at once; 8 by default. */
  maxParallel?: number | null | undefined;
  /** The model for this call alone. */
  model?: string | null | undefined;
  /** The effort for this call alone. */
  reasoningEffort?: string | null | undefined;
  /** Refuse a turn whose records do not show the served model. */
  requireServed?: boolean | undefined;
  /** `plan` (the default) or `execution`. */
  stageContext?: string | null | undefined;
  /** The limit for each runner process, and for each wait on a busy channel; 3600 by default. */
  timeoutS?: number | null | undefined;
  /** Where the search for the workspace starts, and the workspace itself if none is found. */
  workspace?: string | null | undefined;
}

/** Discusses something with a channel, which may only read. */
export function sync(syncMessage: string, options?: SyncOptions): Promise<types.Relayed> {
  return call("mesh.sync", { syncMessage }, options);
}
