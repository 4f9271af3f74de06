//! A definition as a person wrote it, on its way to being frozen.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{PROOF_RULES, REVIEW_RULES};

use super::keys::{DEFINITION, FREE_SETTINGS};
use super::{Extension, FORMAT, Frozen, Subject, checks, invalid, typed};
use crate::agents;
use crate::base::fields::{self, Flaw};
use crate::base::json::{self, Json, Node, Strictness};
use crate::base::refusal::{Code, Refusal, Result};
use crate::base::text::secrets::Scanner;
use crate::base::{digest, limits, text};

/// MADP refuses to load a definition with any of these in an actor's settings.
const MADP_FILTER: [&str; 6] = ["sk-ant-", "AKIA", "ghp_", "xoxb-", "BEGIN PRIVATE KEY", "api_key"];

pub struct Draft(Node);

fn put(node: &mut Node, key: &str, value: &Value, replaces: bool) {
    if replaces { node.set(key, value) } else { node.set_default(key, value) }
}

impl Draft {
    /// Reads JSON or TOML, in any encoding that an editor would save.
    pub fn of_file(path: &str, bytes: &[u8]) -> Result<Self> {
        let parsed = text::decode(bytes).and_then(|text| {
            let text = text::unix_lines(&text);
            let name = path.to_lowercase();
            let is_json =
                text.trim_start().starts_with('{') || (name.ends_with(".json") && !text.contains("[[actors]]"));
            if is_json { json::parse(&text, Strictness::Typed) } else { json::parse_toml(&text) }
        });
        Self::new(
            parsed.map_err(|error| {
                Code::InvalidDefinition.refuse(format!("cannot read the definition {path}: {error}"))
            })?,
        )
    }

    pub fn of(value: Value) -> Result<Self> {
        Self::new(value.into())
    }

    /// Each actor's id, with its model or else its transport. What is malformed is refused when the draft is frozen.
    pub fn models(&self) -> Vec<(String, String)> {
        let actors = self.0.get("actors").map(Node::to_value).unwrap_or_default();
        let mut models = Vec::new();
        for actor in actors.as_array().into_iter().flatten() {
            let text = |key: &str| actor.get(key).and_then(Value::as_str).map(String::from);
            models.extend(text("actor_id").zip(text("expected_model").or_else(|| text("transport"))));
        }
        models
    }

    fn new(mut node: Node) -> Result<Self> {
        // An editor's schema hint, and a feature list that freezing works out afresh.
        node.take("$schema");
        node.take("onrecord");
        fields::forgive(&mut node, &DEFINITION);
        checks::check_size(&node)?;
        let mut draft = Self(node);
        draft.forgive_references();
        Ok(draft)
    }

    fn each(&mut self, key: &str) -> &mut [Node] {
        self.0.get_mut(key).map(Node::items_mut).unwrap_or_default()
    }

    /// Forgives letter case in settings' keys and wherever a turn names an actor.
    fn forgive_references(&mut self) {
        let mut ids = Vec::new();
        for actor in self.each("actors") {
            let runtime = actor.get("transport").and_then(Node::text).and_then(agents::by_transport);
            if let Some(agent) = runtime.and_then(|runtime| runtime.agent.as_ref()) {
                actor.set_default("actor_id", &agent.name);
            }
            ids.extend(actor.get("actor_id").and_then(Node::text).map(String::from));
            if let (Some(runtime), Some(settings)) = (runtime, actor.get_mut("settings").and_then(Node::members_mut)) {
                fields::forgive_keys(settings, runtime.setting_names());
            }
        }
        let forgive = |node: &mut Node| {
            let typed = node.text().unwrap_or_default().to_lowercase();
            if let [only] = ids.iter().filter(|id| id.to_lowercase() == typed).collect::<Vec<_>>().as_slice() {
                node.value = Json::Text((*only).clone());
            }
        };
        for slot in self.each("schedule") {
            slot.get_mut("actor_id").into_iter().for_each(forgive);
            slot.get_mut("substitute_actor_ids").into_iter().flat_map(Node::items_mut).for_each(forgive);
        }
    }

