//! The histories that one transaction has read, and what it has added to them.

use super::remembered::{self, Mark, Remembered};
use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::System;
use crate::api::guard::{EnabledMessage, Move, MoveAction};
use crate::base::refusal::{Code, Result};
use crate::base::store::{Parameter, Row, Transaction, cells};
use crate::guard::history::History;
use crate::guard::protocol::Fact;
use crate::guard::values::Payload;

const ACCEPTED: &str = "SELECT enactment, entry, number FROM guard_log WHERE kind = 'accepted' AND system = ?1";

#[derive(Default)]
struct Kept {
    facts: History,
    /// How many of them the store has.
    stored: usize,
    /// How many at the start are copies of the common history.
    common: usize,
    /// That of its last entry in the log, if that has one.
    mark: Option<Mark>,
}

pub struct Histories<'a> {
    system: &'a System,
    store: &'a Transaction<'a>,
    by_id: BTreeMap<String, Kept>,
    empty: History,
    /// Whether the facts are no longer as the store has them.
    is_masked: bool,
}

#[derive(Deserialize)]
struct Logged {
    role: String,
    message: String,
    payload: Payload,
    #[serde(default)]
    action: MoveAction,
    id: Option<String>,
    mail: Option<String>,
    mark: Option<String>,
}

impl<'a> Histories<'a> {
    pub fn new(system: &'a System, store: &'a Transaction<'a>) -> Self {
        Self { system, store, by_id: BTreeMap::new(), empty: History::default(), is_masked: false }
    }

