// Signs in, shows the view that the URL names, and keeps it current.

import { fixed, show } from "./blocks.js";
import { enter, get, hasToken, keepToken, listen, Refused } from "./client.js";
import { decides, element, form } from "./elements.js";
import { guard } from "./guard.js";
import { keys } from "./keys.js";
import { threads } from "./mail.js";
import { dialogues } from "./reviews.js";
import { keepPlace } from "./scrolling.js";
import { search } from "./search.js";
import { allPending, waiting } from "./waiting.js";
import { work } from "./work.js";

const VIEWS = { waiting, dialogues, threads, work, guard, keys, search };
/** @type {Record<string, string>} */
const TABS = {
  waiting: "Waiting",
  dialogues: "Reviews",
  threads: "Threads",
  work: "Work",
  guard: "Guard",
  keys: "Keys",
};
const FOR_DECIDERS = ["work", "dialogues", "keys"];
const ENTRANCE = "#enter/";
const PAUSE_MS = 250;
/** Reviews are in Git, which sends no event. */
const LOOK_AGAIN_MS = 5000;

const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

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
  if (place.startsWith(ENTRANCE)) return;
  const [named, subject = "", page = ""] = place.slice(1).split("/");
  const views = Object.entries(VIEWS).filter(([name]) => decides(viewer) || !FOR_DECIDERS.includes(name));
  const [current, view] = views.find(([name]) => name === named) ?? ["waiting", waiting];
  if (part("tabs").children.length === 0) {
    const tabs = views.filter(([name]) => name in TABS);
    part("tabs").append(...tabs.map(([name]) => element("a", { href: `#${name}` }, TABS[name])));
  }
  for (const tab of part("tabs").children) tab.ariaCurrent = tab.getAttribute("href") === `#${current}` ? "page" : null;
  try {
    const [blocks] = await Promise.all([
      view(viewer, decodeURIComponent(subject), page),
      view === waiting || allPending(viewer),
    ]);
    // The person may have gone elsewhere meanwhile.
    if (place === location.hash) keepPlace(() => show(part("view"), place, blocks));
    const isBarred = FOR_DECIDERS.includes(named ?? "") && !decides(viewer);
    complain(isBarred ? new Refused(403, "That view is only for a token that decides.") : null);
  } catch (error) {
    if (error instanceof Refused && error.status === 401) signOut();
    if (error instanceof Refused && error.status < 500 && error.status !== 429) show(part("view"), place, []);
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
  for (const event of ["hashchange", "acted", "focus"]) addEventListener(event, refresh);
  setInterval(refresh, LOOK_AGAIN_MS);
  const words = /** @type {HTMLInputElement} */ (part("search"));
  words.hidden = false;
  words.onkeydown = ({ key }) => {
    if (key === "Enter" && words.value.trim()) location.hash = `search/${encodeURIComponent(words.value.trim())}`;
  };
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
    ". Or start the server with --open.",
  );
  const title = element("h1", {}, "Sign in with a token");
  show(part("view"), "sign-in", [
    fixed("token", () => element("form", { class: "card", method: "dialog" }, title, hint, fields)),
  ]);
  token.focus();
}

async function arrive() {
  // A browser does not load a page again for a link that differs only after its "#".
  addEventListener("hashchange", () => location.hash.startsWith(ENTRANCE) && location.reload());
  if (location.hash.startsWith(ENTRANCE)) {
    const code = location.hash.slice(ENTRANCE.length);
    history.replaceState(null, "", "/");
    await enter(code).catch(complain);
  }
  if (hasToken()) get("me").then(start, askForToken);
  else askForToken();
}

arrive();
