// The page's calls to the server. The token is kept for this tab alone, and never goes in a cookie or a URL.

const KEY = "onrecord-token";

export class Refused extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** No answer came, which leaves open whether the request was carried out. */
export class Unanswered extends Error {
  /** @param {boolean} mayHaveActed */
  constructor(mayHaveActed) {
    const doubt = " This may have been stored all the same, so look before you repeat it.";
    super(`The server did not answer.${mayHaveActed ? doubt : ""}`);
  }
}

/** @param {string} address @param {RequestInit} options */
const reach = (address, options) =>
  fetch(address, options).catch(() => {
    throw new Unanswered(options.method === "POST");
  });

/** @param {Response} response @param {boolean} mayHaveActed */
const read = (response, mayHaveActed) =>
  response.json().catch(() => {
    throw new Unanswered(mayHaveActed);
  });

export const hasToken = () => sessionStorage.getItem(KEY) !== null;

/** @param {string | null} token */
export function keepToken(token) {
  if (token === null) sessionStorage.removeItem(KEY);
  else sessionStorage.setItem(KEY, token);
}

/** @param {string} path @param {RequestInit} [options] */
export async function request(path, options) {
  const headers = { authorization: `Bearer ${sessionStorage.getItem(KEY)}`, "content-type": "application/json" };
  const response = await reach(`/api/${path}`, { headers, ...options });
  if (response.ok) return response;
  const said = await response.json().catch(() => ({}));
  const words = [said.error ?? `The server gave the status ${response.status}`, said.hint].filter(Boolean);
  throw new Refused(response.status, words.join(". "));
}

/** @template T @param {string} path @returns {Promise<T>} */
export const get = async (path) => read(await request(path), false);

/** @param {string} path @param {object} [body] */
export const post = async (path, body = {}) =>
  read(await request(path, { method: "POST", body: JSON.stringify(body) }), true);

/** All the entries of a paged list. @param {string} path */
export async function everyPage(path) {
  /** @type {Entry[]} */
  const entries = [];
  for (let cursor = /** @type {number | null} */ (0); cursor !== null; ) {
    /** @type {Entries} */
    const page = await get(`${path}?cursor=${cursor}`);
    entries.push(...page.entries);
    cursor = page.cursor;
  }
  return entries;
}

/** Trades the code of a link from `serve --open` for a token. @param {string} code */
export async function enter(code) {
  const response = await reach("/enter", { method: "POST", body: code });
  const said = await read(response, false);
  if (!response.ok) throw new Refused(response.status, said.error);
  keepToken(said.token);
}

/** A key for one message, so that sending it again after a lost reply stores it once. */
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/**
 * Calls `changed` whenever the server has news, for as long as the page lives.
 * @param {() => void} changed @param {(isLive: boolean) => void} linked
 */
export async function listen(changed, linked) {
  for (;;) {
    try {
      const reader = (await request("events")).body?.getReader();
      linked(true);
      while (reader && !(await reader.read()).done) changed();
    } catch {
      // What went wrong shows when the view next loads.
    }
    linked(false);
    changed();
    await new Promise((resolve) => setTimeout(resolve, 2000));
  }
}
