// The list of reviews, and one review: the exported page, with forms to rule on its findings and to decide it.
import { blocks, section } from "./blocks.js";
import { get, post, request } from "./client.js";
import { badge, element, form, textBox, time } from "./elements.js";
import { enrol, obstacle, ownPasskeys, sign } from "./passkeys.js";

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

/** @param {Passkey[]} passkeys */
const signerLines = (passkeys) =>
  element(
    "details",
    {},
    element("summary", {}, "Your line for the allowed signers"),
    element(
      "p",
      { class: "faint" },
      "A merge trusts your passkey once this line is in the project's allowed-signers file. ",
      "If you have another key there, start the line with the same name, or you will count as two people.",
    ),
    element("pre", {}, passkeys.map(({ line }) => line).join("\n")),
  );

/** What was typed for each decision, which outlasts a look at another view. @type {Map<string, string>} */
const reasonsByName = new Map();
let opened = 0;

/** One review as the person has seen it. Nothing but their own act or their own wish brings it up to date. */
class Review {
  /** @param {Viewer} viewer @param {string} name */
  constructor(viewer, name) {
    this.viewer = viewer;
    this.name = name;
    this.path = `dialogues/${encodeURIComponent(name)}`;
    this.commit = "";
    // The page's styles and ids stay in the shadow. The forms stay outside it, and so outlive each new copy of it.
    this.host = element("div", {});
    this.shadow = this.host.attachShadow({ mode: "open" });
    this.shadow.addEventListener("click", (click) => this.follow(click));
    this.reasons = textBox("Your reasons, if any");
    this.reasons.value = reasonsByName.get(name) ?? "";
    this.reasons.oninput = () => reasonsByName.set(name, this.reasons.value);
    this.number = ++opened;
    this.changed = element(
      "div",
      { class: "card gate changed", hidden: "" },
      element("p", { role: "alert" }, "This record has changed since you opened it."),
      form([], [["Show it as it stands", () => this.load()]]),
    );
    this.followed = element("p", { class: "card gate changed", hidden: "" });
    this.node = element("div", { class: "wide" }, this.changed, this.followed, this.host);
  }

  /** The address bar holds the view, so a link within the review only scrolls. @param {Event} click */
  follow(click) {
    const id = /** @type {Element} */ (click.target).closest("a[href^='#']")?.getAttribute("href")?.slice(1);
    if (id === undefined) return;
    click.preventDefault();
    const target = this.shadow.getElementById(id);
    if (target instanceof HTMLDetailsElement) target.open = true;
    target?.scrollIntoView();
    (target instanceof HTMLDetailsElement ? target.querySelector("summary") : target)?.focus({ preventScroll: true });
  }

  async load() {
    /** @type {[string, Status, Passkey[], unknown]} */
    const [html, status, passkeys] = await Promise.all([
      request(`${this.path}/report`).then((response) => response.text()),
      get(`${this.path}/status`),
      ownPasskeys(),
      this.showFollower(),
    ]);
    const page = new DOMParser().parseFromString(html, "text/html");
    const review = /** @type {HTMLElement} */ (page.querySelector(".review"));
    this.commit = review.dataset.commit ?? "";
    this.changed.hidden = status.commit === this.commit;
    const isReady = status.status === "READY_FOR_OWNER";
    const old = new Map([...this.host.children].map((child) => [child.slot, child]));
    /** @type {Element[]} */
    const forms = [];
    /** @param {Element | null} parent @param {string} slot @param {HTMLElement | Element} content */
    const place = (parent, slot, content) => {
      parent?.append(element("slot", { name: slot }));
      forms.push(Object.assign(content, { slot }));
    };
    for (const finding of isReady ? review.querySelectorAll(".finding") : []) {
      const verb = finding.getAttribute("data-status") === "open" ? "dismiss" : "reopen";
      const slot = `${verb} ${finding.id}`;
      place(finding, slot, old.get(slot) ?? this.ruling(verb, finding.id));
    }
    if (!status.decision)
      place(review.querySelector("#decision"), "decide", isReady ? this.deciding(status, passkeys) : stopped(status));
    this.shadow.replaceChildren(...page.querySelectorAll("style"), review);
    this.host.replaceChildren(...forms);
  }

