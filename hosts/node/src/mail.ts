// Generated from schemas/ by `make generate`.

import { type CallOptions, call, type MailOptions } from "./call.js";
import type * as types from "./types.js";

/** The options of {@link addPeer}. */
export interface AddPeerOptions extends MailOptions {
  /** Allow `http:`. */
  allowHttp?: boolean | undefined;
  /** Allow an interface at another origin than the card's. */
  allowOtherOrigin?: boolean | undefined;
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Its bearer token or API key. A peer that is added again at the same URLs keeps its own. */
  credential?: string | null | undefined;
  /** In place of `credential`: the variable that holds it wherever the peer is called. The store keeps only this name. */
  credentialVariable?: string | null | undefined;
  /** The most messages that it gets in an hour; 60 by default. */
  perHour?: number | null | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
  /** The URL is from someone else, so hold it to public addresses before every fetch. */
  untrusted?: boolean | undefined;
}

/** Reads an A2A agent's card, and makes `a2a:ALIAS` its address. Only for a person who decides. */
export function addPeer(alias: string, url: string, options?: AddPeerOptions): Promise<types.Peer> {
  return call("mail.add-peer", { alias, url }, options);
}

/** The options of {@link agents}. */
export interface AgentsOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** The registered agents. */
export function agents(options?: AgentsOptions): Promise<types.Agents> {
  return call("mail.agents", {}, options);
}

/** The options of {@link channels}. */
export interface ChannelsOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** The channels and their members. */
export function channels(options?: ChannelsOptions): Promise<types.Channels> {
  return call("mail.channels", {}, options);
}

/** The options of {@link check}. */
export interface CheckOptions extends CallOptions {
  /** The sender's address. By default the input's `from`, or else a person. */
  principal?: string | null | undefined;
  /** `core` by default. */
  profile?: types.Profile | undefined;
  /** The message that it replies to. */
  target?: types.Message | null | undefined;
}

/** Checks a send input against DMP's rules. It needs no store. */
export function check(input: unknown, options?: CheckOptions): Promise<types.Checked> {
  return call("mail.check", { input }, options);
}

/** The options of {@link close}. */
export interface CloseOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** Closes a question, a handoff or a gate with no decision. */
export function close(message: string, reason: string, options?: CloseOptions): Promise<types.Message> {
  return call("mail.close", { message, reason }, options);
}

/** The options of {@link configure}. */
export interface ConfigureOptions extends MailOptions {
  /** How many messages agents may put in one thread in an hour. */
  agentTurnsPerThreadPerHour?: number | null | undefined;
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** A `human:` address. */
  owner?: string | null | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** It can change only while the store holds no mail. */
  profile?: types.Profile | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
  /** How many urgent messages an agent may send in an hour. */
  urgentPerHour?: number | null | undefined;
}

/** Gives a store's settings, after changing those that are named. Only for a person who decides. */
export function configure(options?: ConfigureOptions): Promise<types.MailSettings> {
  return call("mail.configure", {}, options);
}

/** The options of {@link copy}. */
export interface CopyOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** Copies the store, with the guard's log, into an empty one. Only for a person who decides. */
export function copy(to: string, options?: CopyOptions): Promise<types.Copied> {
  return call("mail.copy", { to }, options);
}

/** The options of {@link createToken}. */
export interface CreateTokenOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The people whom a client may write to; by default the store's owner. */
  recipients?: readonly string[] | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
  /** By default `decide` for a person, `request` for an agent and `client` for a client. */
  tier?: types.Tier | null | undefined;
}

/** Makes a bearer token for the server. Only for a person who decides. */
export function createToken(address: string, options?: CreateTokenOptions): Promise<types.IssuedToken> {
  return call("mail.create-token", { address }, options);
}

/** The options of {@link endSession}. */
export interface EndSessionOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** Notes that a session takes no more input. */
export function endSession(session: string, options?: EndSessionOptions): Promise<types.SessionReport> {
  return call("mail.end-session", { session }, options);
}

/** The options of {@link gates}. */
export interface GatesOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** From the page before. */
  cursor?: number | null | undefined;
  /** The most entries; 1000 by default and at most. */
  limit?: number | null | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** The open gates and blocking questions, oldest first. Only for a person who decides. */
export function gates(options?: GatesOptions): Promise<types.Entries> {
  return call("mail.gates", {}, options);
}

/** The options of {@link inbox}. */
export interface InboxOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** From the page before. */
  cursor?: number | null | undefined;
  /** The most entries; 50 by default, and at most 1000. */
  limit?: number | null | undefined;
  /** Mark them read. */
  markRead?: boolean | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** Whose. By default the principal's own; only a person who decides may read another's. */
  recipient?: string | null | undefined;
  /** By default, all but `read` and `answered`. */
  states?: readonly types.DeliveryState[] | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** One page of a mailbox, newest first. */
