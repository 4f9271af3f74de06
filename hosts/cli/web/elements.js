// The parts that views are made of. All text goes in as text nodes, so no markup in it is ever read.

/** Control characters, and those that reorder text. */
const MISLEADING = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** @param {Viewer} viewer */
export const decides = (viewer) => viewer.tier !== "request";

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

/** @param {string} label */
export const textBox = (label, rows = "2") => element("textarea", { "aria-label": label, placeholder: label, rows });

/**
 * Fields with buttons. It is shut while an action runs, and shows why one failed, or the warning that one gives.
 * @param {(HTMLElement | false)[]} fields @param {Action[]} actions
 */
export function form(fields, actions) {
  const said = element("p", { role: "alert", hidden: "" });
  const whole = element("fieldset", {}, ...fields);
  /** @param {string} words @param {string} className */
  const say = (words, className) => Object.assign(said, { textContent: words, className, hidden: false });
  const buttons = actions.map(([label, act, style]) => {
    const button = element("button", { class: style ?? "" }, label);
    button.onclick = async (click) => {
      click.preventDefault();
      // The second click of a double one was aimed at whatever took the first. A key has no count.
      if (click.detail > 1 || (click.detail > 0 && button.hasAttribute("aria-disabled"))) return;
      [whole.disabled, said.hidden] = [true, true];
      try {
        const warning = await act();
        if (typeof warning === "string" && warning) say(warning, "wary");
        dispatchEvent(new Event("acted"));
      } catch (error) {
        say(error instanceof Error ? error.message : String(error), "bad");
      }
      whole.disabled = false;
      if (document.activeElement === document.body) button.focus({ preventScroll: true });
    };
    return button;
  });
  whole.append(element("div", { class: "row" }, ...buttons), said);
  return whole;
}
