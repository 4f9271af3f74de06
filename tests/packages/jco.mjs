// A host that shares no code with ours: jco's glue, with each import answered from a vector.
// usage: node jco.mjs GLUE VECTORS

import assert from "node:assert/strict";
import { isUtf8 } from "node:buffer";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

// The glue tries this for each export. Where it is missing, V8 parses the whole glue again to word each TypeError.
WebAssembly.promising ??= () => {
  throw new TypeError("this Node.js has no JSPI");
};

const [glue, vectors] = process.argv.slice(2);
const { instantiate } = await import(join(glue, "onrecord.js"));
const modules = new Map(
  readdirSync(glue)
    .filter((name) => name.endsWith(".wasm"))
    .map((name) => [name, new WebAssembly.Module(readFileSync(join(glue, name)))]),
);

const mapFields = (object, rename, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [rename(key), change(value)]));

// jco writes a field's name in camel case, and a vector in snake case.
const toSnake = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const toCamel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

function toJson(value) {
  if (value instanceof Uint8Array) {
    return isUtf8(value) ? { text: Buffer.from(value).toString() } : { hex: Buffer.from(value).toString("hex") };
  }
  if (typeof value === "bigint") return Number(value);
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return Array.from(value, toJson);
  return typeof value === "object" ? mapFields(value, toSnake, toJson) : (value ?? null);
}

function fromJson(value) {
  if (value === null) return undefined;
  if (typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(fromJson);
  if ("text" in value) return new TextEncoder().encode(value.text);
  if ("hex" in value) return Uint8Array.from(Buffer.from(value.hex, "hex"));
  if ("err" in value) throw { payload: value.err };
  return "ok" in value ? fromJson(value.ok) : mapFields(value, toCamel, fromJson);
}

function replay({ operation, request, effects }) {
  const asked = [];
  const serve =
    (area, name) =>
    (...given) => {
      const kebab = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
      asked.push({ import: `${area.split("/")[1]}.${kebab}`, arguments: toJson(given) });
      return fromJson(effects[asked.length - 1].reply);
    };
  const imports = new Proxy({}, { get: (_, area) => new Proxy({}, { get: (_, name) => serve(area, name) }) });
  const [area, name] = operation.replace(/-(.)/g, (_, letter) => letter.toUpperCase()).split(".");
  const exported = instantiate((name) => modules.get(name), imports)[area][name];
  try {
    return { asked, answer: exported(request), refusal: null };
  } catch (error) {
    if (!error.payload) throw error;
    return { asked, answer: null, refusal: { hint: null, ...JSON.parse(JSON.stringify(error.payload)) } };
  }
}

for (const name of readdirSync(vectors)
  .filter((name) => name.endsWith(".json"))
  .sort()) {
  const vector = JSON.parse(readFileSync(join(vectors, name), "utf8"));
  const asked = vector.effects.map(({ reply, ...effect }) => effect);
  assert.deepEqual(replay(vector), { asked, answer: vector.answer, refusal: vector.refusal });
  console.log(name);
}
