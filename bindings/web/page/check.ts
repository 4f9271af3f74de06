// Takes the files, asks the core, and shows what it says. No rule is here.

interface Folder {
  add(name: string, bytes: Uint8Array): void;
  validate(request: string): string;
  export(request: string): string;
  check(request: string): string;
  free(): void;
}

declare const wasm_bindgen: ((options: { module_or_path: Uint8Array }) => Promise<unknown>) & {
  Folder: new () => Folder;
};

interface Problem {
  message: string;
}

interface Validation {
  ok: boolean;
  decision: string | null;
  turns_done: number;
  turns_total: number;
  errors: Problem[];
  warnings: string[];
  uncovered?: string[];
  decision_signature: { trust: string; fingerprint: string; principals: string | null } | null;
}

type Role = "record" | "signers";

interface Chosen {
  name: string;
  bytes: Uint8Array;
}

const ROLES = ["record", "signers"] as const;
const KINDS = { record: "a record file", signers: "a list of allowed signers" };
const PROMPTS = { record: "Drop it here, or choose it", signers: "The keys that you trust to decide" };
const LARGEST = 128 << 20;
const chosen: Partial<Record<Role, Chosen | undefined>> = {};

const byId = (id: string) => document.getElementById(id) as HTMLElement;

const loaded = (async () => {
  const code = atob(byId("core").textContent ?? "");
  await wasm_bindgen({ module_or_path: Uint8Array.from(code, (character) => character.charCodeAt(0)) });
})();

