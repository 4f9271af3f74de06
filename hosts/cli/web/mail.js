// Messages: their cards, the threads, and writing one.
import { blocks, fixed, next, section } from "./blocks.js";
import { everyPage, get, newKey, post } from "./client.js";
import { badge, decides, element, form, textBox, time } from "./elements.js";

/** What a sender should know of mail that was stored, and may get nowhere. @param {Sent} sent */
function doubts({ message, deliveries, unknown, gates }) {
  const held = deliveries.filter(({ state, recipient }) => state === "held" && !unknown.includes(recipient));
  const items = held.map(({ recipient }) => recipient).filter((recipient) => recipient.startsWith("task:"));
  const waking = gates.length > 0 ? "Waking it needs your approval, under Waiting." : "See Work for whether it wakes.";
  return [
    unknown.length > 0 && `Nobody is known at ${unknown.join(", ")}, so nobody may ever read this. Is it mistyped?`,
    unknown.length > 0 && deliveries.length > unknown.length && "The others have it, and will not get it again.",
    items.length > 0 && `It is held until ${items.join(", ")} takes a turn.`,
    items.length > 0 && message.kind === "question" && waking,
    deliveries.length === 0 && "It reached nobody.",
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * A form that sends what is typed, once for each text.
 * @param {HTMLInputElement[]} fields @param {HTMLTextAreaElement} text @param {Record<string, () => Input>} inputs
 */
function sender(fields, text, inputs) {
  let key = newKey();
  for (const field of [...fields, text]) {
    field.addEventListener("input", () => {
      key = newKey();
    });
  }
  /** @param {() => Input} make */
  const send = (make) => async () => {
    const input = make();
    // A work item answers only in a turn.
    const wakes = input.kind === "question" && input.to.some((address) => address.startsWith("task:"));
    const sent = await post("messages", {
      ...input,
      ...(wakes && { wake: "request" }),
      body: text.value,
      idempotencyKey: key,
    });
    // The text stays for the right address, and only the addresses that need mending stay with it.
    const [to] = fields;
    if (sent.unknown.length > 0 && to) to.value = sent.unknown.join(", ");
    else text.value = "";
    key = newKey();
    return doubts(sent);
  };
  return form(
    [...fields, text],
    Object.entries(inputs).map(([label, make]) => [label, send(make)]),
  );
}

/** @param {Entry} entry @param {boolean} mayClose */
function answering({ message, gate }, mayClose) {
  const note = textBox(message.choices ? "Your reasons, if any" : "Your answer", message.choices ? "1" : "2");
  /** @param {string} verb @param {() => object} body */
  const settle = (verb, body) => async () => {
    await post(`messages/${message.id}/${verb}`, body());
    note.value = "";
  };
  /** @param {string} [choice] */
  const answer = (choice) => settle("reply", () => ({ choice, body: note.value }));
  /** @type {Action[]} */
  const actions = message.choices ? message.choices.map((choice) => [choice, answer(choice)]) : [["Answer", answer()]];
  const close = settle("close", () => ({ reason: note.value.trim() || "no reason was given" }));
  if (mayClose && !gate) actions.push(["Close without an answer", close, "quiet"]);
  return form([note], actions);
}

/** @param {Entry} entry */
function headline({ message, gate, external, open }) {
  return element(
    "div",
    { class: "row" },
    element("strong", {}, message.from),
    external && badge("external", "bad"),
    element("span", { class: "faint" }, `to ${message.to.join(", ")}`),
    message.kind !== "message" && badge(gate ? `${message.data?.type} gate` : message.kind, open ? "wary" : ""),
    message.urgent && badge("urgent", "bad"),
    time(message.createdAt),
  );
}

/** A client's handoff is decided at its gate. @param {Entry} entry @param {Viewer} viewer */
export const mayAnswer = ({ message, gate, open, external }, viewer) =>
  open && (decides(viewer) || !gate) && !(external && message.kind === "handoff") && message.from !== viewer.address;

/** @param {Entry} entry @param {Viewer} viewer @param {boolean} linksThread */
function card(entry, viewer, linksThread) {
  const { message, gate, open } = entry;
  const data = JSON.stringify(message.data, null, 2);
  return element(
    "article",
    { class: gate && open ? "card gate" : "card", id: message.id },
    headline(entry),
    message.choice && element("p", {}, "Chose ", element("strong", {}, message.choice)),
    message.body && element("p", { class: "body" }, message.body),
    message.refs.length > 0 &&
      element("p", { class: "faint" }, message.refs.map((ref) => `${ref.type}:${ref.id}`).join(", ")),
    data && element("details", {}, element("summary", {}, "Data"), element("pre", {}, data)),
    linksThread && element("a", { class: "faint", href: `#threads/${message.thread}` }, "Open the thread"),
    mayAnswer(entry, viewer) && answering(entry, decides(viewer)),
  );
}

/** @param {Entry[]} entries @param {Viewer} viewer */
export const cards = (entries, viewer, linksThread = true) =>
  blocks(
    entries.map((entry) => ({ ...entry, delivery: null })),
    (entry) => entry.message.id,
    (entry) => card(entry, viewer, linksThread),
  ).map((block, place) => ({ ...block, isSettled: !entries[place]?.open }));

function composer() {
  const to = element("input", { "aria-label": "To", placeholder: "To: agent:NAME, task:ID, channel:NAME" });
  const addresses = () => to.value.split(/[\s,]+/).filter(Boolean);
  const inputs = { Send: () => ({ to: addresses() }), Ask: () => ({ to: addresses(), kind: "question" }) };
  return element("div", { class: "card" }, sender([to], textBox("A new message"), inputs));
}

/** Where it sends to is fixed when it is drawn, and a box with a draft is never drawn again. @param {Input} reply */
function replyBox(reply) {
  const answers = reply.kind === "answer";
  const inputs = { Reply: () => reply, "Ask back": () => ({ ...reply, kind: "question", blocking: true }) };
  const label = `To ${reply.to.join(", ")}${answers ? ", as the answer to their question" : ""}`;
  return element("div", { class: "card" }, sender([], textBox(label), inputs));
}

/** @param {Viewer} viewer @param {string} id */
async function thread(viewer, id) {
  const entries = await everyPage(`threads/${encodeURIComponent(id)}`);
  for (const { delivery, open } of entries) {
    if (delivery && !open && !["read", "answered"].includes(delivery.state))
      await post(`deliveries/${delivery.id}/read`);
  }
  // Not a gate or its answer, since a reply to one may not go to an outsider.
  const plain = entries.filter((entry) => !entry.gate);
  const question = plain.findLast((entry) => entry.delivery && mayAnswer(entry, viewer) && !entry.message.choices);
  const isOthers = (/** @type {Entry} */ { message: { from } }) =>
    from !== viewer.address && !/^agent:(onrecord|dispatch)$/.test(from);
  const last = (question ?? plain.findLast(isOthers))?.message;
  const [target, to] = last ? [last, [last.from]] : [plain[0]?.message, plain[0]?.message.to ?? []];
  const reply = { to, replyTo: target?.id, kind: question ? "answer" : "message" };
  return [...cards(entries, viewer, false), ...blocks(target ? [reply] : [], () => "reply", replyBox)];
}

/** @type {View} */
export async function threads(viewer, subject) {
  if (subject.startsWith("m-")) return thread(viewer, subject);
  /** @type {Threads} */
  const page = await get(`threads?cursor=${encodeURIComponent(subject)}`);
  const rows = blocks(
    page.threads,
    ({ first }) => first.message.id,
    ({ first, last, messages }) =>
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
    fixed("composer", composer),
    ...section("Threads", rows, "There is no mail yet."),
    ...next("Older", page.cursor !== null && `#threads/${page.cursor}`),
  ];
}
