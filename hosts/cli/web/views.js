// Each view loads what it shows, and gives it as blocks.

import { get, post, request } from "./client.js";
import { badge, card, element, form, headline, sender, textBox, time } from "./elements.js";

/** @typedef {(viewer: Viewer, subject: string) => Promise<Block[]>} View */

/** @param {Viewer} viewer */
export const decides = (viewer) => viewer.tier !== "request";

/** @template T @param {T[]} list @param {(facts: T) => HTMLElement} draw @returns {Block[]} */
const blocks = (list, draw) => list.map((facts) => ({ facts, draw: () => draw(facts) }));

/** @param {string} title @param {Block[]} list @param {string} ifEmpty */
const section = (title, list, ifEmpty) => [
  ...blocks([title], () => element("h2", {}, title)),
  ...(list.length > 0 ? list : blocks([ifEmpty], () => element("p", { class: "faint" }, ifEmpty))),
];

/** A delivery's state is left out, so that marking it read does not wipe a reply that is being typed. */
const cards = (/** @type {Entry[]} */ entries, /** @type {Viewer} */ viewer, linksThread = true) =>
  blocks(
    entries.map((entry) => ({ ...entry, delivery: null })),
    (entry) => card(entry, viewer.address, decides(viewer), linksThread),
  );

/** @type {View} */
export async function waiting(viewer) {
  /** @type {[Entries, Entries]} */
  const [open, mailbox] = await Promise.all([
    decides(viewer) ? get("decisions/open") : { entries: [], cursor: null },
    get("mailbox"),
  ]);
  const others = mailbox.entries.filter(({ message }) => !open.entries.some((each) => each.message.id === message.id));
  const asked = open.entries.filter(({ message }) => message.from !== viewer.address);
  const questions = [...asked, ...others.filter((entry) => entry.open)];
  document.title = questions.length > 0 ? `(${questions.length}) onrecord` : "onrecord";
  const unread = others.filter((entry) => !entry.open);
  const readAll = async () => {
    for (const { delivery } of unread) await post(`deliveries/${delivery?.id}/read`);
  };
  return [
    ...section("Waiting for an answer", cards(questions, viewer), "No gate or question is open."),
    ...section("Unread", cards(unread, viewer), "Nothing is unread."),
    ...blocks(unread.length > 0 ? [unread.map((entry) => entry.message.id)] : [], () =>
      form([], [["Mark these read", readAll]]),
    ),
  ];
}

function composer() {
  const to = element("input", { "aria-label": "To", placeholder: "To: agent:NAME, task:ID, channel:NAME" });
  const addresses = () => to.value.split(/[\s,]+/).filter(Boolean);
  const inputs = { Send: () => ({ to: addresses() }), Ask: () => ({ to: addresses(), kind: "question" }) };
  return element("div", { class: "card" }, sender([to], textBox("A new message"), inputs));
}

/** Where the open thread's box sends to. It moves on with new mail, while the box and its text stay. */
let reply = {};

/** @param {Viewer} viewer @param {string} id */
async function thread(viewer, id) {
  /** @type {Entry[]} */
  const entries = [];
  for (let cursor = /** @type {number | null} */ (0); cursor !== null; ) {
    /** @type {Entries} */
    const page = await get(`threads/${encodeURIComponent(id)}?cursor=${cursor}`);
    entries.push(...page.entries);
    cursor = page.cursor;
  }
  for (const { delivery, open } of entries) {
    if (delivery && !open && !["read", "answered"].includes(delivery.state))
      await post(`deliveries/${delivery.id}/read`);
  }
  // Not a gate or its answer, since a reply to one may not go to an outsider.
  const plain = entries.filter((entry) => !entry.gate).map((entry) => entry.message);
  const last = plain.findLast(({ from }) => from !== viewer.address && !/^agent:(onrecord|dispatch)$/.test(from));
  const [target, to] = last ? [last, [last.from]] : [plain[0], plain[0]?.to ?? []];
  reply = { to, replyTo: target?.id };
  const inputs = { Reply: () => reply, "Ask back": () => ({ ...reply, kind: "question", blocking: true }) };
  return [
    ...cards(entries, viewer, false),
    ...blocks(target ? [to] : [], () =>
      element("div", { class: "card" }, sender([], textBox(`To ${to.join(", ")}`), inputs)),
    ),
  ];
}

