// A view is a list of blocks. Showing it again leaves alone what has not changed, and whatever is being written.
import { element } from "./elements.js";

/** A button that has just moved takes no click for this long, since the click was meant for what stood there. */
const SETTLING_MS = 700;

/** @template T @param {T[]} list @param {(facts: T) => unknown} key @param {(facts: T) => HTMLElement} draw @returns {Block[]} */
export const blocks = (list, key, draw) => list.map((facts) => ({ key: key(facts), facts, draw: () => draw(facts) }));

/** One that is drawn once. @param {string} key @param {() => HTMLElement} draw @returns {Block} */
export const fixed = (key, draw) => ({ key, facts: null, draw });

/** @param {string} title @param {Block[]} list @param {string} ifEmpty */
export const section = (title, list, ifEmpty) => [
  fixed(title, () => element("h2", {}, title)),
  ...(list.length > 0 ? list : [fixed(ifEmpty, () => element("p", { class: "faint" }, ifEmpty))]),
];

/** A link to the next page, if there is one. @param {string} label @param {string | false | null} href */
export const next = (label, href) =>
  blocks(
    href ? [href] : [],
    () => label,
    (to) => element("a", { href: to }, label),
  );

/** @param {HTMLElement} node */
const hasDraft = (node) =>
  [...node.querySelectorAll("textarea, input:not([type=checkbox])")].some(
    (field) => /** @type {HTMLInputElement} */ (field).value !== "",
  );

/** @type {Map<string, { facts: string, node: HTMLElement }>} */
let drawn = new Map();
let shownPlace = "";
/** The blocks of other views in which something is typed. @type {Map<string, typeof drawn>} */
const drafts = new Map();

/** @param {HTMLElement} view @param {string} place @param {Block[]} list */
export function show(view, place, list) {
  const isSamePlace = place === shownPlace;
  if (!isSamePlace) drafts.set(shownPlace, new Map([...drawn].filter(([, { node }]) => hasDraft(node))));
  const old = isSamePlace ? drawn : (drafts.get(place) ?? new Map());
  const tops = new Map([...view.querySelectorAll("button")].map((button) => [button, top(button)]));
  [drawn, shownPlace] = [new Map(), place];
  for (const block of list) {
    const [key, facts] = [JSON.stringify(block.key), JSON.stringify(block.facts)];
    const before = old.get(key);
    const stays = before && (before.facts === facts || hasDraft(before.node));
    const shown = stays ? before : { facts, node: block.draw() };
    retire(shown.node, block.isSettled === true && shown.facts !== facts);
    drawn.set(key, shown);
  }
  const wanted = [...drawn.values()].map(({ node }) => node);
  for (const [key, gone] of old) {
    if (!isSamePlace || drawn.has(key) || !hasDraft(gone.node)) continue;
    retire(gone.node, true);
    drawn.set(key, gone);
  }
  const kept = new Set([...drawn.values()].map(({ node }) => node));
  for (const node of [...view.children]) if (!kept.has(/** @type {HTMLElement} */ (node))) node.remove();
  // A node that is moved loses the focus, so only new ones are placed, and those that are out of order.
  /** @type {HTMLElement | undefined} */
  let previous;
  for (const node of wanted) {
    const follows = previous ? previous.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING : true;
    if (node.parentNode !== view || !follows) previous ? previous.after(node) : view.prepend(node);
    previous = node;
  }
  if (!isSamePlace) return;
  for (const button of view.querySelectorAll("button")) if (tops.get(button) !== top(button)) settle(button);
}

/** A block that is only kept for what is typed in it takes no action. @param {HTMLElement} node @param {boolean} isOver */
function retire(node, isOver) {
  if (node.classList.contains("retired") === isOver) return;
  node.classList.toggle("retired", isOver);
  for (const button of node.querySelectorAll("button")) button.hidden = isOver;
  const words = "This was dealt with meanwhile. What you typed stays here until you clear it.";
  if (isOver) node.append(element("p", { class: "wary over", role: "alert" }, words));
  else node.querySelector(".over")?.remove();
}

/** @param {HTMLElement} node */
const top = (node) => Math.round(node.getBoundingClientRect().top);

/** @param {HTMLElement} button */
function settle(button) {
  button.setAttribute("aria-disabled", "true");
  clearTimeout(Number(button.dataset.settling));
  button.dataset.settling = String(setTimeout(() => button.removeAttribute("aria-disabled"), SETTLING_MS));
}