    pub fn load<'i>(&mut self, ids: impl IntoIterator<Item = &'i String>) -> Result<()> {
        let ids = ids.into_iter().map(String::as_str).chain(self.system.protocol.has_common_history().then_some(""));
        let wanted = Vec::from_iter(BTreeSet::from_iter(ids.filter(|id| !self.by_id.contains_key(*id))));
        self.by_id.extend(wanted.iter().map(|id| ((*id).into(), Kept::default())));
        let mut unknown = Vec::new();
        for id in wanted {
            if !self.recall(id)? {
                unknown.push(id);
            }
        }
        for ids in unknown.chunks(100) {
            let places = Vec::from_iter((2..ids.len() + 2).map(|place| format!("?{place}"))).join(", ");
            let sql = format!("{ACCEPTED} AND enactment IN ({places}) ORDER BY enactment, number");
            for row in self.store.rows(&sql, [&*self.system.name].iter().chain(ids).map(Parameter::cell).collect())? {
                self.add(&row)?;
            }
        }
        self.share();
        Ok(())
    }

    /// Takes up a history from an earlier call, and reads only what has come since. Gives whether it could.
    fn recall(&mut self, id: &str) -> Result<bool> {
        let Some(Remembered { facts, mark, .. }) = remembered::take(&self.system.name, id) else { return Ok(false) };
        let sql = format!("{ACCEPTED} AND enactment = ?2 AND number >= ?3 ORDER BY number");
        let rows = self.store.rows(&sql, cells![self.system.name, id, mark.number])?;
        let Some((known, later)) = rows.split_first() else { return Ok(false) };
        if known.number(2) != mark.number || known.json::<Logged>(1)?.mark.as_ref() != Some(&mark.random) {
            return Ok(false);
        }
        self.by_id.insert(id.into(), Kept { stored: facts.len(), facts, common: 0, mark: Some(mark) });
        later.iter().try_for_each(|row| self.add(row))?;
        // What it learns of the stored facts outlasts this call, so the next one looks only at those after them.
        self.system.protocol.is_complete(self.get(id), None);
        Ok(true)
    }

    fn add(&mut self, row: &Row) -> Result<()> {
        let history = self.by_id.entry(row.text(0)).or_default();
        let Logged { role, message, payload, action, id, mail, mark } = row.json(1)?;
        let said = Move { role, message, payload, action, id, enactment: None };
        let index = self.system.protocol.recall(&history.facts, &said);
        let index = index
            .ok_or_else(|| Code::Io.refuse(format!("the log of {} does not fit its protocol", self.system.name)))?;
        history.facts.push(Fact { index, role: said.role, action, payload: said.payload, id: said.id, mail });
        history.stored += 1;
        history.mark = mark.map(|random| Mark { number: row.number(2), random });
        Ok(())
    }

    /// Keeps the long ones for a later call, as the store had them when this one began.
    pub fn remember(&mut self) {
        if self.is_masked || self.system.protocol.has_common_history() {
            return;
        }
        for (enactment, Kept { mut facts, stored, mark, .. }) in std::mem::take(&mut self.by_id) {
            let Some(mark) = mark else { continue };
            facts.truncate(stored);
            remembered::keep(Remembered { system: self.system.name.clone(), enactment, facts, mark });
        }
    }

    /// A log from before credentials were masked may hold one that a new message repeats.
    pub fn mask_credentials(&mut self) {
        self.is_masked = true;
        for fact in self.by_id.values_mut().flat_map(|history| history.facts.edit()) {
            super::credentials::mask(&mut fact.payload);
        }
    }

    /// Brings each history's copy of the common one up to date.
    pub fn share(&mut self) {
        let common = if self.system.protocol.has_common_history() { self.get("").to_vec() } else { return };
        for (_, history) in
            self.by_id.iter_mut().filter(|(id, history)| !id.is_empty() && history.common != common.len())
        {
            history.facts.edit().splice(..history.common, common.iter().cloned());
            history.stored = history.stored + common.len() - history.common;
            history.common = common.len();
        }
    }

    fn is_common(&self, id: &str) -> bool {
        id.is_empty() && self.system.protocol.has_common_history()
    }

    /// Whether anything was said in this enactment.
    pub fn has(&self, id: &str) -> bool {
        !self.is_common(id) && self.by_id.get(id).is_some_and(|history| history.facts.len() > history.common)
    }

    /// The messages that open an enactment.
    pub fn opening(&self) -> Vec<EnabledMessage> {
        let protocol = &self.system.protocol;
        let supplied = if self.is_common("") { protocol.enabled(self.get(""), "", None) } else { Vec::new() };
        [protocol.opening(), supplied].concat()
    }

    fn changed(&self) -> impl Iterator<Item = (&String, &Kept)> {
        self.by_id.iter().filter(|(id, history)| history.facts.len() > history.stored && !self.is_common(id))
    }

    /// The latest enactments in which something may be sent, oldest first.
    pub fn active(&self, most: u64) -> Result<Vec<String>> {
        let sql =
            "SELECT id FROM guard_enactments WHERE system = ?1 AND active = 1 ORDER BY last DESC, id DESC LIMIT ?2";
        let mut ids = self.store.texts(sql, cells![self.system.name, most])?;
        ids.reverse();
        let unsaved = self.changed().filter(|(id, _)| !ids.contains(id));
        let is_active = |(id, history): &(&String, &Kept)| self.system.protocol.is_active(&history.facts, id);
        let unsaved = Vec::from_iter(unsaved.filter(is_active).map(|(id, _)| id.clone()).take(most as usize));
        Ok([ids, unsaved].concat())
    }

    /// The latest enactments that are not complete, and in which nothing may be sent now. Oldest first.
    pub fn idle(&self, most: u64) -> Result<Vec<String>> {
        let sql = "SELECT id FROM guard_enactments WHERE system = ?1 AND active = 0 AND complete = 0 \
            ORDER BY last DESC, id DESC LIMIT ?2";
        Ok(self.store.texts(sql, cells![self.system.name, most])?.into_iter().rev().collect())
    }

    /// Whether it can never be complete. Only a role that has had a part in it is told.
    pub fn is_dead_end(&self, id: &str, may_know: &dyn Fn(&str) -> bool) -> bool {
        let protocol = &self.system.protocol;
        let history = self.get(id);
        if !self.has(id) || protocol.is_complete(history, None) || protocol.is_active(history, id) {
            return false;
        }
        let with = |action| history.iter().filter(move |fact| fact.action == action);
        let deliveries: usize = with(MoveAction::Send).map(|fact| protocol.describe(fact).1.len()).sum();
        let is_in_transit = deliveries > with(MoveAction::Receive).count();
        let lacks_input = !protocol.inputs().is_empty() && with(MoveAction::Supply).next().is_none();
        let has_part = |fact: &Fact| may_know(&fact.role) || protocol.describe(fact).1.iter().any(|to| may_know(to));
        !is_in_transit && !lacks_input && history.iter().any(has_part)
    }

    pub fn get(&self, id: &str) -> &History {
        self.by_id.get(id).map_or(&self.empty, |history| &history.facts)
    }

    /// The history must be loaded.
    pub fn facts(&mut self, id: &str) -> Option<&mut History> {
        self.by_id.get_mut(id).map(|history| &mut history.facts)
    }

    /// Notes where each changed enactment stands, so that finding the open ones reads no finished one.
    pub fn save(&self, last_number: u64) {
        let protocol = &self.system.protocol;
        let changed = self.changed();
        let rows = changed.map(|(id, Kept { facts, .. })| {
            [id.cell(), protocol.is_complete(facts, None).cell(), protocol.is_active(facts, id).cell()]
        });
        self.store.insert_all(
            "INSERT INTO guard_enactments (system, last, id, complete, active)",
            &[self.system.name.cell(), last_number.cell()],
            rows,
            "ON CONFLICT (system, id) DO UPDATE SET last = excluded.last, complete = excluded.complete, active = excluded.active",
        );
    }
}
