//! A client's task as the store has it, and the only messages that its client may see (§8.7).

use std::collections::{BTreeMap, BTreeSet};

use super::state::{Deleted, Facts, TaskState, WorkItem};
use crate::api::mail::{Item, ItemStatus, Message, WorkResults};
use crate::base::refusal::{Code, Refusal, Result};
use crate::mail::store::{Transaction, cells};
use crate::mail::{address, terms};

pub const TERMINAL: [&str; 4] = ["COMPLETED", "FAILED", "CANCELED", "REJECTED"];

pub fn proposal_key(task: &str) -> String {
    format!("propose {task}")
}

/// The same for a task that is absent as for another client's.
pub fn no_such_task() -> Refusal {
    Code::NotFound.on("taskId", "there is no such task")
}

pub struct Proposal {
    pub gate: Option<Message>,
    /// `None` while the gate is open.
    pub approved: Option<bool>,
    decided_at: Option<String>,
}

pub struct Task {
    pub id: String,
    pub client: String,
    pub context: String,
    /// A handoff's work item and title.
    pub work: Option<(String, String)>,
    pub(super) results: Option<WorkResults>,
    pub(super) facts: Facts,
    pub(super) shown: TaskState,
    /// The client's own ids for its messages.
    pub(super) client_ids: BTreeMap<String, String>,
    pub changed_at: String,
}

impl Task {
    pub fn state(&self) -> &'static str {
        self.shown.state
    }

    pub fn is_terminal(&self) -> bool {
        TERMINAL.contains(&self.state())
    }

    /// The question that it is waiting on the client for.
    pub fn question(&self) -> Option<&Message> {
        self.facts.open_questions.first().filter(|_| self.state() == "INPUT_REQUIRED")
    }
}

