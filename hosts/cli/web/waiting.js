// What waits for the person.
import { blocks, section } from "./blocks.js";
import { everyPage, get, post } from "./client.js";
import { badge, decides, element, form } from "./elements.js";
import { cards, mayAnswer } from "./mail.js";
import { ownMoves } from "./moves.js";
import { listed } from "./reviews.js";

/** The pending list, with its mail as whole messages. Every view asks, to keep the title's count right. @param {Viewer} viewer */
export async function allPending(viewer) {
  /** @type {[{ pending: Pending[], dialogues: Dialogue[] }, Entry[], { systems: GuardedSystem[] }]} */
  const [{ pending, dialogues }, open, { systems }] = await Promise.all([
    decides(viewer) ? get("pending") : { pending: [], dialogues: [] },
    everyPage("questions"),
    get("guard/turns"),
  ]);
  const others = pending.filter(({ kind }) => kind !== "gate" && kind !== "question");
  const questions = open.filter((entry) => mayAnswer(entry, viewer));
  const moves = ownMoves(systems, viewer);
  const count = others.length + questions.length + moves.turns;
  document.title = count > 0 ? `(${count}) onrecord` : "onrecord";
  return { others, dialogues, questions, moves: moves.due };
}

/** @param {Pending} pending */
function elsewhere({ id, kind, summary, detail, command }) {
  const isReview = kind === "decision";
  return element(
    "article",
    { class: "card gate" },
    element("div", { class: "row" }, badge(isReview ? "signature" : kind.replace("-", " "), "wary"), summary),
    detail && element("p", { class: "body" }, detail),
    isReview
      ? element("a", { href: `#dialogues/${encodeURIComponent(id)}` }, "Read it and sign")
      : element("p", { class: "faint" }, "In a terminal: ", element("code", {}, command)),
  );
}

/** The newest message when the person came to this view. Ids rise with time. @type {string | undefined} */
let newestAtFirst;
/** The later ones that have since been on the screen. @type {Set<string>} */
const seen = new Set();
const onScreen = new IntersectionObserver((changes) => {
  for (const { isIntersecting, target } of changes) if (isIntersecting) seen.add(target.id);
});
addEventListener("hashchange", () => {
  newestAtFirst = undefined;
  onScreen.disconnect();
});

/** @param {Entries} unread @param {Viewer} viewer */
function unreadMail({ entries, cursor }, viewer) {
  newestAtFirst ??= entries[0]?.message.id ?? "";
  const watched = cards(entries, viewer).map((block) => {
    const draw = () => {
      const node = block.draw();
      onScreen.observe(node);
      return node;
    };
    return { ...block, draw };
  });
  const markRead = async () => {
    const shown = entries.filter(({ message }) => message.id <= (newestAtFirst ?? "") || seen.has(message.id));
    for (const { delivery } of shown) await post(`deliveries/${delivery?.id}/read`);
  };
  const label = cursor ? "Mark these read, and show older ones" : "Mark these read";
  return [
    ...section("Unread", watched, "Nothing is unread."),
    ...blocks(
      entries.length > 0 ? [entries.map((entry) => entry.message.id)] : [],
      () => "read",
      () => form([], [[label, markRead]]),
    ),
  ];
}

/** @type {View} */
export async function waiting(viewer) {
  /** @type {[Awaited<ReturnType<typeof allPending>>, Entries]} */
  const [{ others, dialogues, questions, moves }, unread] = await Promise.all([allPending(viewer), get("unread")]);
  const byName = new Map(dialogues.map((each) => [each.dialogue, each]));
  const reviews = others.filter(({ id, kind }) => (kind === "decision" || kind === "stopped") && byName.has(id));
  const open = [
    ...reviews.flatMap(({ id, kind }) => listed([byName.get(id) ?? []].flat(), kind === "stopped")),
    ...cards(questions, viewer),
    ...moves,
    ...blocks(
      others.filter((pending) => !reviews.includes(pending)),
      ({ kind, id }) => [kind, id],
      elsewhere,
    ),
  ];
  return [...section("Waiting for you", open, "No review, gate or question is open."), ...unreadMail(unread, viewer)];
}
