// The native half, which is in addon/lib.rs.

import { existsSync } from "node:fs";
import { join } from "node:path";

export interface Message {
  kind: "event" | "run" | "stop" | "hook" | "answer" | "refusal";
  json: string;
  /** Which process or hook it is about. */
  id: number;
  input?: Uint8Array;
}

export interface NativeCall {
  cancel(): void;
  close(): void;
  finish(id: number, status: number, stdout: Uint8Array, stderr: Uint8Array): void;
  fail(id: number, message: string): void;
}

interface Addon {
  start(
    operation: string | null,
    request: string,
    options: {
      cwd: string;
      executable: string[];
      events: boolean;
      cancellable: boolean;
      delegated: boolean;
      hooks: string[];
    },
    listener: (message: Message) => void,
  ): NativeCall;
  runCommand(words: string[], executable: string[]): number;
  ENGINE: string;
  VERSION: string;
}

const platform = `${process.platform}-${process.arch}`;
const path = join(__dirname, "..", `${platform}.node`);
if (!existsSync(path)) {
  throw new Error(`this onrecord package was not built for ${platform}; run "make dist" on such a machine`);
}

export const addon: Addon = require(path);

/** The command that starts this package's CLI. */
export const executable = [process.execPath, join(__dirname, "bin", "onrecord.js")];

/** The version of onrecord. */
export const version = addon.VERSION;

/** How the core runs: as the WebAssembly component, or linked natively. */
export const engine = addon.ENGINE;
