// Signs in, shows the view that the URL names, and keeps it current.

import { get, hasToken, keepToken, listen, Refused } from "./client.js";
import { element, form } from "./elements.js";
import { decides, dialogues, guard, threads, waiting, work } from "./views.js";

const VIEWS = { waiting, threads, work, guard, dialogues };
const FOR_DECIDERS = ["work", "dialogues"];
const PAUSE_MS = 250;

const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Map<string, HTMLElement>} */
let drawn = new Map();

/** Leaves in place each block that has not changed. @param {string} place @param {Block[]} blocks */
function show(place, blocks) {
  const [view, old] = [part("view"), drawn];
  drawn = new Map();
  for (const { facts, draw } of blocks) {
    const key = JSON.stringify([place, facts]);
    drawn.set(key, old.get(key) ?? draw());
  }
  for (const [key, node] of old) if (!drawn.has(key)) node.remove();
  [...drawn.values()].forEach((node, index) => {
    if (view.children[index] !== node) view.insertBefore(node, view.children[index] ?? null);
  });
}

/** @param {unknown} error */
function complain(error) {
  part("trouble").hidden = !error;
  part("trouble").textContent = error instanceof Refused ? error.message : "The server cannot be reached.";
}

function signOut() {
  keepToken(null);
  location.reload();
}

/** @param {Viewer} viewer */
async function load(viewer) {
  const place = location.hash;
  const [named, subject = ""] = place.slice(1).split("/");
  const views = Object.entries(VIEWS).filter(([name]) => decides(viewer) || !FOR_DECIDERS.includes(name));
  const [current, view] = views.find(([name]) => name === named) ?? ["waiting", waiting];
  if (part("tabs").children.length === 0) {
    part("tabs").append(
      ...views.map(([name]) =>
        element(
          "a",
          { href: `#${name}` },
          name.replace(/./, (first) => first.toUpperCase()),
        ),
      ),
    );
  }
  for (const tab of part("tabs").children) tab.ariaCurrent = tab.getAttribute("href") === `#${current}` ? "page" : null;
  try {
    show(place, await view(viewer, decodeURIComponent(subject)));
    complain(null);
  } catch (error) {
    if (error instanceof Refused && error.status === 401) signOut();
    if (error instanceof Refused && error.status === 404) show(place, []);
    complain(error);
  }
}

/** @param {Viewer} viewer */
function start(viewer) {
  let [isLoading, isStale] = [false, false];
  const refresh = async () => {
    isStale = true;
    if (isLoading) return;
    for (isLoading = true; isStale; await new Promise((resolve) => setTimeout(resolve, PAUSE_MS))) {
      isStale = false;
      await load(viewer);
    }
    isLoading = false;
  };
  part("viewer").textContent = viewer.address;
  Object.assign(part("leave"), { hidden: false, onclick: signOut });
  for (const event of ["hashchange", "acted"]) addEventListener(event, refresh);
  listen(refresh, (isLive) =>
    Object.assign(
      part("link"),
      isLive ? { textContent: "live", className: "good" } : { textContent: "reconnecting", className: "wary" },
    ),
  );
}

function askForToken() {
  const token = element("input", {
    type: "password",
    "aria-label": "Token",
    placeholder: "orc_…",
    autocomplete: "current-password",
  });
  const signIn = async () => {
    keepToken(token.value.trim().replace(/[^!-~]/g, ""));
    start(await get("me"));
  };
  const fields = form([token], [["Sign in", signIn]]);
  const hint = element(
    "p",
    { class: "faint" },
    "To make one, where the store is: ",
    element("code", {}, "onrecord token create human:owner"),
  );
  show("", [
    {
      facts: "token",
      draw: () =>
        element(
          "form",
          { class: "card", method: "dialog" },
          element("strong", {}, "Sign in with a token"),
          hint,
          fields,
        ),
    },
  ]);
  token.focus();
}

if (hasToken()) get("me").then(start, askForToken);
else askForToken();
