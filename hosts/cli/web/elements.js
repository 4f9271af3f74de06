// The parts that views are made of. All text goes in as text nodes, so no markup in it is ever read.

import { newKey, post } from "./client.js";

/** Control characters, and those that reorder text. */
const MISLEADING = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string>} attributes @param {(Node | string | false | null | undefined)[]} children
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children) {
    if (child)
      made.append(typeof child === "string" ? child.replaceAll("\r\n", "\n").replace(MISLEADING, "\ufffd") : child);
  }
  return made;
}

/** @param {string} text */
export const badge = (text, tone = "") => element("span", { class: `badge ${tone}` }, text);

/** @param {string} utc */
export const time = (utc) =>
  element("time", { datetime: utc }, new Date(utc).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }));

/**
 * Fields with buttons. It is shut while an action runs, and shows why one failed.
 * @param {HTMLElement[]} fields @param {[string, () => Promise<unknown>, string?][]} actions
 */
export function form(fields, actions) {
  const problem = element("p", { class: "bad", role: "alert", hidden: "" });
  const whole = element("fieldset", {}, ...fields);
  const buttons = actions.map(([label, act, style]) => {
    const button = element("button", { class: style ?? "" }, label);
    button.onclick = async (click) => {
      click.preventDefault();
      [whole.disabled, problem.hidden] = [true, true];
      try {
        await act();
        dispatchEvent(new Event("acted"));
      } catch (error) {
        [problem.textContent, problem.hidden] = [error instanceof Error ? error.message : String(error), false];
      }
      whole.disabled = false;
    };
    return button;
  });
  whole.append(element("div", { class: "row" }, ...buttons), problem);
  return whole;
}

/** @param {string} label */
export const textBox = (label, rows = "2") => element("textarea", { "aria-label": label, placeholder: label, rows });

/**
 * A form that sends what is typed, once for each text.
 * @param {HTMLElement[]} fields @param {HTMLTextAreaElement} text @param {Record<string, () => object>} inputs
 */
export function sender(fields, text, inputs) {
  let key = newKey();
  for (const field of [...fields, text]) {
    field.addEventListener("input", () => {
      key = newKey();
    });
  }
  /** @param {() => object} input */
  const send = (input) => async () => {
    await post("messages", { ...input(), body: text.value, idempotencyKey: key });
    [text.value, key] = ["", newKey()];
  };
  return form(
    [...fields, text],
    Object.entries(inputs).map(([label, input]) => [label, send(input)]),
  );
}

/** @param {Entry} entry @param {boolean} decides */
function answering({ message, gate }, decides) {
  const note = textBox(message.choices ? "Your reasons, if any" : "Your answer", message.choices ? "1" : "2");
  /** @param {string} [choice] */
  const answer = (choice) => () => post(`messages/${message.id}/reply`, { choice, body: note.value });
  /** @type {Parameters<typeof form>[1]} */
  const actions = (message.choices ?? []).map((choice) => [choice, answer(choice)]);
  if (!message.choices) actions.push(["Answer", answer()]);
  if (decides && !gate) {
    const close = () => post(`messages/${message.id}/close`, { reason: note.value.trim() || "no reason was given" });
    actions.push(["Close without an answer", close, "quiet"]);
  }
  return form([note], actions);
}

/** @param {Entry} entry */
export function headline({ message, gate, external, open }) {
  return element(
    "div",
    { class: "row" },
    element("strong", {}, message.from),
    external && badge("external", "bad"),
    element("span", { class: "faint" }, `to ${message.to.join(", ")}`),
    message.kind !== "message" && badge(gate ? `${message.data?.type} gate` : message.kind, open ? "wary" : ""),
    message.urgent && badge("urgent", "bad"),
    time(message.createdAt),
  );
}

/** @param {Entry} entry @param {string} reader @param {boolean} decides @param {boolean} linksThread */
export function card(entry, reader, decides, linksThread) {
  const { message, gate, open } = entry;
  // A client's handoff is decided at its gate.
  const isProposed = entry.external && message.kind === "handoff";
  const data = JSON.stringify(message.data, null, 2);
  return element(
    "article",
    { class: gate && open ? "card gate" : "card", id: message.id },
    headline(entry),
    message.choice && element("p", {}, "Chose ", element("strong", {}, message.choice)),
    message.body && element("p", { class: "body" }, message.body),
    message.refs.length > 0 &&
      element("p", { class: "faint" }, message.refs.map((ref) => `${ref.type}:${ref.id}`).join(", ")),
    data && element("details", {}, element("summary", {}, "Data"), element("pre", {}, data)),
    linksThread && element("a", { class: "faint", href: `#threads/${message.thread}` }, "Open the thread"),
    open && (decides || !gate) && !isProposed && message.from !== reader && answering(entry, decides),
  );
}
