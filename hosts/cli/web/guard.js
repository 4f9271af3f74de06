// The guard's systems, the moves that the person may make in them, and its log.
import { blocks, next, section } from "./blocks.js";
import { get } from "./client.js";
import { badge, decides, element, time } from "./elements.js";
import { ownMoves } from "./moves.js";

const PAGE = 50;

/** @param {GuardedSystem} system */
function standing({ name, protocol, complete, incomplete, enactments }) {
  return element(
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
        moves ? `Next: ${moves}` : "Nobody can send anything more.",
      );
    }),
  );
}

/** @param {GuardEntry} entry */
function logged({ at, system, enactment, kind, role, message, payload, text }) {
  return element(
    "article",
    { class: "card" },
    element(
      "div",
      { class: "row" },
      badge(kind, { accepted: "good", blocked: "bad", failure: "bad" }[kind]),
      element("strong", {}, [role, message].filter(Boolean).join(" ")),
      payload && element("code", {}, JSON.stringify(payload)),
      element("span", { class: "faint" }, enactment ? `${system}, enactment ${enactment}` : system),
      time(at),
    ),
    text && element("p", { class: "body faint" }, text),
  );
}

/** @type {View} */
export async function guard(viewer, before) {
  /** @type {[{ systems: GuardedSystem[] }, { systems: GuardedSystem[] }, { entries: GuardEntry[] }]} */
  const [{ systems }, turns, { entries }] = await Promise.all([
    get("guard/systems"),
    get("guard/turns"),
    decides(viewer) ? get(`guard/log?limit=${PAGE}&before=${encodeURIComponent(before)}`) : { entries: [] },
  ]);
  const { due, opening } = ownMoves(turns.systems, viewer);
  const own = [...due, ...opening];
  const log = [
    ...blocks(entries.toReversed(), ({ number }) => number, logged),
    ...next("Older", entries.length === PAGE && `#guard/${entries[0]?.number}`),
  ];
  if (before) return section("Earlier messages", log, "There is nothing earlier.");
  return [
    ...(own.length > 0 ? section("Your moves", own, "") : []),
    ...section(
      "Enactments",
      blocks(systems, ({ name }) => ["system", name], standing),
      "No protocol is in use.",
    ),
    ...(decides(viewer) ? section("Latest messages", log, "The guard has seen nothing yet.") : []),
  ];
}