  /** @param {string} verb @param {string} id */
  ruling(verb, id) {
    const label = verb === "dismiss" ? "Dismiss" : "Reopen";
    const reason = textBox(`Why ${verb} ${id}? Later reviewers are told.`, "1");
    const rule = async () => {
      await post(`${this.path}/${verb}`, { commit: this.commit, ids: [id], message: reason.value });
      await this.load();
      this.shadow.getElementById(id)?.focus();
    };
    return element(
      "details",
      { class: "ruling" },
      element("summary", {}, `${label}…`),
      form([reason], [[`${label} ${id}`, rule]]),
    );
  }

  /** @param {Pick<Status, "owner_decisions">} status @param {Passkey[]} passkeys @returns {HTMLElement} */
  deciding({ owner_decisions }, passkeys) {
    const signs = element("input", { type: "checkbox", checked: "" });
    /** @param {string} value */
    const decide = (value) => async () => {
      const choice = { commit: this.commit, value, message: this.reasons.value };
      const isSigned = passkeys.length > 0 && signs.checked;
      const passkey = isSigned ? await sign(await post(`${this.path}/challenge`, choice), passkeys) : null;
      await post(`${this.path}/decide`, { ...choice, passkey });
      this.reasons.value = "";
      await this.load();
      this.shadow.getElementById("decision")?.focus();
    };
    // Only this form is drawn again, since the record may have moved on meanwhile.
    const enrolNow = async () => {
      await enrol(this.viewer);
      whole.replaceWith(Object.assign(this.deciding({ owner_decisions }, await ownPasskeys()), { slot: "decide" }));
    };
    const unsigned = `With no passkey, a decision made here is not signed. ${obstacle()}`;
    const signing =
      passkeys.length > 0
        ? element("label", {}, signs, " Sign with my passkey")
        : element("p", { class: "faint" }, unsigned);
    /** @type {HTMLElement} */
    const whole = element(
      "div",
      { class: "deciding" },
      form(
        [this.reasons, signing],
        owner_decisions.map((value) => [value, decide(value)]),
      ),
      passkeys.length > 0 && signerLines(passkeys),
      !obstacle() && form([], [[passkeys.length > 0 ? "Enrol another passkey" : "Enrol a passkey", enrolNow, "quiet"]]),
    );
    return whole;
  }

  async check() {
    /** @type {Status} */
    const { commit } = await get(`${this.path}/status`);
    this.changed.hidden = commit === this.commit;
    await this.showFollower();
  }

  async showFollower() {
    /** @type {{ dialogues: Dialogue[] }} */
    const { dialogues } = await get(`dialogues?q=${encodeURIComponent(this.name)}`);
    const later = dialogues.find(({ dialogue }) => dialogue === this.name)?.followed_by;
    if (!later || !this.followed.hidden) return;
    const link = element("a", { href: `#dialogues/${encodeURIComponent(later)}` }, later);
    this.followed.append(
      element("span", {}, "This is not the last review of this work. It is followed by ", link, "."),
    );
    this.followed.hidden = false;
  }
}

/** @param {Status} status */
function stopped({ stopped_by, divergence, blocked_reason, next_command }) {
  const cause = divergence?.message ?? stopped_by?.message ?? blocked_reason;
  return element(
    "div",
    { class: "deciding" },
    cause && element("p", { class: "wary" }, `It has stopped: ${cause}`),
    next_command &&
      element(
        "p",
        { class: "faint" },
        "It can be decided once its turns are done: ",
        element("code", {}, next_command),
      ),
  );
}

/** @type {Review | undefined} */
let open;

/** @type {View} */
export async function dialogues(viewer, name) {
  if (!name) {
    /** @type {{ dialogues: Dialogue[] }} */
    const all = await get("dialogues");
    const latest = all.dialogues.toSorted((one, other) => (other.updated_at ?? "").localeCompare(one.updated_at ?? ""));
    const title = latest.length > 200 ? "The latest 200 reviews; the search finds the others" : "Reviews";
    return section(title, listed(latest.slice(0, 200)), "The server's repository has no review.");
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
