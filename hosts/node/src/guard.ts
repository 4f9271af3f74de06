// Generated from schemas/ by `make generate`.

import { type CallOptions, call, type MailOptions } from "./call.js";
import type { Machine, Transitions } from "./machine.js";
import type * as types from "./types.js";

export { type Machine, machine, type Transitions } from "./machine.js";

/** The options of {@link bind}. */
export interface BindOptions extends CallOptions {
  /** Who acts. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** Which of the file's protocols, where it has several. */
  protocol?: string | null | undefined;
  /** The address that plays each role. */
  roles?: Record<string, string> | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
  /** The file's text, in its place. */
  text?: Machine | Transitions | string | null | undefined;
  /** Make it an ordinary channel again, with the same members. Its log stays. No protocol or role is needed. */
  unbind?: boolean | undefined;
  /** Bind it even if it does not pass `check`. */
  unchecked?: boolean | undefined;
}

/** Holds a mail channel to a protocol. Only for a person who decides. */
export function bind(
  channel: string,
  file?: Machine | Transitions | string | null,
  options?: BindOptions,
): Promise<types.GuardedSystem> {
  return call("guard.bind", { channel, file }, options);
}

/** The options of {@link check}. */
export interface CheckOptions extends CallOptions {
  /** The most steps of search for the whole file; 500,000,000 by default. */
  budget?: number | null | undefined;
  /** Also draw each one. */
  mermaid?: boolean | undefined;
  /** Which of the file's protocols, where it has several. */
  protocol?: string | null | undefined;
  /** The file's text, in its place. */
  text?: Machine | Transitions | string | null | undefined;
}

/** Checks that a file's protocols are safe and live. */
export function check(
  file?: Machine | Transitions | string | null,
  options?: CheckOptions,
): Promise<types.ProtocolCheck> {
  return call("guard.check", { file }, options);
}

/** The options of {@link enact}. */
export interface EnactOptions extends MailOptions {
  /** The `RUNTIME[:MODEL]` of an agent that chooses its own protocols and roles from the goal. */
  agent?: string | null | undefined;
  /** How often an agent may mend a bad pick; 2 at first. */
  corrections?: number | null | undefined;
  /** Variables that the agents must not inherit. */
  dropEnv?: readonly string[] | undefined;
  /** The most enactments that agents may open in each protocol. By default they decide. */
  enactments?: number | null | undefined;
  /** What the agents are to achieve, in plain words. */
  goal?: string | null | undefined;
  /** Words that only the agent with this role is told. */
  instructions?: Record<string, string> | undefined;
  /** Limits on the whole run's tokens, cost and time. */
  limits?: types.LimitsOptions | undefined;
  /** The most calls of agent CLIs in the whole run; 20 at first. */
  maxCalls?: number | null | undefined;
  /** By role, or `*` for all: other names that the server may give for that agent's model. */
  modelAliases?: Record<string, readonly string[]> | undefined;
  /** The run's name. By default the next free one for its first protocol. */
  name?: string | null | undefined;
  /** Only these of the files' protocols. By default, all that no other refers to. */
  protocols?: readonly string[] | undefined;
  /** Refuse a call whose records do not show the served model. */
  requireServed?: boolean | undefined;
  /** Who plays: `RUNTIME[:MODEL]`, or a mail address. A key is one agent's roles, with commas between them,
each as `ROLE` or `PROTOCOL/ROLE`; `*` stands for each role that is left over. */
  roles?: Record<string, string> | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
  /** The values of the protocols' public `in` parameters. One that holds a key opens an enactment. */
  supply?: readonly Record<string, unknown>[] | undefined;
  /** The deadline for each call; 1200 at first. */
  timeoutSeconds?: number | null | undefined;
  /** Enact a protocol even if it does not pass `check`. */
  unchecked?: boolean | undefined;
  /** How long to wait for mail or an event when no agent has a move; 0 by default. */
  waitSeconds?: number | null | undefined;
}

