//! The files of a ledger, from its root.

pub const DEFINITION: &str = "definition.json";
pub const STATE: &str = "state.json";
pub const DECISION: &str = "OWNER-DECISION.md";
pub const IGNORE: &str = ".gitignore";
pub const ATTRIBUTES: &str = ".gitattributes";
pub const TURNS: &str = "turns";
pub const EVIDENCE: &str = "evidence";
pub const SUBJECT: &str = "subject";
/// The subject file that holds a change.
pub const CHANGE: &str = "change.diff";
/// The subject folder that holds a change's uncommitted files.
pub const TREE: &str = "tree";
pub const LOCK: &str = ".dialogue-lock";
pub const WORK: &str = "work";
pub const RECEIPTS_NAME: &str = "run-attempts";

/// What only the protocol's own commits may change. `subject/` counts only if the definition has one.
pub const GUARDED: [&str; 7] = [DEFINITION, STATE, DECISION, IGNORE, TURNS, EVIDENCE, SUBJECT];

pub const IGNORE_TEXT: &str =
    "# multi-agent-dialogue transient paths (never committed)\n/work/\n/.dialogue-lock\n*.tmp\n";

/// Digests cover exact bytes, so no checkout may convert line endings.
pub const ATTRIBUTES_TEXT: &str = "/definition.json -text\n/state.json -text\n/OWNER-DECISION.md -text\n/turns/** -text\n/evidence/** -text\n/subject/** -text\n";

pub fn turn(round_id: &str, actor_id: &str) -> String {
    format!("{TURNS}/{round_id}-{actor_id}.md")
}

pub fn evidence(round_id: &str, actor_id: &str) -> String {
    format!("{EVIDENCE}/{round_id}-{actor_id}.json")
}

/// An absence is recorded where the turn's evidence would have been.
pub fn absence(round_id: &str, actor_id: &str) -> String {
    evidence(round_id, actor_id)
}

pub fn unread(round_id: &str, actor_id: &str, attempt_id: &str) -> String {
    format!("{EVIDENCE}/{round_id}-{actor_id}.unread-{attempt_id}.md")
}

/// Counted from 1.
pub fn ruling(number: usize) -> String {
    format!("{EVIDENCE}/rulings/{number}.json")
}

/// Counted from 1.
pub fn countersignature(number: usize) -> String {
    format!("{EVIDENCE}/signatures/{number}.sig")
}

/// Counted from 1.
pub fn further_decision(number: usize) -> String {
    format!("{EVIDENCE}/decisions/{number}.json")
}

pub fn work(name: &str) -> String {
    format!("{WORK}/{name}")
}

pub fn subject(path: &str) -> String {
    format!("{SUBJECT}/{path}")
}
