// The list of reviews.
import { blocks, next, section } from "./blocks.js";
import { get } from "./client.js";
import { badge, element, time } from "./elements.js";
import { Review } from "./review.js";

export const PAGE = 20;

/** @type {Record<string, string>} */
const TONES = { clear: "good", blocked: "bad", "in-doubt": "wary" };

/** @param {Dialogue[]} dialogues */
export const listed = (dialogues, hasStopped = false) =>
  blocks(
    dialogues.map((each) => ({ ...each, hasStopped })),
    ({ dialogue }) => ["review", dialogue],
    (review) => {
      const { dialogue, status, diverged, followed_by, later_review, decision, subject, assessment, updated_at } =
        review;
      const isReady = status === "READY_FOR_OWNER" && !followed_by;
      const stage = hasStopped
        ? "stopped"
        : isReady
          ? "ready for a decision"
          : status.replace("OPEN", "unfinished").replace("READY_FOR_OWNER", "undecided").toLowerCase();
      const words = assessment?.standing === "clear" ? "nothing blocks" : assessment?.words;
      return element(
        "a",
        { class: isReady || hasStopped ? "card gate" : "card", href: `#dialogues/${encodeURIComponent(dialogue)}` },
        element(
          "div",
          { class: "row" },
          element("strong", {}, dialogue),
          badge(decision ?? stage, isReady || hasStopped ? "wary" : ""),
          (isReady || decision !== null) && assessment && words && badge(words, TONES[assessment.standing]),
          diverged && badge("diverged", "bad"),
          later_review && badge(`followed by ${later_review}`),
          updated_at && time(updated_at),
        ),
        element("p", { class: "line" }, subject),
        element("p", { class: "faint" }, `${review.author}, ${review.turns_done} of ${review.turns_total} turns`),
      );
    },
  );

/** @type {Review | undefined} */
let open;

/** @type {View} */
export async function dialogues(viewer, name, page) {
  if (!name) {
    /** @type {Dialogues} */
    const { dialogues, cursor } = await get(`dialogues?limit=${PAGE}&cursor=${encodeURIComponent(page)}`);
    return [
      ...section(
        "Reviews",
        listed(dialogues),
        page ? "There is no older review." : "The server's repository has no review.",
      ),
      ...next("Older", cursor !== null && `#dialogues//${cursor}`),
    ];
  }
  if (open?.node.isConnected && open.path === `dialogues/${encodeURIComponent(name)}`) {
    await open.check();
  } else {
    open = new Review(viewer, name);
    await open.load();
  }
  const { node, number } = open;
  return [{ key: [name, number], facts: null, draw: () => node }];
}
