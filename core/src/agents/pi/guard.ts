// An extension for one turn of Pi, whose own tools read and write anywhere. It keeps them to the folders of that turn.

import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

type Reach = { readable: string[]; writable: string[]; protected: string[] };
type ToolCall = { toolName: string; input: { path?: string } };
type Veto = { block: true; reason: string };
type Pi = { on(event: "tool_call", handler: (call: ToolCall) => Veto | undefined): void };

const READING_TOOLS = ["read", "grep", "find", "ls"];

/** Resolves the links in as much of a path as exists. */
function real(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(real(dirname(path)), basename(path));
}

function isInside(path: string, folders: string[]): boolean {
  return folders.some((folder) => `${path}/`.startsWith(`${real(folder)}/`));
}

export default function guard(pi: Pi): void {
  const reach: Reach = JSON.parse(process.env.ONRECORD_REACH ?? "");
  pi.on("tool_call", (call) => {
    const path = real(resolve(call.input.path ?? "."));
    const mayWrite = isInside(path, reach.writable) && !isInside(path, reach.protected);
    if (!(READING_TOOLS.includes(call.toolName) ? isInside(path, reach.readable) : mayWrite)) {
      return { block: true, reason: "onrecord: that path is out of this turn's reach" };
    }
    // Pi expands a leading ~ or @. An absolute path has neither, so the tool opens what was checked.
    call.input.path = path;
    return undefined;
  });
  process.stderr.write("onrecord: the guard is loaded\n");
}
