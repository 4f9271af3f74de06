// Generated from schemas/ by `make generate`.

import { type CallOptions, call } from "./call.js";

/** The options of {@link canary}. */
export interface CanaryOptions extends CallOptions {
  adapter?: string | undefined;
  commandName?: string | null | undefined;
  expectedModel?: string | null | undefined;
  expectedProvider?: string | null | undefined;
}

/** `madp canary`, with the JSON that it prints. */
export function canary(dialogue: string, options?: CanaryOptions): Promise<Record<string, unknown>> {
  return call("madp.canary", { dialogue }, options);
}

/** The options of {@link claim}. */
export interface ClaimOptions extends CallOptions {
  actor?: string | undefined;
  revision?: number | null | undefined;
  substitutionReason?: string | null | undefined;
}

/** `madp claim`, with the JSON that it prints. */
export function claim(dialogue: string, options?: ClaimOptions): Promise<Record<string, unknown>> {
  return call("madp.claim", { dialogue }, options);
}

/** The options of {@link complete}. */
export interface CompleteOptions extends CallOptions {
  actor?: string | undefined;
  allowSecrets?: readonly string[] | undefined;
  runtimeEvidence?: string | undefined;
  turn?: string | undefined;
}

/** `madp complete`, with the JSON that it prints. */
export function complete(dialogue: string, options?: CompleteOptions): Promise<Record<string, unknown>> {
  return call("madp.complete", { dialogue }, options);
}

/** The options of {@link init}. */
export interface InitOptions extends CallOptions {
  allowSecrets?: readonly string[] | undefined;
}

/** `madp init`, with the JSON that it prints. */
export function init(definition: string, dialogue: string, options?: InitOptions): Promise<Record<string, unknown>> {
  return call("madp.init", { definition, dialogue }, options);
}

/** `madp next`, with the JSON that it prints. */
export function next(dialogue: string, options?: CallOptions): Promise<Record<string, unknown>> {
  return call("madp.next", { dialogue }, options);
}

/** The options of {@link ownerDecide}. */
export interface OwnerDecideOptions extends CallOptions {
  allowSecrets?: readonly string[] | undefined;
  decision?: string | undefined;
}

/** `madp owner-decide`, with the JSON that it prints. */
export function ownerDecide(dialogue: string, options?: OwnerDecideOptions): Promise<Record<string, unknown>> {
  return call("madp.owner-decide", { dialogue }, options);
}

/** The options of {@link prepare}. */
export interface PrepareOptions extends CallOptions {
  actor?: string | undefined;
  output?: string | undefined;
  substitutionReason?: string | null | undefined;
}

/** `madp prepare`, with the JSON that it prints. */
export function prepare(dialogue: string, options?: PrepareOptions): Promise<Record<string, unknown>> {
  return call("madp.prepare", { dialogue }, options);
}

/** The options of {@link release}. */
export interface ReleaseOptions extends CallOptions {
  actor?: string | undefined;
}

/** `madp release`, with the JSON that it prints. */
export function release(dialogue: string, options?: ReleaseOptions): Promise<Record<string, unknown>> {
  return call("madp.release", { dialogue }, options);
}

/** `madp report`, with the JSON that it prints. */
export function report(dialogue: string, options?: CallOptions): Promise<Record<string, unknown>> {
  return call("madp.report", { dialogue }, options);
}

/** The options of {@link run}. */
export interface RunOptions extends CallOptions {
  actor?: string | undefined;
  allowSecrets?: readonly string[] | undefined;
  launch?: boolean | undefined;
  substitutionReason?: string | null | undefined;
  timeout?: number | undefined;
}

/** `madp run`, with the JSON that it prints. */
export function run(dialogue: string, options?: RunOptions): Promise<Record<string, unknown>> {
  return call("madp.run", { dialogue }, options);
}

/** `madp status`, with the JSON that it prints. */
export function status(dialogue: string, options?: CallOptions): Promise<Record<string, unknown>> {
  return call("madp.status", { dialogue }, options);
}

/** The options of {@link validate}. */
export interface ValidateOptions extends CallOptions {
  requireGit?: boolean | undefined;
  requireRunnerCompletion?: boolean | undefined;
}

/** `madp validate`, with the JSON that it prints. */
export function validate(dialogue: string, options?: ValidateOptions): Promise<Record<string, unknown>> {
  return call("madp.validate", { dialogue }, options);
}