/** @type {View} */
export async function threads(viewer, subject) {
  if (subject.startsWith("m-")) return thread(viewer, subject);
  /** @type {Threads} */
  const page = await get(`threads?cursor=${encodeURIComponent(subject)}`);
  const rows = blocks(page.threads, ({ first, last, messages }) =>
    element(
      "a",
      { class: "card", href: `#threads/${first.message.id}` },
      headline(first),
      element("p", { class: "line" }, first.message.body),
      messages > 1 &&
        element(
          "p",
          { class: "line faint" },
          `${messages} messages. ${last.message.from}: ${last.message.choice ?? last.message.body}`,
        ),
    ),
  );
  return [
    ...blocks(["composer"], composer),
    ...section("Threads", rows, "There is no mail yet."),
    ...blocks(page.cursor ? [page.cursor] : [], (cursor) => element("a", { href: `#threads/${cursor}` }, "Older")),
  ];
}

/** @type {View} */
export async function work() {
  /** @type {{ items: { id: string, status: string, title: string | null, runtime: string | null, waking: boolean }[] }} */
  const { items } = await get("items");
  const rows = blocks(items, ({ id, status, title, runtime, waking }) => {
    const set = (/** @type {string} */ status) => () => post(`items/${id}`, { status });
    const facts = [
      element("strong", {}, `task:${id}`),
      badge(status, status === "landed" ? "good" : ""),
      waking && badge("waking", "wary"),
    ];
    return element(
      "article",
      { class: "card" },
      element("div", { class: "row" }, ...facts, element("span", { class: "faint end" }, runtime)),
      title && element("p", { class: "body" }, title),
      status === "ready" &&
        form(
          [],
          [
            ["Mark landed", set("landed")],
            ["Drop", set("dropped"), "quiet"],
          ],
        ),
    );
  });
  return section("Work items", rows, "There is no work item yet.");
}

/** @type {View} */
export async function guard(viewer) {
  /** @type {[{ systems: GuardedSystem[] }, { entries: GuardEntry[] }]} */
  const [{ systems }, log] = await Promise.all([
    get("guard/systems"),
    decides(viewer) ? get("guard/log?limit=50") : { entries: [] },
  ]);
  const states = blocks(systems, ({ name, protocol, complete, incomplete, enactments }) =>
    element(
      "article",
      { class: "card" },
      element(
        "div",
        { class: "row" },
        element("strong", {}, name),
        badge(protocol),
        element("span", { class: "faint end" }, `${incomplete} open, ${complete} complete`),
      ),
      ...enactments.map(({ id, state, enabled }) => {
        const moves = enabled.map(({ role, message }) => `${role} ${message}`).join(", ");
        return element(
          "p",
          { class: "row" },
          id && element("code", {}, id),
          state && badge(state, "wary"),
          `Next: ${moves}`,
        );
      }),
    ),
  );
  const entries = blocks(log.entries.toReversed(), ({ at, system, kind, role, message, payload, text }) =>
    element(
      "article",
      { class: "card" },
      element(
        "div",
        { class: "row" },
        badge(kind, { accepted: "good", blocked: "bad", failure: "bad" }[kind]),
        element("strong", {}, [role, message].filter(Boolean).join(" ")),
        payload && element("code", {}, JSON.stringify(payload)),
        element("span", { class: "faint" }, system),
        time(at),
      ),
      text && element("p", { class: "body faint" }, text),
    ),
  );
  return [
    ...section("Enactments", states, "No protocol is in use."),
    ...(decides(viewer) ? section("Latest messages", entries, "The guard has seen nothing yet.") : []),
  ];
}

/** @type {View} */
export async function dialogues(_, name) {
  if (name) {
    const page = await (await request(`dialogues/${encodeURIComponent(name)}/report`)).text();
    // In the frame, a link to one of its own parts would otherwise start from this page's URL.
    const srcdoc = page.replaceAll('href="#', 'href="about:srcdoc#');
    return blocks([srcdoc], () => element("iframe", { sandbox: "", title: `The report on ${name}`, srcdoc }));
  }
  /** @type {{ dialogues: Dialogue[] }} */
  const listing = await get("dialogues");
  const rows = blocks(listing.dialogues, ({ dialogue, status, diverged, turns_done, turns_total, decision }) => {
    const isReady = status === "READY_FOR_OWNER";
    return element(
      "a",
      { class: "card", href: `#dialogues/${encodeURIComponent(dialogue)}` },
      element(
        "div",
        { class: "row" },
        element("strong", {}, dialogue),
        badge(decision ?? (isReady ? "ready for a decision" : status.toLowerCase()), isReady ? "wary" : ""),
        diverged && badge("diverged", "bad"),
        element("span", { class: "faint end" }, `${turns_done} of ${turns_total} turns`),
      ),
    );
  });
  return section("Dialogues", rows, "The server's repository has no dialogue.");
}
