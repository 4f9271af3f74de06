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
  decision_signature: { trust: string; fingerprint: string; principals: string | null } | null;
}

type Role = "record" | "signers";

const chosen: Partial<Record<Role, { name: string; bytes: Uint8Array }>> = {};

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

function announceValidation({
  ok,
  errors,
  warnings,
  turns_done,
  turns_total,
  decision_signature: signed,
}: Validation): void {
  const replayed = `Every rule holds, over ${turns_done} of ${turns_total} turns.`;
  if (!ok) {
    announce(
      "bad",
      "Not valid",
      errors.map((problem) => problem.message),
    );
  } else if (signed?.trust === "allowed-signers") {
    announce("good", `Valid, and signed by ${signed.principals ?? "an allowed signer"}`, [replayed, ...warnings]);
  } else {
    const doubt = signed
      ? `It is signed with the key ${signed.fingerprint}, which came from the record itself. Add your allowed signers to check whose it is.`
      : "It carries no signature, so a forgery that is consistent throughout would pass too.";
    announce("wary", "Valid, but nobody you trust vouches for it", [replayed, doubt, ...warnings]);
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
    announceValidation(validation);
    if (validation.ok) {
      const { text } = ask<{ text: string }>(folder, "export", { ...request, format: "html" });
      const page = new DOMParser().parseFromString(text, "text/html");
      byId("record").replaceChildren(...page.querySelectorAll("main > :not(footer)"));
    }
  } finally {
    folder.free();
  }
}

/** A dropped file is told by its content: no line of allowed signers starts with a brace. */
function roleOf(bytes: Uint8Array): Role {
  return bytes.find((byte) => byte > 0x20 && byte < 0x7f) === 0x7b ? "record" : "signers";
}

async function take(files: File[], given?: Role): Promise<void> {
  // An earlier result must never stand beside other files.
  byId("result").replaceChildren();
  byId("record").replaceChildren();
  try {
    await loaded;
    for (const file of files) {
      const bytes = new Uint8Array(await file.arrayBuffer());
      const role = given ?? roleOf(bytes);
      chosen[role] = { name: file.name, bytes };
      byId(`${role}-name`).textContent = file.name;
    }
    if (!chosen.record)
      announce("wary", "Now add a record file", ["Make one with: onrecord export NAME --record FILE"]);
    check();
  } catch (error) {
    byId("record").replaceChildren();
    announce("bad", "Cannot check it", [error instanceof Error ? error.message : String(error)]);
  }
}

for (const role of ["record", "signers"] as const) {
  const input = byId(`${role}-file`) as HTMLInputElement;
  input.addEventListener("change", () => {
    take([...(input.files ?? [])], role);
    // So that the same file can be chosen again after an edit.
    input.value = "";
  });
}

for (const name of ["dragover", "dragleave", "drop"] as const) {
  document.addEventListener(name, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name === "drop" && event.dataTransfer?.files.length) take([...event.dataTransfer.files]);
  });
}
