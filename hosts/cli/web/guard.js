// The guard's systems, the moves that the person may make in them, and its log.
import { blocks, section } from "./blocks.js";
import { get, newKey, post } from "./client.js";
import { badge, decides, element, form, time } from "./elements.js";

const PAGE = 50;

/** A blank is text if its schema says so. Otherwise it is JSON if it reads as that. @param {string} typed @param {unknown} type */
function readBlank(typed, type) {
  try {
    return type === "string" ? typed : JSON.parse(typed);
  } catch {
    return typed;
  }
}

/** @param {{ system: string, move: Enabled }} offered */
function moving({ system, move: { role, message, enactment, known, blanks, schema } }) {
  const names = [...new Set([...blanks, ...Object.keys(schema?.properties ?? {})])];
  const fields = names.map((name) => ({ name, input: element("input", { "aria-label": name, placeholder: name }) }));
  let key = newKey();
  const send = async () => {
    const filled = fields.filter(({ input }) => input.value !== "");
    const typed = filled.map(({ name, input }) => [name, readBlank(input.value, schema?.properties?.[name]?.type)]);
    const data = { role, message, enactment, payload: { ...known, ...Object.fromEntries(typed) } };
    await post("messages", { to: [`channel:${system}`], body: message, data, idempotencyKey: key });
    for (const { input } of fields) input.value = "";
    key = newKey();
  };
  const given = Object.keys(known).length > 0 && element("code", {}, JSON.stringify(known));
  return element(
    "article",
    { class: "card gate" },
    element(
      "div",
      { class: "row" },
      element("strong", {}, `As ${role} in ${system}`),
      enactment ? `enactment ${enactment}` : "to begin",
      given,
    ),
    form(
      fields.map(({ input }) => input),
      [[`Send ${message}`, send]],
    ),
  );
}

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
        `Next: ${moves}`,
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
  /** @type {[{ systems: GuardedSystem[] }, { entries: GuardEntry[] }]} */
  const [{ systems }, { entries }] = await Promise.all([
    get("guard/systems"),
    decides(viewer) ? get(`guard/log?limit=${PAGE}&before=${encodeURIComponent(before)}`) : { entries: [] },
  ]);
  const own = systems.flatMap(({ name, roles, opening, enactments }) =>
    [...enactments.flatMap(({ enabled }) => enabled), ...opening]
      .filter(({ role }) => roles[role] === viewer.address)
      .map((move) => ({ system: name, move })),
  );
  const older = entries.length === PAGE ? entries.slice(0, 1) : [];
  const log = [
    ...blocks(entries.toReversed(), ({ number }) => number, logged),
    ...blocks(
      older,
      () => "older",
      ({ number }) => element("a", { href: `#guard/${number}` }, "Older"),
    ),
  ];
  if (before) return section("Earlier messages", log, "There is nothing earlier.");
  return [
    ...(own.length > 0
      ? section(
          "Your moves",
          blocks(own, (offered) => offered, moving),
          "",
        )
      : []),
    ...section(
      "Enactments",
      blocks(systems, ({ name }) => ["system", name], standing),
      "No protocol is in use.",
    ),
    ...(decides(viewer) ? section("Latest messages", log, "The guard has seen nothing yet.") : []),
  ];
}