impl Transaction<'_> {
    pub fn proposal(&self, task: &str) -> Result<Proposal> {
        let gate = self.keyed(self.profile().system(), &proposal_key(task))?;
        let answer = gate.as_ref().map(|gate| self.answer_to(&gate.id)).transpose()?.flatten();
        let approves =
            |answer: &Message| answer.choice.as_deref() == Some("approve") && self.profile().is_authority(&answer.from);
        Ok(Proposal {
            gate,
            approved: answer.as_ref().map(approves),
            decided_at: answer.map(|answer| answer.created_at),
        })
    }

    /// Oldest first, each with its idempotency key. `item` is that of an approved handoff.
    fn scope(&self, root: &Message, item: Option<&str>) -> Result<Vec<(Message, Option<String>)>> {
        let with_item = "SELECT m.thread FROM mail_deliveries d JOIN mail_messages m ON m.id = d.message \
            WHERE d.recipient = ?2 AND m.sender IN (SELECT address FROM mail_sessions WHERE item = ?1) UNION \
            SELECT m.thread FROM mail_deliveries d JOIN mail_messages m ON m.id = d.message \
            WHERE d.recipient = 'task:' || ?1 AND m.sender = ?2";
        let mut threads = BTreeSet::from([root.thread.clone()]);
        threads
            .extend(item.map(|item| self.texts(with_item, cells![item, root.from])).transpose()?.into_iter().flatten());
        let sql = "SELECT envelope, idempotency_key, \
            (SELECT count(*) FROM mail_deliveries WHERE message = m.id AND recipient = ?2), \
            (SELECT count(*) FROM a2a_tasks WHERE id = m.id), (SELECT item FROM mail_sessions WHERE address = m.sender) \
            FROM mail_messages m WHERE thread = ?1 ORDER BY number";
        let mut related = BTreeSet::new();
        let mut gates = BTreeSet::new();
        let mut scope = Vec::new();
        for thread in threads {
            for row in self.rows(sql, cells![thread, root.from])? {
                let message: Message = row.json(0)?;
                let is_own = message.from == root.from;
                let is_delivered = row.number(2) > 0;
                let opens_task = row.number(3) > 0;
                let follows =
                    |earlier: &BTreeSet<String>| message.reply_to.as_ref().is_some_and(|id| earlier.contains(id));
                let is_with_item = item.is_some_and(|item| {
                    if is_own { message.to.contains(&address::task(item)) } else { is_delivered && row.text(4) == item }
                });
                let touches_gate = message.gate_data().is_some() || follows(&gates);
                gates.extend(message.gate_data().map(|_| message.id.clone()));
                if message.id == root.id || (!opens_task && (follows(&related) || is_with_item)) {
                    related.insert(message.id.clone());
                    if (is_own || is_delivered) && !touches_gate {
                        scope.push((message, row.optional(1).filter(|_| is_own)));
                    }
                }
            }
        }
        scope.sort_by(|one, other| one.0.id.cmp(&other.0.id));
        Ok(scope)
    }

    /// The open gates about a work item or its sessions.
    fn gates_about(&self, item: &str) -> Result<Vec<Message>> {
        let sessions = self.texts("SELECT address FROM mail_sessions WHERE item = ?1", cells![item])?;
        let is_session = |id: &str| sessions.iter().any(|session| address::part(session) == address::part(id));
        let open = "id IN (SELECT id FROM mail_questions WHERE answer IS NULL AND gate IN ('wake', 'tool-approval', 'scope')) ORDER BY id";
        let mut gates = self.messages(open, Vec::new())?;
        gates.retain(|gate| match gate.gate_data() {
            Some("wake") => gate.detail("/target") == Some(&address::task(item)),
            Some("tool-approval") => gate.detail("/runId").is_some_and(is_session),
            _ => is_session(&gate.from),
        });
        Ok(gates)
    }

    /// A work item's status, in the words of `work/v1`.
    fn progress(&self, item: &Item, is_accepted: bool) -> Result<String> {
        let has_run = self.row("SELECT 1 FROM mail_sessions WHERE item = ?1 LIMIT 1", cells![item.id])?.is_some();
        Ok(match item.status {
            ItemStatus::Ready if is_accepted || item.waking || has_run => "working".into(),
            status => terms::name(&status),
        })
    }

    pub fn task(&self, client: &str, id: &str) -> Result<Task> {
        let sql =
            "SELECT item, title, canceled_at, declined_at, touched_at FROM a2a_tasks WHERE id = ?1 AND client = ?2";
        let row = self.row(sql, cells![id, client])?.ok_or_else(no_such_task)?;
        let root = self.message(id)?.ok_or_else(no_such_task)?;
        let item = row.optional(0);
        let proposal = item.as_ref().map(|_| self.proposal(id)).transpose()?;
        let approved = proposal.as_ref().and_then(|proposal| proposal.approved);
        let scope = self.scope(&root, item.as_deref().filter(|_| approved == Some(true)))?;
        let client_ids = scope.iter().filter_map(|(message, key)| Some((message.id.clone(), key.clone()?))).collect();
        let scope = Vec::from_iter(scope.into_iter().map(|(message, _)| message));
        let mut facts = Facts {
            canceled_at: row.optional(2),
            declined_at: row.optional(3),
            answer: self.answer_to(id)?,
            root_deliveries: self.deliveries_of(id)?.iter().map(|delivery| delivery.state).collect(),
            ..Facts::default()
        };
        for question in scope.iter().filter(|message| message.blocking && message.from != client) {
            if self.answer_to(&question.id)?.is_none() {
                facts.open_questions.push(question.clone());
            }
        }
        let mut gates = Vec::new();
        let mut results = None;
        if let Some(item) = &item {
            let stored = self.item(item)?;
            let status = stored.as_ref().map(|item| self.progress(item, facts.answer.is_some())).transpose()?;
            results = stored.and_then(|item| item.results);
            facts.dropped = (approved == Some(false) || status.as_deref() == Some("dropped")).then(|| "other".into());
            let present = |status| WorkItem::Present { status, approved: approved == Some(true) };
            facts.task = Some(status.clone().map_or(WorkItem::Deleted(Deleted::Deleted), present));
            gates = match approved {
                None => Vec::from_iter(proposal.as_ref().and_then(|proposal| proposal.gate.clone())),
                Some(_) if status.as_deref() == Some("landed") || facts.dropped.is_some() => Vec::new(),
                Some(_) => self.gates_about(item)?,
            };
            facts.skill = Some("handoff".into());
        } else if facts.answer.is_none() {
            for item in root.to.iter().filter_map(|to| to.strip_prefix("task:")) {
                facts.recipient_task_dropped |= self.item(item)?.is_some_and(|item| item.status == ItemStatus::Dropped);
            }
        }
        let times = scope.iter().chain(&gates).chain(&facts.answer).map(|message| message.created_at.clone());
        let times = times
            .chain([2, 3, 4].map(|column| row.text(column)))
            .chain(proposal.and_then(|proposal| proposal.decided_at));
        let changed_at = times.max().unwrap_or_default();
        let context = root.thread.clone();
        facts.open_gates = gates.iter().map(Into::into).collect();
        facts.scope = scope;
        facts.root = Some(root);
        let work = item.map(|item| (item, row.text(1)));
        let shown = facts.project(self.profile());
        Ok(Task { id: id.into(), client: client.into(), context, work, results, facts, shown, client_ids, changed_at })
    }
}
