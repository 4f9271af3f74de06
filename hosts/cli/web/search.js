// The search, in reviews and in mail.
import { next, section } from "./blocks.js";
import { get } from "./client.js";
import { decides } from "./elements.js";
import { cards } from "./mail.js";
import { listed, PAGE } from "./reviews.js";

/** The server looks through 2,000 messages a request. */
const MOST_REQUESTS = 25;

/** @param {string} query @param {string} start */
async function searchMail(query, start) {
  /** @type {Entries} */
  const found = { entries: [], cursor: start ? Number(start) : null };
  for (let asked = 0; asked < MOST_REQUESTS && found.entries.length < PAGE; asked++) {
    /** @type {Entries} */
    const page = await get(`search?${query}&cursor=${found.cursor ?? ""}`);
    found.entries.push(...page.entries);
    found.cursor = page.cursor;
    if (found.cursor === null) break;
  }
  return found;
}

/** A later page is of one kind alone, as in `mail-120` or `reviews-50`. @type {View} */
export async function search(viewer, words, page) {
  const [kind, start = ""] = page.split("-");
  const here = `#search/${encodeURIComponent(words)}`;
  const query = `q=${encodeURIComponent(words)}`;
  /** @type {Block[]} */
  const shown = [];
  if (decides(viewer) && kind !== "mail") {
    /** @type {Dialogues} */
    const { dialogues, cursor } = await get(`dialogues?${query}&limit=${PAGE}&cursor=${start}`);
    shown.push(...section("Reviews", listed(dialogues), "No review holds all of those words."));
    shown.push(...next("More reviews", cursor !== null && `${here}/reviews-${cursor}`));
  }
  if (kind !== "reviews") {
    const { entries, cursor } = await searchMail(query, start);
    const none = `No ${start ? "older " : ""}${cursor === null ? "" : "recent "}message holds all of those words.`;
    shown.push(...section("Mail", cards(entries, viewer), none));
    shown.push(...next("Search older mail", cursor !== null && `${here}/mail-${cursor}`));
  }
  return shown;
}
