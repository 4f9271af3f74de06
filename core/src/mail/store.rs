//! A transaction as mail sees it: with the store's settings, its ids, and what hooks have said.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use serde_json::Value;

use super::ids;
use crate::api::mail::{Hook, MailSettings, Profile};
use crate::base::refusal::Result;
pub(super) use crate::base::store::{Row, cells, to_json};
use crate::base::{store, text};
use crate::world::World;

/// What hooks have said so far, by hook and subject.
pub type Replies = BTreeMap<(&'static str, String), Result<Value, String>>;

pub struct Transaction<'t> {
    store: store::Transaction<'t>,
    pub settings: MailSettings,
    pub now_ms: u64,
    last_id: Cell<u128>,
    drew_ids: Cell<bool>,
    pub replies: Replies,
    /// The hook that has to be asked, outside any transaction, before this one is tried again.
    pub wanted: RefCell<Option<((&'static str, String), Hook)>>,
}

impl<'t> std::ops::Deref for Transaction<'t> {
    type Target = store::Transaction<'t>;

    fn deref(&self) -> &Self::Target {
        &self.store
    }
}

impl<'t> Transaction<'t> {
    pub fn begin(world: &'t dyn World, location: &'t str, write: bool) -> Result<Self> {
        let (store, header) = store::Transaction::with_header(world, location, write)?;
        let (now_ms, drew_ids, replies, wanted) = Default::default();
        let settings = header.json(1)?;
        let last_id = ids::decode(&header.text(2)).unwrap_or(0).into();
        Ok(Self { store, settings, now_ms, last_id, drew_ids, replies, wanted })
    }

    pub fn roll_back(self) -> Result<()> {
        self.store.roll_back()
    }

    pub fn commit(self) -> Result<()> {
        if self.drew_ids.get() {
            self.run("UPDATE mail_store SET last_id = ?1", cells![ids::encode(self.last_id.get())]);
        }
        self.store.commit()
    }

    /// The id `drawn`, unless another process has passed it. Writers run one at a time, so ids rise in commit order.
    pub fn new_id(&self, prefix: &str, drawn: u128) -> String {
        format!("{prefix}-{}", self.next_number(drawn))
    }

    /// The same with no prefix. Messages, deliveries and their changes share this one order.
    pub fn next_number(&self, drawn: u128) -> String {
        self.last_id.set(drawn.max(self.last_id.get().saturating_add(1)));
        self.drew_ids.set(true);
        self.last_number()
    }

    pub fn last_number(&self) -> String {
        ids::encode(self.last_id.get())
    }

    pub fn profile(&self) -> Profile {
        self.settings.profile
    }

    pub fn now(&self) -> String {
        text::timestamp(self.now_ms)
    }

    /// The start of the guardrails' window.
    pub fn an_hour_ago(&self) -> String {
        text::timestamp(self.now_ms.saturating_sub(3_600_000))
    }
}
