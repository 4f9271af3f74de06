// Reads what is typed into a blank of a move. No digit of it may change on the way.

/** A string or a number in JSON. */
const TOKEN = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

/** @param {string} number */
const digits = (number) => number.replace(/[eE].*|[-.]/g, "").replace(/^0+|0+$/g, "");

/** @param {string} json */
const numbersIn = (json) => (json.match(TOKEN) ?? []).filter((token) => !token.startsWith('"'));

/**
 * It is text if its schema says so, or if it is no JSON.
 * With no schema, a number that would be written back otherwise is text too, since `1.20` may well be a version.
 * @param {string} name @param {string} typed @param {unknown} type
 */
export function readBlank(name, typed, type) {
  if (type === "string") return typed;
  /** @type {unknown} */
  let value;
  try {
    value = JSON.parse(typed);
  } catch {
    return typed;
  }
  if (type === undefined && typeof value === "number") return String(value) === typed.trim() ? value : typed;
  const rounded = numbersIn(typed).find((number) => digits(number) !== digits(String(Number(number))));
  if (rounded) throw new Error(`${name}: this page cannot send ${rounded} without rounding it, so nothing was sent.`);
  return value;
}