export function inbox(options?: InboxOptions): Promise<types.Entries> {
  return call("mail.inbox", {}, options);
}

/** The options of {@link items}. */
export interface ItemsOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** The work items. */
export function items(options?: ItemsOptions): Promise<types.Items> {
  return call("mail.items", {}, options);
}

/** The options of {@link join}. */
export interface JoinOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** By default the principal; only a person who decides may add another. */
  member?: string | null | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** Adds a member to a channel, which the first join creates. */
export function join(channel: string, options?: JoinOptions): Promise<types.Channels> {
  return call("mail.join", { channel }, options);
}

/** The options of {@link leave}. */
export interface LeaveOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** By default the principal; only a person who decides may remove another. */
  member?: string | null | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** Removes a member from a channel. */
export function leave(channel: string, options?: LeaveOptions): Promise<types.Channels> {
  return call("mail.leave", { channel }, options);
}

/** The options of {@link peers}. */
export interface PeersOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** The A2A peers. */
export function peers(options?: PeersOptions): Promise<types.Peers> {
  return call("mail.peers", {}, options);
}

/** The options of {@link prune}. */
export interface PruneOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Only count them. */
  dryRun?: boolean | undefined;
  /** Also delete the guard's finished enactments and blocked messages of that age. Their keys can then be used again. */
  guard?: boolean | undefined;
  /** Delete those with no message in this many days. */
  olderThanDays?: number | null | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** Deletes old threads that are settled. Only for a person who decides. */
export function prune(options?: PruneOptions): Promise<types.Pruned> {
  return call("mail.prune", {}, options);
}

/** The options of {@link read}. */
export interface ReadOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** Gives a message, and marks the principal's delivery of it read. */
export function read(message: string, options?: ReadOptions): Promise<types.Entry> {
  return call("mail.read", { message }, options);
}

