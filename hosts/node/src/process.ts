import type { Message, NativeCall } from "./addon.js";

/** A process for the caller to run. No shell is involved. */
export interface Process {
  /** The program and its arguments. */
  argv: [string, ...string[]];
  /** Where to run it. */
  cwd: string;
  /** Its whole environment. */
  env: Record<string, string>;
  /** All of its stdin. */
  input: Uint8Array;
  /** Aborted at its deadline, or when the call is cancelled. End the process then, and settle. */
  signal: AbortSignal;
}

/** How a process ended. */
export interface ProcessResult {
  /** The exit code, or minus the signal that ended it. */
  status: number;
  stdout?: Uint8Array | string;
  stderr?: Uint8Array | string;
}

export type RunProcess = (process: Process) => ProcessResult | PromiseLike<ProcessResult>;

/** The processes that one call has handed to the caller. */
export class Delegates {
  /** The first thing that the caller's code threw. */
  failure: { cause: unknown } | undefined;
  readonly #running = new Map<number, AbortController>();

  constructor(private readonly runProcess: RunProcess) {}

  async run(call: NativeCall, { id, json, input }: Message): Promise<void> {
    const controller = new AbortController();
    this.#running.set(id, controller);
    try {
      const result = await this.runProcess({ ...JSON.parse(json), input, signal: controller.signal });
      if (!Number.isInteger(result?.status)) {
        throw new TypeError("runProcess must give an object with an integer status");
      }
      call.finish(id, result.status, Buffer.from(result.stdout ?? ""), Buffer.from(result.stderr ?? ""));
    } catch (cause) {
      this.failure ??= { cause };
      call.fail(id, cause instanceof Error ? String(cause) : "it threw something that is not an Error");
    } finally {
      this.#running.delete(id);
    }
  }

  stop(id: number): void {
    this.#running.get(id)?.abort();
  }
}
