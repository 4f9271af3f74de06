// A conformance adapter on the Node library.

import { createInterface } from "node:readline";
import { conformance } from "onrecord";

for await (const line of createInterface({ input: process.stdin })) {
  console.log((await conformance.adapt(line)).line ?? "");
}