/** The options of {@link recover}. */
export interface RecoverOptions extends MailOptions {
  /** Launch no turn that is due. */
  defer?: boolean | undefined;
  /** Launch only these work items' turns. By default, all that are due. */
  items?: readonly string[] | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** Finishes the work that a dead or expired process left. Call it at start-up, and whenever you like. */
export function recover(options?: RecoverOptions): Promise<types.Recovered> {
  return call("mail.recover", {}, options);
}

/** The options of {@link register}. */
export interface RegisterOptions extends MailOptions {
  /** The program that it runs in. */
  client?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** Registers an agent that is not known yet, and raises the gate that approves it. */
export function register(agent: string, options?: RegisterOptions): Promise<types.Agent> {
  return call("mail.register", { agent }, options);
}

/** The options of {@link removePeer}. */
export interface RemovePeerOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** Forgets a peer and its credential. Only for a person who decides. */
export function removePeer(alias: string, options?: RemovePeerOptions): Promise<types.Peer> {
  return call("mail.remove-peer", { alias }, options);
}

/** The options of {@link reply}. */
export interface ReplyOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** One of the question's choices, in any letter case. */
  choice?: string | null | undefined;
  /** Any JSON, up to 64 KiB. */
  data?: unknown | undefined;
  /** Leave a woken work item's turn to a later `wake` or `recover`. */
  defer?: boolean | undefined;
  /** A repeat with this key gives the first result, and stores nothing. */
  idempotencyKey?: string | null | undefined;
  /** Refuse unless the message takes an answer. If it offers no choices, `choice` may hold the answer's text. */
  mustAnswer?: boolean | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** What it points to. */
  refs?: readonly types.Ref[] | undefined;
  /** The sender's own label for its session. */
  session?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
  /** Whether to ask to start the work item that sent it. */
  wake?: types.Wake | undefined;
}

/** Replies to a message's sender. A reply to a question, a handoff or a gate is its one answer. */
export function reply(message: string, body?: string, options?: ReplyOptions): Promise<types.Sent> {
  return call("mail.reply", { message, body }, options);
}

/** The options of {@link revokeToken}. */
export interface RevokeTokenOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** Ends a token, and the streams that are open with it. Only for a person who decides. */
export function revokeToken(token: string, options?: RevokeTokenOptions): Promise<types.Token> {
  return call("mail.revoke-token", { token }, options);
}

/** The options of {@link send}. */
export interface SendOptions extends MailOptions {
  /** Say that the sender is waiting for the answer. */
  blocking?: boolean | undefined;
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** What an answer chooses. */
  choice?: string | null | undefined;
  /** What the answer may choose from. */
  choices?: readonly string[] | undefined;
  /** Any JSON, up to 64 KiB. */
  data?: unknown | undefined;
  /** Leave a woken work item's turn to a later `wake` or `recover`. */
  defer?: boolean | undefined;
  /** A repeat with this key gives the first result, and stores nothing. */
  idempotencyKey?: string | null | undefined;
  /** `message`, `question`, `answer`, `handoff`, `notice` or `x-...`. By default the first, or with `blocking` or
`choices` the second. */
  kind?: string | null | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** What it points to. */
  refs?: readonly types.Ref[] | undefined;
  /** The id of the message that it replies to. */
  replyTo?: string | null | undefined;
  /** The sender's own label for its session. */
  session?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
  /** Push it even through a channel. */
  urgent?: boolean | undefined;
  /** Whether to ask to start a work item that is not running. */
  wake?: types.Wake | undefined;
}

/** Stores a message durably, then delivers it. */
export function send(to: readonly string[], body: string, options?: SendOptions): Promise<types.Sent> {
  return call("mail.send", { to, body }, options);
}

/** The options of {@link setAgent}. */
export interface SetAgentOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Whether its mail is to arrive already read. */
  muted?: boolean | null | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** Its new status. */
  status?: types.AgentStatus | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** Approves, revokes or mutes an agent. Only for a person who decides. */
export function setAgent(agent: string, options?: SetAgentOptions): Promise<types.Agent> {
  return call("mail.set-agent", { agent }, options);
}

/** The options of {@link setItem}. */
export interface SetItemOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Variables that its turns must not inherit, in place of any earlier ones. */
  dropEnv?: readonly string[] | null | undefined;
  /** Added to each turn's briefing. */
  instructions?: string | null | undefined;
  /** What all its turns together may spend. A limit that is left out stays as it is. */
  limits?: types.LimitsOptions | undefined;
  /** Other names that the server may give for its model, in place of any earlier ones. */
  modelAliases?: readonly string[] | null | undefined;
  /** Its epic's id. */
  parent?: string | null | undefined;
  /** What happens when an agent asks to wake it; `ask` at first. */
  policy?: types.Ruling | null | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** Refuse a turn whose records do not show the served model. */
  requireServed?: boolean | null | undefined;
  /** What it came to, in place of any earlier report. */
  results?: types.WorkResultsOptions | null | undefined;
  /** The `RUNTIME[:MODEL]` that a wake launches. */
  runtime?: string | null | undefined;
  /** Its stage; `ready` at first. */
  status?: types.ItemStatus | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
  /** The deadline for a turn. */
  timeoutSeconds?: number | null | undefined;
}

/** Makes or changes a work item. Only for a person who decides; an empty text clears a field. */
export function setItem(item: string, options?: SetItemOptions): Promise<types.Item> {
  return call("mail.set-item", { item }, options);
}

/** The options of {@link startSession}. */
export interface StartSessionOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** The work item that it stands for, whose last session this ends. */
  item?: string | null | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** Notes that a session of the caller's own is live, and pushes it its work item's held mail. */
export function startSession(session: string, options?: StartSessionOptions): Promise<types.SessionReport> {
  return call("mail.start-session", { session }, options);
}

/** The options of {@link thread}. */
export interface ThreadOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** From the page before. */
  cursor?: number | null | undefined;
  /** The most entries; 1000 by default and at most. */
  limit?: number | null | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** The thread that a message is in, oldest first. */
export function thread(message: string, options?: ThreadOptions): Promise<types.Entries> {
  return call("mail.thread", { message }, options);
}

/** The options of {@link tokens}. */
export interface TokensOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** The tokens, without their secrets. Only for a person who decides. */
export function tokens(options?: TokensOptions): Promise<types.Tokens> {
  return call("mail.tokens", {}, options);
}

/** The options of {@link wait}. */
export interface WaitOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
  /** How long to wait; 600 by default. */
  timeoutSeconds?: number | null | undefined;
}

/** Waits for a question's answer, which stays unread. */
export function wait(message: string, options?: WaitOptions): Promise<types.Awaited> {
  return call("mail.wait", { message }, options);
}

/** The options of {@link wake}. */
export interface WakeOptions extends MailOptions {
  /** Treat a person as one who may not answer gates or read others' mail. */
  cannotDecide?: boolean | undefined;
  /** Who acts: an address, or `system`. By default `ONRECORD_AS`, or else the store's owner. */
  principal?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** Runs one turn of a work item on its held mail. Only for a person who decides. */
export function wake(item: string, options?: WakeOptions): Promise<types.Woken> {
  return call("mail.wake", { item }, options);
}
