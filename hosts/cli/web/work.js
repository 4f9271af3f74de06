// The work items.
import { blocks, section } from "./blocks.js";
import { get, post } from "./client.js";
import { badge, element, form, time } from "./elements.js";

/** What becomes of mail to it. @param {Item} item */
function state({ status, runtime, waking, policy }) {
  if (status !== "ready") return "It takes no turn.";
  if (!runtime) return "No runtime is tied to it, so its mail is held.";
  if (waking) return `A turn on ${runtime} is due or running.`;
  const wakes = {
    allow: "A message may wake it.",
    ask: "Waking it needs a person's approval.",
    deny: "Only a person may wake it.",
  };
  return `Idle, on ${runtime}. ${wakes[policy]}`;
}

/** @param {Item & { reply?: Message }} item */
function card(item) {
  const { id, status, title, waking, reply, spent } = item;
  const set = (/** @type {string} */ status) => post(`items/${id}`, { status });
  const drop = async () => confirm(`Drop task:${id}? It will take no more turns.`) && (await set("dropped"));
  return element(
    "article",
    { class: "card" },
    element(
      "div",
      { class: "row" },
      element("strong", {}, `task:${id}`),
      badge(status, status === "landed" ? "good" : ""),
      waking && badge("waking", "wary"),
      spent.failed_attempts > 0 && badge(`${spent.failed_attempts} failed`, "bad"),
    ),
    title && element("p", { class: "body" }, title),
    element("p", { class: "faint" }, state(item)),
    reply
      ? element(
          "a",
          { class: "line", href: `#threads/${reply.thread}` },
          "Last turn, ",
          time(reply.createdAt),
          `: ${reply.body}`,
        )
      : element("p", { class: "faint" }, "No turn has replied yet."),
    spent.failed_attempts > 0 &&
      element(
        "p",
        { class: "faint" },
        "Whoever woke it was told why a turn failed. To try again: ",
        element("code", {}, `onrecord mail wake ${id}`),
      ),
    status === "ready" &&
      form(
        [],
        [
          ["Mark landed", () => set("landed")],
          ["Drop", drop, "quiet"],
        ],
      ),
  );
}

/** @type {View} */
export async function work() {
  /** @type {{ items: Item[], last_replies?: Record<string, Message> }} */
  const { items, last_replies } = await get("items");
  const replies = new Map(Object.entries(last_replies ?? {}));
  const all = items.map((item) => ({ ...item, reply: replies.get(item.id) }));
  return section(
    "Work items",
    blocks(all, ({ id }) => id, card),
    "There is no work item yet.",
  );
}
