// The person's passkeys, and what the project needs before a signature by one counts.
import { blocks, fixed, section } from "./blocks.js";
import { badge, element, form } from "./elements.js";
import { enrol, keyring, obstacle } from "./passkeys.js";

const USUAL_FILE = "allowed_signers";

/** @param {string} text @param {string} label */
function copyable(text, label) {
  const shown = element("pre", {}, text);
  const copy = async () => {
    getSelection()?.selectAllChildren(shown);
    const isCopied = await navigator.clipboard?.writeText(`${text}\n`).then(
      () => true,
      () => false,
    );
    return isCopied ? "Copied." : "It is selected, so copy it with the keyboard.";
  };
  return element("div", { class: "deciding" }, shown, form([], [[label, copy, "quiet"]]));
}

/** @param {string} text */
const code = (text) => element("code", {}, text);

/** @param {string} line @param {Keyring} ring */
function steps(line, { branch, signers_file }) {
  const home = branch?.replace(/^origin\//, "") ?? "the default branch";
  const file = signers_file ?? USUAL_FILE;
  return element(
    "ol",
    { class: "steps" },
    element("li", {}, "On ", code(home), ", add this line to ", code(file), ":", copyable(line, "Copy the line")),
    !signers_file &&
      element(
        "li",
        {},
        "Name that file in ",
        code("onrecord.toml"),
        ":",
        copyable(`[verify]\nallowed_signers = "${file}"`, "Copy the setting"),
      ),
    element("li", {}, "Commit that to ", code(home), branch?.startsWith("origin/") ? ", and push it." : "."),
    element("li", {}, "Approve a review with this passkey. For other clones to see that: ", code("onrecord sync")),
  );
}

/** @param {Passkey} passkey @param {Keyring} ring */
function card({ line, host, is_allowed }, ring) {
  const standing = is_allowed ? badge(`allowed on ${ring.branch}`, "good") : badge("not allowed yet", "wary");
  const sameName =
    "If you have another key in that file, start the line with the same name, or you count as two people.";
  return element(
    "article",
    { class: is_allowed ? "card" : "card gate" },
    element("div", { class: "row" }, element("strong", {}, `A passkey for ${host}`), standing),
    is_allowed ? copyable(line, "Copy the line") : steps(line, ring),
    !is_allowed && element("p", { class: "faint" }, sameName),
  );
}

/** @type {View} */
export async function keys(viewer) {
  const ring = await keyring();
  const cards = blocks(
    ring.passkeys.map((passkey) => ({ passkey, ring })),
    ({ passkey }) => passkey.id,
    ({ passkey }) => card(passkey, ring),
  );
  const label = cards.length > 0 ? "Enrol another passkey" : "Enrol a passkey";
  return [
    ...section(
      "Your keys",
      cards,
      "You have no passkey here. A merge that depends on a review needs a signed approval.",
    ),
    fixed(label, () =>
      obstacle() ? element("p", { class: "wary" }, obstacle()) : form([], [[label, () => enrol(viewer)]]),
    ),
  ];
}
