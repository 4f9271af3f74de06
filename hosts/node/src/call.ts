import { resolve as resolvePath } from "node:path";
import { addon, executable, type Message } from "./addon.js";
import { OnrecordError } from "./error.js";
import { FIELDS, VERBATIM } from "./fields.js";
import { type Hooks, HookTable } from "./hooks.js";
import { withText } from "./machine.js";
import { Delegates, type RunProcess } from "./process.js";
import type { Event, Refusal } from "./types.js";

/** What every function takes. */
export interface CallOptions {
  /** Where paths start from, and whose repository holds the names. */
  cwd?: string | undefined;
  /** Stops the call: its workers are ended, its finished turns are kept, and it rejects with an `AbortError`. */
  signal?: AbortSignal | undefined;
  /** Gets progress. If it throws or rejects, the call stops and rejects with that. */
  onEvent?: ((event: Event) => unknown) | undefined;
  /** Runs every process but Git, in place of onrecord. The evidence of such a turn says so. */
  runProcess?: RunProcess | undefined;
}

/** What every function of `mail` takes. */
export interface MailOptions extends CallOptions {
  /** What the engine asks of your program during this call. */
  hooks?: Hooks | undefined;
}

export async function call<Answer>(operation: string, given: object, options: MailOptions = {}): Promise<Answer> {
  if (typeof options !== "object" || options === null) {
    throw new TypeError("the options must be an object");
  }
  const { cwd, signal, onEvent, runProcess, hooks, ...fields } = options;
  const all = { ...fields, ...given };
  const request = JSON.stringify(asFields(operation.startsWith("guard.") ? withText(all) : all));
  return JSON.parse(await start(operation, request, { cwd, signal, onEvent, runProcess, hooks }));
}

/** Runs a file of `vectors/`, with its recorded replies in place of real effects, and gives the answer's JSON. */
export function replay(vector: string): Promise<string> {
  return start(null, vector, {});
}

/** An unknown option keeps its name, so that the refusal shows it as it was typed. */
function asFields(value: unknown): unknown {
  if (typeof value !== "object" || value === null) {
    return value;
  }
  if (Array.isArray(value)) {
    return value.map(asFields);
  }
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [
      FIELDS.get(key) ?? key,
      VERBATIM.has(key) ? member : asFields(member),
    ]),
  );
}

function start(operation: string | null, request: string, options: MailOptions): Promise<string> {
  const { signal, onEvent, runProcess } = options;
  return new Promise((resolve, reject) => {
    const delegates = runProcess && new Delegates(runProcess);
    const hooks = options.hooks && new HookTable(options.hooks);
    const refuse = (refusal: Refusal) => {
      const isAborted = refusal.kind === "cancelled" && signal?.aborted;
      reject(new OnrecordError(refusal, isAborted ? { cause: signal.reason } : delegates?.failure));
    };
    if (signal?.aborted) {
      return refuse({ kind: "cancelled", code: "cancelled", message: "interrupted", hint: null });
    }

    let thrown: { error: unknown } | undefined;
    const telling: Promise<void>[] = [];
    const tell = async (event: Event) => {
      try {
        await onEvent?.(event);
      } catch (error) {
        thrown ??= { error };
        native.cancel();
      }
    };
    const settle = async ({ kind, json }: Message) => {
      signal?.removeEventListener("abort", cancel);
      native.close();
      await Promise.all(telling);
      if (thrown) reject(thrown.error);
      else if (kind === "answer") resolve(json);
      else refuse(JSON.parse(json));
    };
    const listen = (message: Message) => {
      if (message.kind === "run") delegates?.run(native, message);
      else if (message.kind === "hook") hooks?.run(native, message);
      else if (message.kind === "stop") delegates?.stop(message.id);
      else if (message.kind !== "event") settle(message);
      else if (!thrown) telling.push(tell(JSON.parse(message.json)));
    };

    const cancel = () => native.cancel();
    const cwd = options.cwd ? resolvePath(options.cwd) : process.cwd();
    const needs = { events: Boolean(onEvent), cancellable: Boolean(signal || onEvent), delegated: Boolean(runProcess) };
    signal?.addEventListener("abort", cancel, { once: true });
    const native = addon.start(operation, request, { cwd, executable, hooks: hooks?.names ?? [], ...needs }, listen);
  });
}
