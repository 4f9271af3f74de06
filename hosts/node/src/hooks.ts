import { AsyncLocalStorage } from "node:async_hooks";
import type { Message, NativeCall } from "./addon.js";
import type * as types from "./types.js";

type Hook<Call, Reply = unknown> = (call: Call) => Reply | PromiseLike<Reply>;

/** What the mail engine asks of your program. A hook may be async, and may call the API. Throwing fails it. */
export interface Hooks {
  /** Give `text` to a live session before its next turn. If this fails, the mail is held. */
  push?: Hook<types.PushHook>;
  /** Give the one line `text` to a live session. If this fails, the mail is held. */
  notify?: Hook<types.NotifyHook>;
  /** Tell a person that they have mail. */
  notifyHuman?: Hook<types.NotifyHumanHook>;
  /** A message was stored. */
  published?: Hook<types.PublishedHook>;
  /** May this message wake the target? */
  decide?: Hook<types.DecideHook, types.Ruling>;
  /** Start the target. A failure's message goes to the sender. */
  wake?: Hook<types.WakeHook>;
  /** Apply a gate's effect, at least once; `question.id` is its key. Give true to replace a built-in effect. */
  onAnswered?: Hook<types.OnAnsweredHook>;
  /** The person who decides for the target, or null for the store's owner. */
  owner?: Hook<types.OwnerHook, string | null>;
  /** A channel's further members. */
  implicitMembers?: Hook<types.ImplicitMembersHook, readonly string[]>;
  /** Whether a binding reaches this address. */
  external?: Hook<types.ExternalHook, "client" | "peer" | null>;
  /** May this message go to an external recipient? */
  admitExternal?: Hook<types.AdmitExternalHook, "deliver" | "skip" | "refuse">;
}

const NAMES: (keyof Hooks)[] = [
  "push",
  "notify",
  "notifyHuman",
  "published",
  "decide",
  "wake",
  "onAnswered",
  "owner",
  "implicitMembers",
  "external",
  "admitExternal",
];

/** Each level holds a thread, so hooks that set each other off must end somewhere. */
const MOST_DEPTH = 8;
const depths = new AsyncLocalStorage<number>();

/** One call's hooks, by the names that the engine uses. */
export class HookTable {
  readonly #hooks = new Map<string, Hook<unknown>>();
  readonly #depth = depths.getStore() ?? 0;

  constructor(hooks: Hooks) {
    // An instance's hooks are its methods. A plain object's other keys are mistakes, which the engine refuses.
    const isPlain = Object.getPrototypeOf(hooks) === Object.prototype;
    for (const name of isPlain ? Object.keys(hooks) : NAMES) {
      const hook: unknown = Reflect.get(hooks, name);
      if (hook === undefined) continue;
      if (typeof hook !== "function") throw new TypeError(`the hook ${name} must be a function`);
      this.#hooks.set(
        name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
        hook.bind(hooks),
      );
    }
  }

  get names(): string[] {
    return [...this.#hooks.keys()];
  }

  async run(call: NativeCall, { id, json }: Message): Promise<void> {
    try {
      if (this.#depth === MOST_DEPTH) throw new Error(`hooks are nested ${MOST_DEPTH} deep`);
      const asked: types.Hook = JSON.parse(json);
      const reply = await depths.run(this.#depth + 1, () => this.#hooks.get(asked.hook)?.(asked));
      // A hook that is called for its effect may return anything, such as the handle of what it started.
      const isPlain = Array.isArray(reply)
        ? reply.every((item) => typeof item === "string")
        : reply === true || typeof reply === "string";
      call.finish(id, 0, Buffer.from(JSON.stringify(isPlain ? reply : null)), Buffer.alloc(0));
    } catch (error) {
      call.fail(id, error instanceof Error ? error.message : "it threw something that is not an Error");
    }
  }
}
