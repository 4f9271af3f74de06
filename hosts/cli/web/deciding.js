// The form that decides a review, or adds a signed decision to one that has a decision.
import { post } from "./client.js";
import { element, form } from "./elements.js";
import { enrol, keyring, obstacle, sign } from "./passkeys.js";

/** @param {string} value */
const approves = (value) => value.toUpperCase() === "APPROVE";

/** What a signature made here would be worth. @param {Keyring} ring @param {boolean} isDecided */
function worth({ passkeys }, isDecided) {
  const toKeys = element("a", { href: "#keys" }, "What to do");
  if (passkeys.some(({ is_allowed }) => is_allowed)) return false;
  if (passkeys.length > 0)
    return element(
      "p",
      { class: "wary" },
      "The project does not allow your passkey yet, so verify will refuse it. ",
      toKeys,
    );
  const words = isDecided
    ? "To sign it here, you need a passkey."
    : "With no passkey, a decision made here is not signed.";
  return element("p", { class: "faint" }, `${words} ${obstacle()}`);
}

/** @param {Obstacle[]} obstacles */
const warnings = (obstacles) =>
  obstacles.length > 0 &&
  element(
    "details",
    { class: "wary" },
    element("summary", { class: "wary" }, `Even a signed approval would not pass verify (${obstacles.length})`),
    element("ul", {}, ...obstacles.map(({ message }) => element("li", {}, message))),
  );

/** @param {ShownReview} review @param {Status} status @param {Keyring} ring @param {Obstacle[]} obstacles @returns {HTMLElement} */
export function deciding(review, status, ring, obstacles) {
  const { passkeys } = ring;
  const isDecided = status.decision !== null;
  const signs = element("input", { type: "checkbox", checked: "" });
  const accepts = element("input", { type: "checkbox" });
  const unseen = obstacles.flatMap(({ kind, files }) => (kind === "unseen" ? files : []));
  let isWarned = false;

  /** @param {string} value */
  const decide = (value) => async () => {
    const isSigned = passkeys.length > 0 && (signs.checked || isDecided);
    if (approves(value) && !isSigned && !isWarned) {
      isWarned = true;
      return `An approval that is not signed does not pass verify. Nothing is stored yet. Press ${value} again to store it unsigned.`;
    }
    const accepted = isSigned && approves(value) && accepts.checked ? unseen : [];
    const choice = { commit: review.commit, value, message: review.reasons.value, unseen: accepted };
    const passkey = isSigned ? await sign(await post(`${review.path}/challenge`, choice), passkeys) : null;
    await post(`${review.path}/decide`, { ...choice, passkey });
    return review.acted("decision", review.reasons);
  };
  // Only this form is drawn again, since the record may have moved on meanwhile.
  const enrolNow = async () => {
    await enrol(review.viewer);
    whole.replaceWith(Object.assign(deciding(review, status, await keyring(), obstacles), { slot: whole.slot }));
  };

  const hasKey = passkeys.length > 0;
  const fields = [
    review.reasons,
    hasKey && !isDecided && element("label", {}, signs, " Sign with my passkey"),
    hasKey && unseen.length > 0 && element("label", {}, accepts, ` I accept ${unseen.join(", ")}, which no seat saw`),
    warnings(obstacles),
  ];
  const choices = form(
    fields,
    status.owner_decisions.map((value) => [value, decide(value)]),
  );
  const further = element(
    "details",
    { class: "ruling" },
    element("summary", {}, "Add your signed decision…"),
    isDecided && choices,
  );
  /** @type {HTMLElement} */
  const whole = element(
    "div",
    { class: "deciding" },
    isDecided ? hasKey && further : choices,
    worth(ring, isDecided),
    !hasKey && !obstacle() && form([], [["Enrol a passkey", enrolNow, "quiet"]]),
  );
  return whole;
}
