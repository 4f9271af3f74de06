// What the page reads of the API. Its scripts are JavaScript with these types, so that building the binary needs no Node.js.

interface Message {
  id: string;
  thread: string;
  from: string;
  to: string[];
  kind: string;
  body: string;
  createdAt: string;
  urgent: boolean;
  choices?: string[];
  choice?: string;
  data?: { type?: unknown } | null;
  refs: { type: string; id: string }[];
}

interface Entry {
  message: Message;
  delivery: { id: string; state: string } | null;
  external: boolean;
  open: boolean;
  gate: boolean;
}

interface Entries {
  entries: Entry[];
  cursor: number | null;
}

interface Threads {
  threads: { first: Entry; last: Entry; messages: number }[];
  cursor: number | null;
}

interface GuardedSystem {
  name: string;
  protocol: string;
  complete: number;
  incomplete: number;
  roles: Record<string, string>;
  opening: Enabled[];
  enactments: { id: string; state: string | null; enabled: Enabled[] }[];
}

interface Enabled {
  role: string;
  message: string;
  enactment?: string;
  known: object;
  blanks: string[];
  schema?: { properties?: Record<string, { type?: unknown }> };
}

interface Input {
  to: string[];
  kind?: string;
}

interface Sent {
  message: Message;
  deliveries: { recipient: string; state: string }[];
  unknown: string[];
  gates: string[];
}

interface Item {
  id: string;
  status: string;
  title: string | null;
  runtime: string | null;
  policy: "allow" | "ask" | "deny";
  waking: boolean;
  spent: { failed_attempts: number };
}

interface Pending {
  id: string;
  kind: string;
  summary: string;
  detail?: string;
  command: string;
}

interface Passkey {
  id: string;
  host: string;
  line: string;
  is_allowed: boolean;
}

interface Keyring {
  passkeys: Passkey[];
  branch: string | null;
  signers_file: string | null;
}

interface Obstacle {
  kind: string;
  message: string;
  files: string[];
}

/** What the deciding form needs of the review that it stands in. */
interface ShownReview {
  viewer: Viewer;
  path: string;
  commit: string;
  reasons: HTMLTextAreaElement;
  acted(id: string, box: HTMLTextAreaElement): Promise<string>;
}

interface Status {
  commit: string;
  status: string;
  owner_decisions: string[];
  decision: object | null;
  stopped_by: { message: string } | null;
  divergence: { message: string } | null;
  blocked_reason: string | null;
  next_command: string | null;
}

interface GuardEntry {
  number: number;
  at: string;
  system: string;
  enactment?: string;
  kind: string;
  role?: string;
  message?: string;
  payload?: object;
  text?: string;
}

interface Dialogue {
  dialogue: string;
  status: string;
  diverged: boolean;
  followed_by?: string;
  turns_done: number;
  turns_total: number;
  subject: string;
  author: string;
  later_review?: string;
  assessment?: { standing: string; words: string };
  updated_at: string | null;
  decision: string | null;
}

interface Dialogues {
  dialogues: Dialogue[];
  cursor: number | null;
}

interface Viewer {
  address: string;
  tier: string;
}

/** Part of a view, known by its `key`. It is drawn again only if its `facts` change and nothing is typed in it. */
interface Block {
  key: unknown;
  facts: unknown;
  /** Whether it takes no action any more, even if a draft keeps it as it was drawn. */
  isSettled?: boolean;
  draw: () => HTMLElement;
}

/** It loads what it shows. `subject` and `page` are what follows the view's name in the URL. */
type View = (viewer: Viewer, subject: string, page: string) => Promise<Block[]>;

/** A button's label, its act and its class. Text that the act gives is shown as a warning. */
type Action = [string, () => Promise<unknown>, string?];
