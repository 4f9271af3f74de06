// Enrolling a passkey, and having one sign. The server makes the challenge, and checks the answer.
import { get, post } from "./client.js";

/** @param {ArrayBuffer} bytes */
const encoded = (bytes) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes)))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

/** @param {string} text */
const decoded = (text) =>
  Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (character) => character.charCodeAt(0));

/** Why this page can use none; empty if it can. */
export function obstacle() {
  const isAddress = /^[\d.]+$|^\[/.test(location.hostname);
  if (isAddress)
    return `A passkey needs a host name. Open this page at localhost:${location.port}, or by its public name.`;
  return window.PublicKeyCredential ? "" : "This browser offers no passkeys here. They need HTTPS, or localhost.";
}

/** With only the passkeys that work at this host. @returns {Promise<Keyring>} */
export async function keyring() {
  /** @type {Keyring} */
  const all = await get("passkeys");
  return { ...all, passkeys: all.passkeys.filter(({ host }) => host === location.hostname) };
}

/** @param {unknown} error @returns {never} */
function explain(error) {
  const isKnown = error instanceof DOMException && error.name === "InvalidStateError";
  const stopped = "The passkey was not used, so nothing was stored. The request was cancelled, or it timed out.";
  throw new Error(isKnown ? "This device has one of your passkeys already." : stopped);
}

/** @param {Passkey[]} passkeys @returns {PublicKeyCredentialDescriptor[]} */
const descriptors = (passkeys) => passkeys.map(({ id }) => ({ type: "public-key", id: decoded(id) }));

/** @param {Viewer} viewer */
export async function enrol(viewer) {
  const random = () => crypto.getRandomValues(new Uint8Array(32));
  const made = await navigator.credentials
    .create({
      publicKey: {
        rp: { id: location.hostname, name: "onrecord" },
        // A new id each time, since a second passkey with the same one would replace the first.
        user: { id: random(), name: viewer.address, displayName: viewer.address },
        challenge: random(),
        // ES256, the only kind that OpenSSH takes from WebAuthn.
        pubKeyCredParams: [{ type: "public-key", alg: -7 }],
        authenticatorSelection: { userVerification: "required", residentKey: "preferred" },
        excludeCredentials: descriptors((await keyring()).passkeys),
      },
    })
    .catch(explain);
  const { id, response } = /** @type {PublicKeyCredential & { response: AuthenticatorAttestationResponse }} */ (made);
  const spki = response.getPublicKey() ?? new ArrayBuffer(0);
  const key = await crypto.subtle.importKey("spki", spki, { name: "ECDSA", namedCurve: "P-256" }, true, ["verify"]);
  await post("passkeys", { id, point: encoded(await crypto.subtle.exportKey("raw", key)), host: location.hostname });
}

/** @param {{ challenge: string, decided_at: string }} asked @param {Passkey[]} passkeys */
export async function sign({ challenge, decided_at }, passkeys) {
  const answer = await navigator.credentials
    .get({
      publicKey: {
        challenge: decoded(challenge),
        allowCredentials: descriptors(passkeys),
        userVerification: "required",
      },
    })
    .catch(explain);
  const { id, response } = /** @type {PublicKeyCredential & { response: AuthenticatorAssertionResponse }} */ (answer);
  return {
    id,
    decided_at,
    authenticator_data: encoded(response.authenticatorData),
    client_data: encoded(response.clientDataJSON),
    signature: encoded(response.signature),
  };
}