function element(tag: string, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function announce(tone: "good" | "wary" | "bad", title: string, lines: string[]): void {
  const notice = element("section", element("h2", title), ...lines.map((line) => element("p", line)));
  notice.className = `notice ${tone}`;
  byId("result").replaceChildren(notice);
}

function ask<Answer>(folder: Folder, operation: "validate" | "export" | "check", request: object): Answer {
  const answer = JSON.parse(folder[operation](JSON.stringify(request)));
  if (answer.error) throw new Error(answer.error.message);
  return answer;
}

/** `review` is the record as the core shows it. The banner is never greener than the decision there. */
function announceValidation(validation: Validation, files: string, review?: Element): void {
  const { ok, errors, warnings, uncovered, turns_done, turns_total, decision, decision_signature: signed } = validation;
  const replayed = `Every rule holds in ${files}, over ${turns_done} of ${turns_total} turns.`;
  const decided = review?.querySelector("#decision h2 strong");
  const tone = (["good", "bad"] as const).find((name) => decided?.classList.contains(name)) ?? "wary";
  const outcome = `The review's outcome: ${review?.querySelector("#outcome h2 strong")?.textContent}.`;
  if (!ok) {
    announce(
      "bad",
      `Not valid: ${files}`,
      errors.map((problem) => problem.message),
    );
  } else if (uncovered) {
    announce("wary", "Valid, but it holds things that nobody signed", [replayed, ...warnings]);
  } else if (signed?.trust === "allowed-signers") {
    const title = `Valid, and signed by ${signed.principals ?? "an allowed signer"}: ${decision}`;
    announce(tone, title, [replayed, outcome, ...warnings]);
  } else {
    const doubt = signed
      ? `It is signed with the key ${signed.fingerprint}, which came from the record itself. Add your allowed signers to check whose it is.`
      : "It carries no signature, so a forgery that is consistent throughout would pass too.";
    const unfinished = turns_done < turns_total ? "Unfinished. " : "";
    const says = decision ? `It says ${decision}.` : "It has no decision.";
    announce("wary", `${unfinished}Valid, but nobody you trust vouches for it`, [replayed, says, doubt, ...warnings]);
  }
}

/** The file's content, if it is a mail envelope and not a record. */
function asEnvelope(bytes: Uint8Array): object | undefined {
  try {
    const content = JSON.parse(new TextDecoder().decode(bytes));
    return "to" in content && !("onrecord_record" in content) ? content : undefined;
  } catch {
    return undefined;
  }
}

function check(): void {
  const { record, signers } = chosen;
  if (!record) return;
  const folder = new wasm_bindgen.Folder();
  try {
    const input = asEnvelope(record.bytes);
    if (input) {
      const { problem } = ask<{ problem: Problem | null }>(folder, "check", { input });
      if (problem) announce("bad", "Not a valid mail envelope", [problem.message]);
      else announce("wary", "A valid mail envelope", ["Only its form is checked: nothing in it shows who sent it."]);
      return;
    }
    // In a folder of its own, since the two files may have one name.
    const allowed_signers = signers ? `signers/${signers.name}` : null;
    if (signers && allowed_signers) folder.add(allowed_signers, signers.bytes);
    folder.add(record.name, record.bytes);
    const request = { dialogue: record.name, allowed_signers };
    const validation = ask<Validation>(folder, "validate", request);
    if (validation.ok) {
      const { text } = ask<{ text: string }>(folder, "export", { ...request, format: "html" });
      const page = new DOMParser().parseFromString(text, "text/html");
      byId("record").replaceChildren(...page.querySelectorAll(".review"));
    }
    const files = signers ? `${record.name}, against ${signers.name}` : record.name;
    announceValidation(validation, files, byId("record").children[0]);
  } finally {
    folder.free();
  }
}

/** A file is told by its content. The core reads it properly; this only has to tell the kinds apart. */
function roleOf(bytes: Uint8Array): Role | undefined {
  // UTF-16 has a NUL beside each of these letters.
  const start = new TextDecoder("latin1").decode(bytes.subarray(0, 1 << 20)).replace(/[^\t\n -~]/g, "");
  if (start.trimStart().startsWith("{")) return /"(onrecord_record|commits|to)"\s*:/.test(start) ? "record" : undefined;
  return /^[^<\n]*\b(ssh-|ecdsa-|sk-)[\w@.-]+[ \t]+AAAA/m.test(start) ? "signers" : undefined;
}

function choose(role: Role, file?: Chosen): void {
  chosen[role] = file;
  byId(`${role}-name`).textContent = file?.name ?? PROMPTS[role];
  byId("forget").hidden = !chosen.signers;
}

/** Counts the drops, so that a slow one cannot show its result after a later one. */
let drops = 0;

async function take(files: File[], given?: Role): Promise<void> {
  const drop = ++drops;
  // An earlier result must never stand beside other files.
  byId("result").replaceChildren();
  byId("record").replaceChildren();
  try {
    await loaded;
    const taken: Partial<Record<Role, Chosen>> = {};
    for (const file of files) {
      if (file.size > LARGEST) throw new Error(`${file.name} is over the limit of 128 MiB.`);
      const bytes = new Uint8Array(await file.arrayBuffer());
      const role = roleOf(bytes);
      if (given && role !== given) throw new Error(`${file.name} is not ${KINDS[given]}.`);
      if (!role) throw new Error(`${file.name} is neither ${KINDS.record} nor ${KINDS.signers}.`);
      const other = taken[role];
      if (other) throw new Error(`${other.name} and ${file.name} are each ${KINDS[role]}. Give one at a time.`);
      taken[role] = { name: file.name, bytes };
    }
    if (drop !== drops) return;
    for (const role of ROLES) if (taken[role]) choose(role, taken[role]);
    if (!chosen.record)
      announce("wary", "Now add a record file", ["Make one with: onrecord export NAME --record FILE"]);
    check();
  } catch (error) {
    if (drop !== drops) return;
    // Or the next drop of signers would bring the earlier record's result back.
    choose("record");
    byId("record").replaceChildren();
    announce("bad", "Cannot check it", [error instanceof Error ? error.message : String(error)]);
  }
}

for (const role of ROLES) {
  const input = byId(`${role}-file`) as HTMLInputElement;
  input.addEventListener("change", () => {
    take([...(input.files ?? [])], role);
    // So that the same file can be chosen again after an edit.
    input.value = "";
  });
}

byId("forget").addEventListener("click", () => {
  choose("signers");
  take([]);
});

for (const name of ["dragover", "dragleave", "drop"] as const) {
  document.addEventListener(name, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name === "drop" && event.dataTransfer?.files.length) take([...event.dataTransfer.files]);
  });
}
