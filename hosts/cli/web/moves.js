// The moves that the person may make under the guard's protocols.
import { blocks } from "./blocks.js";
import { newKey, post } from "./client.js";
import { element, form } from "./elements.js";
import { readBlank } from "./numbers.js";

/** @param {{ system: string, move: Enabled }} offered */
function moving({ system, move: { role, message, enactment, known, blanks, schema } }) {
  const names = [...new Set([...blanks, ...Object.keys(schema?.properties ?? {})])];
  const fields = names.map((name) => ({ name, input: element("input", { "aria-label": name, placeholder: name }) }));
  let key = newKey();
  const send = async () => {
    const filled = fields.filter(({ input }) => input.value !== "");
    const typed = filled.map(({ name, input }) => [
      name,
      readBlank(name, input.value, schema?.properties?.[name]?.type),
    ]);
    // With no name, a state machine would take it for a message of its first enactment.
    const fresh = `${new Date().toISOString().slice(0, 10)}-${key.split("-")[0]}`;
    const data = { role, message, enactment: enactment ?? fresh, payload: { ...known, ...Object.fromEntries(typed) } };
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

/** Those within an enactment, and those that begin one. @param {GuardedSystem[]} systems @param {Viewer} viewer */
export function ownMoves(systems, viewer) {
  const all = systems.flatMap(({ name, roles, opening, enactments }) =>
    [...enactments.flatMap(({ enabled }) => enabled), ...opening]
      .filter(({ role }) => roles[role] === viewer.address)
      .map((move) => ({ system: name, move })),
  );
  /** @param {typeof all} offers */
  const drawn = (offers) => blocks(offers, (offered) => offered, moving);
  const due = all.filter(({ move }) => move.enactment !== undefined);
  return {
    due: drawn(due),
    opening: drawn(all.filter((offered) => !due.includes(offered))),
    /** In how many enactments it is the person's turn. */
    turns: new Set(due.map(({ system, move }) => JSON.stringify([system, move.enactment]))).size,
  };
}
