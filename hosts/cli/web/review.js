// One review: the exported page, with forms to rule on its findings and to decide it.
import { get, post, request } from "./client.js";
import { deciding } from "./deciding.js";
import { element, form, textBox } from "./elements.js";
import { keyring } from "./passkeys.js";

/** What is typed in each box, which outlasts a look at another view. @type {Map<string, string>} */
const drafts = new Map();

/** @param {HTMLTextAreaElement} box @param {string} key */
function remembering(box, key) {
  box.value = drafts.get(key) ?? "";
  box.oninput = () => drafts.set(key, box.value);
  return box;
}

let opened = 0;

/** One review as the person has seen it. Nothing but their own act or their own wish brings it up to date. */
export class Review {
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
    this.reasons = remembering(textBox("Your reasons, if any"), name);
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
    const link = /** @type {Element} */ (click.target).closest("a[href^='#']");
    // The forms' clicks pass through the shadow too, and their links lead to other views.
    if (link?.getRootNode() !== this.shadow) return;
    const id = link.getAttribute("href")?.slice(1) ?? "";
    click.preventDefault();
    const target = this.shadow.getElementById(id);
    if (target instanceof HTMLDetailsElement) target.open = true;
    target?.scrollIntoView();
    (target instanceof HTMLDetailsElement ? target.querySelector("summary") : target)?.focus({ preventScroll: true });
  }

  async load() {
    /** @type {[string, Status, Keyring, { obstacles: Obstacle[] }, unknown]} */
    const [html, status, ring, { obstacles }] = await Promise.all([
      request(`${this.path}/report`).then((response) => response.text()),
      get(`${this.path}/status`),
      keyring(),
      get(`${this.path}/forecast`),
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
    const decision = isReady || status.decision ? deciding(this, status, ring, obstacles) : stopped(status);
    place(review.querySelector("#decision"), "decide", decision);
    this.shadow.replaceChildren(...page.querySelectorAll("style"), review);
    this.host.replaceChildren(...forms);
  }

  /** Shows what the person has just stored. @param {string} id @param {HTMLTextAreaElement} box */
  async acted(id, box) {
    box.value = "";
    box.dispatchEvent(new Event("input"));
    try {
      await this.load();
    } catch {
      return "That is stored. The server did not answer afterwards, so this page does not show it yet.";
    }
    this.shadow.getElementById(id)?.focus();
    return "";
  }

  /** @param {string} verb @param {string} id */
  ruling(verb, id) {
    const label = verb === "dismiss" ? "Dismiss" : "Reopen";
    const reason = remembering(
      textBox(`Why ${verb} ${id}? Later reviewers are told.`, "1"),
      `${this.name} ${verb} ${id}`,
    );
    const rule = async () => {
      await post(`${this.path}/${verb}`, { commit: this.commit, ids: [id], message: reason.value });
      return this.acted(id, reason);
    };
    const summary = element("summary", {}, `${label}…`);
    const whole = element("details", { class: "ruling" }, summary, form([reason], [[`${label} ${id}`, rule]]));
    return Object.assign(whole, { open: reason.value !== "" });
  }

  async check() {
    /** @type {Status} */
    const { commit } = await get(`${this.path}/status`);
    this.changed.hidden = commit === this.commit;
    await this.showFollower();
  }

  async showFollower() {
    /** @type {{ dialogues: Dialogue[] }} */
    const { dialogues } = await get(`dialogues?name=${encodeURIComponent(this.name)}`);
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
