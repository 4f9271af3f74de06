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
  enactments: { id: string; state: string | null; enabled: { role: string; message: string }[] }[];
}

interface GuardEntry {
  number: number;
  at: string;
  system: string;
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
  turns_done: number;
  turns_total: number;
  decision: string | null;
}

interface Viewer {
  address: string;
  tier: string;
}

/** Part of a view. It is drawn again only if its `facts` change, so that what is being typed in it stays. */
interface Block {
  facts: unknown;
  draw: () => HTMLElement;
}
