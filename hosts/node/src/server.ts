// Generated from schemas/ by `make generate`.

import { call, type MailOptions } from "./call.js";
import type * as types from "./types.js";

/** The options of {@link handle}. */
export interface HandleOptions extends MailOptions {
  /** Its body. */
  body?: string | undefined;
  /** Whether a write has failed lately, so that `/health` has to try one. */
  doubtsWrites?: boolean | undefined;
  /** Each as `name: value`. */
  headers?: readonly string[] | undefined;
  /** The scheme and host that clients reach the server at. */
  origin?: string | undefined;
  /** With `resume`: a version from `tend` up to which nothing has concerned this stream. */
  quietUntil?: string | null | undefined;
  /** From the last response to this same request. */
  resume?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
  /** How long a blocking A2A call waits; 60 by default, and at most 600. */
  waitSeconds?: number | null | undefined;
}

/** Answers one HTTP request to the mail API or the A2A binding. It never waits. */
export function handle(method: string, target: string, options?: HandleOptions): Promise<types.Handled> {
  return call("server.handle", { method, target }, options);
}

/** The options of {@link tend}. */
export interface TendOptions extends MailOptions {
  /** Only look, and call no peer. */
  dryRun?: boolean | undefined;
  /** An earlier `version`, to be told whom the changes since then concern. */
  since?: string | null | undefined;
  /** The database: a file or a PostgreSQL URL. By default `ONRECORD_STORE`, or else the repository's own. */
  store?: string | null | undefined;
}

/** Makes the call to an A2A peer that is most overdue. Repeat it while `due`, and look a few times a second. */
export function tend(options?: TendOptions): Promise<types.Tended> {
  return call("server.tend", {}, options);
}
