// Generated from schemas/ by `make generate`.

import { type CallOptions, call } from "./call.js";
import type * as types from "./types.js";

/** The options of {@link adapt}. */
export interface AdaptOptions extends CallOptions {
  /** A PostgreSQL URL. Each vector then runs in a schema of its own there, and not on SQLite. */
  store?: string | null | undefined;
}

/** Answers one line from a conformance runner, by driving the mail engine on a new store. */
export function adapt(line: string, options?: AdaptOptions): Promise<types.AdapterLine> {
  return call("conformance.adapt", { line }, options);
}

/** The options of {@link run}. */
export interface RunOptions extends CallOptions {
  /** `envelope`, `core`, `dispatch-profile` or `a2a-binding`; `core` by default. */
  claims?: readonly string[] | undefined;
  /** A file of declared deviations. */
  deviations?: string | null | undefined;
  /** The file to write JUnit to. */
  junit?: string | null | undefined;
  /** The file to write the report to. */
  report?: string | null | undefined;
  /** A file that attests a run of the A2A TCK. */
  tckAttest?: string | null | undefined;
  /** The time for each vector; 10000 by default. */
  timeoutMs?: number | null | undefined;
  /** A folder of vectors. By default, onrecord's own. */
  vectors?: string | null | undefined;
  /** Judge `a2a-binding` without a TCK run. */
  vectorsOnly?: boolean | undefined;
}

/** Runs DMP vectors through an adapter, and judges the claims. */
export function run(adapter: string, options?: RunOptions): Promise<types.ConformanceReport> {
  return call("conformance.run", { adapter }, options);
}