/** Has agent CLIs play a protocol's roles, or carries a run on from where it stopped. */
export function enact(files?: readonly string[], options?: EnactOptions): Promise<types.EnactReport> {
  return call("guard.enact", { files }, options);
}

/** The options of {@link log}. */
export interface LogOptions extends CallOptions {
  /** The entries after this number. By default, the latest. */
  after?: number | null | undefined;
  /** Only the entries before this number. */
  before?: number | null | undefined;
  /** Only this enactment. */
  enactment?: string | null | undefined;
  /** The most entries; 100 by default, and at most 1000. */
  limit?: number | null | undefined;
  /** The database file, or `:memory:NAME`. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
  /** Only this system, or this run with its systems. */
  system?: string | null | undefined;
  /** How long to wait for one, if there is none yet. */
  waitSeconds?: number | null | undefined;
}

/** A page of the guard's log, oldest first. */
export function log(options?: LogOptions): Promise<types.GuardLog> {
  return call("guard.log", {}, options);
}

/** The options of {@link notify}. */
export interface NotifyOptions extends CallOptions {
  /** Only the agent with this role. */
  role?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** Tells a run's agents of something that happened outside it. */
export function notify(name: string, text: string, options?: NotifyOptions): Promise<types.GuardEntry> {
  return call("guard.notify", { name, text }, options);
}

/** The options of {@link status}. */
export interface StatusOptions extends CallOptions {
  /** Every enactment in which something may be sent, however many there are. */
  all?: boolean | undefined;
  /** Only this enactment. By default, the latest 100 in which something may be sent. */
  enactment?: string | null | undefined;
  /** The protocol's file: BSPL, or a state machine in TOML or JSON. */
  file?: Machine | Transitions | string | null | undefined;
  /** Who asks. An agent sees only the roles that it holds on a channel. */
  principal?: string | null | undefined;
  /** Which of the file's protocols, where it has several. */
  protocol?: string | null | undefined;
  /** Only this role's messages. */
  role?: string | null | undefined;
  /** The database file, or `:memory:NAME`. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
  /** The name that the histories are kept under. */
  system?: string | null | undefined;
  /** The file's text, in its place. */
  text?: Machine | Transitions | string | null | undefined;
}

/** Says what may be sent now. With no file and no system, it covers every system. */
export function status(options?: StatusOptions): Promise<types.GuardStatus> {
  return call("guard.status", {}, options);
}

/** The options of {@link submit}. */
export interface SubmitOptions extends CallOptions {
  /** The protocol's file: BSPL, or a state machine in TOML or JSON. */
  file?: Machine | Transitions | string | null | undefined;
  /** Accept the others even if one is blocked. */
  independent?: boolean | undefined;
  /** Which of the file's protocols, where it has several. */
  protocol?: string | null | undefined;
  /** The database file, or `:memory:NAME`. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
  /** The name that the histories are kept under; by default the protocol's. A known one needs no file. */
  system?: string | null | undefined;
  /** The file's text, in its place. */
  text?: Machine | Transitions | string | null | undefined;
}

/** Accepts or blocks messages, each against those before it, and logs them. They go whole or not at all. */
export function submit(messages: readonly types.Move[], options?: SubmitOptions): Promise<types.Judgements> {
  return call("guard.submit", { messages }, options);
}

/** The options of {@link watch}. */
export interface WatchOptions extends CallOptions {
  /** The protocol's file: BSPL, or a state machine in TOML or JSON. */
  file?: Machine | Transitions | string | null | undefined;
  /** Which of the file's protocols, where it has several. */
  protocol?: string | null | undefined;
  /** The database file, or `:memory:NAME`. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
  /** The name that the histories are kept under; by default the protocol's. A known one needs no file. */
  system?: string | null | undefined;
  /** The file's text, in its place. */
  text?: Machine | Transitions | string | null | undefined;
}

/** As `submit`, for JSON lines. Each line is a message, or a list that goes whole or not at all. */
export function watch(lines: readonly string[], options?: WatchOptions): Promise<types.Judgements> {
  return call("guard.watch", { lines }, options);
}
