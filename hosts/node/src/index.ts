export { engine, version } from "./addon.js";
export type { CallOptions } from "./call.js";
export { replay } from "./call.js";
export { OnrecordError } from "./error.js";
export * as madp from "./madp.js";
export * from "./operations.js";
export type { Process, ProcessResult, RunProcess } from "./process.js";
export type * from "./types.js";
