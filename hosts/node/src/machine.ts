/** A state machine with the keys of its JSON file. */
export type Machine = Readonly<Record<string, unknown>>;

/** A protocol in which each message is named after the state that it leads to. */
export interface Transitions {
  name?: string;
  /** Who takes part. Each of them may send any message that is allowed. */
  roles: readonly string[];
  states: readonly string[];
  /** Asked once for each pair of states. */
  validateTransition(from: string, to: string): unknown;
  /** The first message. By default, the first state. */
  first?: string;
  /** By default, the states that nothing leaves. */
  final?: readonly string[];
  /** How often one enactment may take each transition. A loop needs it, to be sure to end. */
  max?: number;
}

const START = "(start)";

/** Makes a state machine from states and a function that says which may follow which. */
export function machine(form: Transitions): Machine {
  const { name = "Protocol", roles, states, max } = form;
  if (!Array.isArray(states)) throw new TypeError("states must be a list of names");
  if (!Array.isArray(roles)) throw new TypeError('name who takes part, as in roles: ["Seller", "Buyer"]');
  const transitions = [];
  for (const from of states) {
    for (const to of states) {
      const isAllowed = form.validateTransition(from, to);
      // A promise or an object such as { valid: false } would count as true, and allow everything.
      if (typeof isAllowed !== "boolean" && isAllowed !== undefined && isAllowed !== null) {
        throw new TypeError("validateTransition must return true or false, and must not be async");
      }
      if (isAllowed) transitions.push({ from, to, max });
    }
  }
  const left = new Set(transitions.map(({ from }) => from));
  return {
    name,
    roles,
    states: [START, ...states],
    initial: START,
    final: form.final ?? states.filter((state) => !left.has(state)),
    transitions: [{ from: START, to: form.first ?? states[0] }, ...transitions],
  };
}

/** The fields of a request to the guard, with a protocol that was given as an object turned into its text. */
export function withText(fields: Record<string, unknown>): Record<string, unknown> {
  const key = ["file", "text", "protocol"].find((key) => typeof fields[key] === "object" && fields[key] !== null);
  if (key === undefined) return fields;
  const given = fields[key] as Machine & Transitions;
  const text = JSON.stringify("validateTransition" in given ? machine(given) : given);
  return { ...fields, [key]: undefined, text };
}
