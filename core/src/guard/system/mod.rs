//! A system: one protocol, fixed when it is first used, with histories of its own in the store.

mod credentials;
mod histories;
mod judge;
mod remembered;

use std::collections::BTreeMap;

use self::histories::Histories;
pub use self::judge::{Batch, Judge, PayloadChecks};
use super::file::File;
use super::protocol::{Protocol, suggestion};
use crate::api::guard::{Enactment, GuardedSystem};
use crate::base::refusal::{Code, Result};
use crate::base::store::{Transaction, cells, to_json};
use crate::base::text::secrets::Scanner;

const MOST_SHOWN: u64 = 100;

/// The enactments that a status describes.
pub enum Which<'a> {
    One(&'a str),
    /// The latest in which something may be sent, and the latest dead ends.
    Latest,
    /// All in which something may be sent.
    Active,
}

pub struct System {
    pub name: String,
    pub text: String,
    pub protocol: Box<dyn Protocol>,
    /// If it is a mail channel, the address that plays each role.
    pub addresses: BTreeMap<String, String>,
}

pub fn names(store: &Transaction<'_>) -> Result<Vec<String>> {
    store.texts("SELECT name FROM guard_systems ORDER BY name", Vec::new())
}

impl System {
    pub fn new(name: Option<&str>, file: File, protocol: Option<&str>) -> Result<Self> {
        let (text, protocol) = file.narrow(protocol)?;
        let name = name.unwrap_or(protocol.name()).to_owned();
        if name.trim().is_empty() || name.len() > 200 || name.contains(char::is_control) {
            return Err(Code::BadRequest.on("system", "a system's name is one line of at most 200 bytes"));
        }
        Ok(Self { name, text, protocol, addresses: BTreeMap::new() })
    }

    pub fn find(store: &Transaction<'_>, name: &str) -> Result<Option<Self>> {
        let Some(row) =
            store.row("SELECT protocol, source, addresses FROM guard_systems WHERE name = ?1", cells![name])?
        else {
            return Ok(None);
        };
        let system = Self::new(Some(name), File::parse(name, &row.text(1))?, Some(&row.text(0)))?;
        Ok(Some(Self { addresses: row.json(2)?, ..system }))
    }

    pub fn require(store: &Transaction<'_>, name: &str) -> Result<Self> {
        Self::find(store, name)?.map_or_else(|| Err(missing(name, &names(store)?)), Ok)
    }

    /// The stored system of this name, which must have this protocol; `None` if there is none yet.
    pub fn stored(&self, store: &Transaction<'_>) -> Result<Option<Self>> {
        match Self::find(store, &self.name)? {
            Some(stored) if stored.protocol.fingerprint() != self.protocol.fingerprint() => {
                let refusal = Code::ProtocolChanged
                    .refuse(format!("the system {} was begun under a different protocol", self.name));
                Err(refusal.hint("Its histories only make sense under that one. Use another name: --system NAME"))
            }
            None => Scanner::default().check_setting("system", &self.name).map(|()| None),
            stored => Ok(stored),
        }
    }

    pub fn save(&self, store: &Transaction<'_>) {
        store.run(
            "INSERT INTO guard_systems VALUES (?1, ?2, ?3, ?4) ON CONFLICT (name) DO UPDATE SET addresses = ?4",
            cells![self.name, self.protocol.name(), self.text.replace('\0', " "), to_json(&self.addresses)],
        );
    }

    pub fn check_role(&self, role: &str) -> Result<()> {
        let roles = self.protocol.roles();
        let refusal = || Code::BadRequest.on("role", format!("{} has no role {role:?}", self.protocol.name()));
        let known = roles.iter().any(|known| known == role).then_some(());
        known.ok_or_else(|| refusal().hint(suggestion(role, roles.iter().map(String::as_str))))
    }

    /// `is_shown` picks the roles whose enabled messages are given.
    pub fn status(
        &self,
        store: &Transaction<'_>,
        which: Which<'_>,
        is_shown: &dyn Fn(&str) -> bool,
    ) -> Result<GuardedSystem> {
        let mut histories = Histories::new(self, store);
        let (mut ids, mut idle) = match which {
            Which::One(id) => (vec![id.into()], Vec::new()),
            Which::Active => (histories.active(u32::MAX.into())?, Vec::new()),
            Which::Latest => (histories.active(MOST_SHOWN)?, histories.idle(MOST_SHOWN)?),
        };
        histories.load(ids.iter().chain(&idle))?;
        idle.retain(|id| histories.is_dead_end(id, is_shown));
        ids.extend(idle);
        let describe = |id: String| {
            let history = histories.get(&id);
            let mut enabled = self.protocol.enabled(history, &id, None);
            enabled.retain(|form| is_shown(&form.role));
            let complete = self.protocol.is_complete(history, None);
            let state = self.protocol.state(history);
            let dead_end = histories.is_dead_end(&id, is_shown);
            histories.has(&id).then_some(Enactment { id, complete, dead_end, state, enabled })
        };
        let counts =
            store.row("SELECT count(*), sum(complete) FROM guard_enactments WHERE system = ?1", cells![self.name])?;
        let (all, complete) = counts.map_or((0, 0), |row| (row.number(0), row.number(1)));
        Ok(GuardedSystem {
            name: self.name.clone(),
            protocol: self.protocol.name().into(),
            roles: self.addresses.clone(),
            complete,
            incomplete: all.saturating_sub(complete),
            enactments: ids.into_iter().filter_map(describe).collect(),
            inputs: self.protocol.inputs().into(),
            opening: histories.opening().into_iter().filter(|form| is_shown(&form.role)).collect(),
        })
    }
}

pub fn missing(name: &str, known: &[String]) -> crate::Refusal {
    let hint = match known {
        [] => "A system begins with guard watch, bind or enact.".into(),
        _ => suggestion(name, known.iter().map(String::as_str)),
    };
    Code::NotFound.on("system", format!("nothing here is called {name:?}")).hint(hint)
}