    /// Fills in only what MADP requires, so a complete definition keeps the digest that MADP gives it.
    pub fn fill_defaults(&mut self, name: &str, owner: &str, new_seed: impl FnOnce() -> String) {
        let mut owner = owner.to_owned();
        for actor in self.each("actors") {
            actor.set_default("role", &"reviewer");
            if actor.get("actor_id").and_then(Node::text) == Some(&owner) {
                owner += " (owner)";
            }
        }
        let mut last = None;
        let mut blind = false;
        let mut has_verdicts = false;
        for (index, slot) in self.each("schedule").iter_mut().enumerate() {
            slot.set_default("round_id", &format!("R{:02}", index + 1));
            slot.set_default("purpose", &super::USUAL_PURPOSE);
            slot.set_default("artifact_kind", &"review");
            last = slot.get("round_id").and_then(Node::text).map(String::from);
            has_verdicts |= slot.get("verdict").is_some_and(|asked| matches!(asked.value, Json::Bool(true)));
            blind |= slot.get("blind_group").is_some();
        }
        self.0.set_default("protocol_id", &name);
        self.0.set_default("version", &1);
        self.0.set_default("owner", &owner);
        self.0.set_default("final_round_id", &last.unwrap_or_else(|| "R01".into()));
        if has_verdicts {
            self.0.set_default("review_rules", &REVIEW_RULES);
        }
        if self.0.get("proofs").is_some() {
            self.0.set_default("proof_rules", &PROOF_RULES);
        }
        if blind {
            self.0.set_default("seed", &new_seed());
        }
    }

    /// Takes out the paths that `subject` lists. `None` means that no seat needs a copy of the source.
    pub fn take_subject_paths(&mut self) -> Result<Option<Vec<String>>> {
        let Some(listed) = self.0.get("subject") else {
            let transports =
                self.each("actors").iter().filter_map(|actor| agents::by_transport(actor.get("transport")?.text()?));
            return Ok(transports.into_iter().any(|runtime| runtime.agent.is_some()).then(Vec::new));
        };
        let paths =
            listed.text().map(|path| vec![path.to_owned()]).or_else(|| serde_json::from_value(listed.to_value()).ok());
        paths.map(Some).ok_or_else(|| self.fault("subject", "must be a list of paths"))
    }

    /// Turns a stored review in parts into one whole round for each seat, which suits any subject.
    pub fn without_parts(node: &mut Node) {
        node.take("checks");
        if node.take("coverage").is_none() {
            return;
        }
        let mut seen = BTreeSet::new();
        let mut slots = Vec::new();
        for mut slot in node.get("schedule").map_or(&[][..], Node::items).iter().cloned() {
            let is_repeat = slot.take("duty").is_some() && !seen.insert(slot.get("actor_id").map(Node::canonical));
            slot.take("part");
            slot.take("round_id");
            if !is_repeat {
                slots.push(slot.to_value());
            }
        }
        node.set("schedule", &slots);
        node.take("final_round_id");
    }

    /// Makes it fit any subject: it loses its own, and the name and the findings that went with that.
    pub fn for_review(mut self) -> Result<Self> {
        Self::without_parts(&mut self.0);
        for key in ["subject", "protocol_id", "carried", "tracking", "asked_by", "proofs", "proof_rules"] {
            self.0.take(key);
        }
        let gives_verdict =
            |slot: &Node| slot.get("verdict").is_some_and(|asked| matches!(asked.value, Json::Bool(true)));
        if self.each("schedule").iter().any(gives_verdict) {
            Ok(self)
        } else {
            Err(self.fault("schedule", "needs a turn with verdict = true, to be a review"))
        }
    }

