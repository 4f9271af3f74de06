// What waits for the person, and the search.
import { blocks, section } from "./blocks.js";
import { everyPage, get, post } from "./client.js";
import { badge, decides, element, form } from "./elements.js";
import { cards, mayAnswer } from "./mail.js";
import { listed } from "./reviews.js";

/** The pending list, with its mail as whole messages. Every view asks, to keep the title's count right. @param {Viewer} viewer */
export async function allPending(viewer) {
  /** @type {[{ pending: Pending[] }, Entry[]]} */
  const [{ pending }, open] = await Promise.all([
    decides(viewer) ? get("pending") : { pending: [] },
    everyPage("questions"),
  ]);
  const others = pending.filter(({ kind }) => kind !== "gate" && kind !== "question");
  const questions = open.filter((entry) => mayAnswer(entry, viewer));
  const count = others.length + questions.length;
  document.title = count > 0 ? `(${count}) onrecord` : "onrecord";
  return { others, questions };
}

/** @param {Pending} pending */
function inTheMesh({ kind, summary, detail, command }) {
  return element(
    "article",
    { class: "card gate" },
    element("div", { class: "row" }, badge(kind.replace("-", " "), "wary"), summary),
    detail && element("p", { class: "body" }, detail),
    element("p", { class: "faint" }, "In a terminal: ", element("code", {}, command)),
  );
}

/** @type {View} */
export async function waiting(viewer) {
  /** @type {[Awaited<ReturnType<typeof allPending>>, Entries]} */
  const [{ others, questions }, mailbox] = await Promise.all([allPending(viewer), get("mailbox")]);
  const reviews = others.filter(({ kind }) => kind === "decision" || kind === "stopped");
  /** @type {{ dialogues: Dialogue[] }} */
  const { dialogues } = reviews.length > 0 ? await get("dialogues") : { dialogues: [] };
  const byName = new Map(dialogues.map((each) => [each.dialogue, each]));
  const unread = mailbox.entries.filter((entry) => !entry.open);
  const readAll = async () => {
    for (const { delivery } of unread) await post(`deliveries/${delivery?.id}/read`);
  };
  const open = [
    ...reviews.flatMap(({ id, kind }) => listed([byName.get(id) ?? []].flat(), kind === "stopped")),
    ...cards(questions, viewer),
    ...blocks(
      others.filter((pending) => !reviews.includes(pending)),
      ({ kind, id }) => [kind, id],
      inTheMesh,
    ),
  ];
  const label = mailbox.cursor ? "Mark these read, and show older ones" : "Mark these read";
  return [
    ...section("Waiting for you", open, "No review, gate or question is open."),
    ...section("Unread", cards(unread, viewer), "Nothing is unread."),
    ...blocks(
      unread.length > 0 ? [unread.map((entry) => entry.message.id)] : [],
      () => "read",
      () => form([], [[label, readAll]]),
    ),
  ];
}

const MOST_FOUND = 50;
/** The server looks through 2,000 messages a request. */
const MOST_REQUESTS = 25;

/** @type {View} */
export async function search(viewer, words) {
  const query = `q=${encodeURIComponent(words)}`;
  /** @type {Entries} */
  const found = { entries: [], cursor: null };
  for (let asked = 0; asked < MOST_REQUESTS && found.entries.length < MOST_FOUND; asked++) {
    /** @type {Entries} */
    const page = await get(`search?${query}&cursor=${found.cursor ?? ""}`);
    found.entries.push(...page.entries);
    found.cursor = page.cursor;
    if (found.cursor === null) break;
  }
  /** @type {{ dialogues: Dialogue[] }} */
  const { dialogues } = decides(viewer) ? await get(`dialogues?${query}`) : { dialogues: [] };
  const more = "Older mail was not searched. More words narrow it down.";
  return [
    ...(decides(viewer)
      ? section(
          "Reviews",
          listed(dialogues),
          "No review has that in its name, its commit messages or its files' paths.",
        )
      : []),
    ...section("Mail", cards(found.entries, viewer), "No message holds those words."),
    ...blocks(found.cursor ? [more] : [], String, () => element("p", { class: "faint" }, more)),
  ];
}
