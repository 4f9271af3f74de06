import type { Refusal, RefusalKind } from "./types.js";

/** Why an operation did not happen. A cancelled call's is named `AbortError`, as Node's own are. */
export class OnrecordError extends Error {
  /** The broad cause. */
  readonly kind: RefusalKind;
  /** A stable name for the rule or failure. */
  readonly code: string;
  /** What to do next. */
  readonly hint: string | null;
  /** The field at fault. */
  readonly field: string | null;
  /** What the field should have been. */
  readonly expected: string | null;
  /** What it was. */
  readonly observed: string | null;

  constructor(refusal: Refusal, options?: { cause: unknown }) {
    super(refusal.message, options);
    this.name = refusal.kind === "cancelled" ? "AbortError" : "OnrecordError";
    this.kind = refusal.kind;
    this.code = refusal.code;
    this.hint = refusal.hint;
    this.field = refusal.field ?? null;
    this.expected = refusal.expected ?? null;
    this.observed = refusal.observed ?? null;
  }
}