    /// Adds these keys. Without `replaces`, only those that it lacks. Limits are merged one by one.
    pub fn merge(&mut self, keys: Value, replaces: bool) {
        let may_stop_early = self.0.get("agent_final_statuses").is_none_or(|statuses| statuses.items().is_empty());
        for (key, value) in keys.as_object().into_iter().flatten() {
            match (self.0.get_mut(key).filter(|_| key == "limits"), value.as_object()) {
                (Some(limits), Some(more)) => more.iter().for_each(|(key, value)| put(limits, key, value, replaces)),
                _ if key == "stop_early" && !replaces && !may_stop_early => {}
                _ => put(&mut self.0, key, value, replaces),
            }
        }
    }

    /// The false alarms that it lists itself.
    pub fn allowed_secrets(&self) -> Vec<String> {
        let listed = self.0.get("allowed_secrets").map_or(&[][..], Node::items);
        listed.iter().filter_map(Node::text).map(String::from).collect()
    }

    pub fn set_subject(&mut self, subject: &Subject) {
        self.0.set("subject", subject);
    }

    /// Checks every rule, and gives the definition with the bytes of `definition.json`.
    pub fn freeze(&mut self, scanner: &Scanner, allowed_secrets: &[String]) -> Result<(Frozen, String)> {
        let mut features = fields::check(&mut self.0, &DEFINITION).map_err(|faults| invalid(&self.0, faults))?;
        let settings = self.each("actors").iter().filter_map(|actor| actor.get("settings")).map(Node::canonical);
        if settings.into_iter().any(|settings| MADP_FILTER.iter().any(|marker| settings.contains(marker))) {
            features.insert(FREE_SETTINGS);
        }
        // A false alarm in the subject will be quoted in the turns, so it is frozen as allowed.
        if features.contains("subject") && !allowed_secrets.is_empty() {
            let all: BTreeSet<_> = self.allowed_secrets().into_iter().chain(allowed_secrets.iter().cloned()).collect();
            self.0.set("allowed_secrets", &all);
            features.insert("allowed-secrets");
        }
        features.extend(typed(&self.0)?.features());
        if !features.is_empty() {
            self.0.set(
                "onrecord",
                &Extension { format: FORMAT, features: features.iter().map(|name| (*name).into()).collect() },
            );
        }
        let definition = typed(&self.0)?;
        let mut faults = checks::stored(&definition, &features);
        let allowed =
            |print: &str| scanner.allows(print) || definition.allowed_secrets.iter().any(|listed| listed == print);
        if faults.is_empty() {
            faults = checks::new(&definition, &allowed);
        }
        if !faults.is_empty() {
            return Err(invalid(&self.0, faults));
        }
        let text = self.0.pretty();
        if text.len() as u64 > limits::LEDGER_FILE {
            let size = |key| self.0.get(key).map_or(0, |part| part.pretty().len());
            let (cause, way_out) = if size("subject") >= size("tracking") + size("carried") {
                ("the list of the subject's files", "Review a part at a time: onrecord review --diff BASE FOLDER")
            } else {
                ("the findings that it starts with", "To start without the last review's findings, add: --fresh")
            };
            let refusal = limits::too_large(&format!("with {cause}, the frozen definition"), limits::LEDGER_FILE);
            return Err(refusal.hint(way_out));
        }
        Ok((Frozen { definition, digest: digest::sha256(self.0.canonical()) }, text))
    }

    /// Identifies the definition as it was written.
    pub fn digest(&self) -> String {
        digest::sha256(self.0.canonical())
    }

    /// The line nearest to a path such as `actors[1].role`, if the definition came from a file.
    pub fn line_of(&self, at: &str) -> Option<u32> {
        Some(self.0.line_of(at)).filter(|line| *line > 0)
    }

    /// A refusal that points at a line of the file.
    pub fn fault(&self, at: &str, problem: &str) -> Refusal {
        invalid(&self.0, vec![Flaw { at: at.into(), problem: problem.into() }])
    }
}
