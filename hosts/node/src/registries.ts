export interface RegistryEntry {
  value: string;
  status: "permanent" | "reserved";
  /** For a gate type. */
  raisedBy?: "system" | "session";
  choices?: string[];
}

/** The names that the mail engine implements, under each of DMP's registries, such as `gate-types`. */
export const registries: Readonly<Record<string, readonly RegistryEntry[]>> = require("../schemas/dmp-registries.json");
