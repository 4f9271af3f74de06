//! One transaction on the store. Its writes are batched, and dropping it rolls them back.

use std::cell::{Cell as Slot, RefCell};
use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::schema::MIGRATIONS;
use super::{ids, wording};
use crate::api::mail::{Hook, MailSettings, Profile};
use crate::refusal::{Code, Refusal, Result};
use crate::world::{Cell, Effect, FaultKind, Query, World};

/// A statement's parameters.
macro_rules! cells {
    ($($value:expr),* $(,)?) => { vec![$(super::store::Parameter::cell(&$value)),*] };
}
pub(super) use cells;

pub trait Parameter {
    fn cell(&self) -> Cell;
}

impl Parameter for str {
    fn cell(&self) -> Cell {
        Cell::Text(self.into())
    }
}

impl Parameter for String {
    fn cell(&self) -> Cell {
        self.as_str().cell()
    }
}

impl Parameter for u64 {
    fn cell(&self) -> Cell {
        Cell::Integer((*self).try_into().unwrap_or(i64::MAX))
    }
}

impl Parameter for bool {
    fn cell(&self) -> Cell {
        Cell::Integer((*self).into())
    }
}

impl<T: Parameter + ?Sized> Parameter for &T {
    fn cell(&self) -> Cell {
        T::cell(self)
    }
}

impl<T: Parameter> Parameter for Option<T> {
    fn cell(&self) -> Cell {
        self.as_ref().map_or(Cell::Null, T::cell)
    }
}

pub struct Row(Vec<Cell>);

impl Row {
    pub fn optional(&self, column: usize) -> Option<String> {
        if let Some(Cell::Text(text)) = self.0.get(column) { Some(text.clone()) } else { None }
    }

    pub fn text(&self, column: usize) -> String {
        self.optional(column).unwrap_or_default()
    }

    pub fn number(&self, column: usize) -> u64 {
        if let Some(Cell::Integer(number)) = self.0.get(column) { number.unsigned_abs() } else { 0 }
    }

    pub fn json<T: DeserializeOwned>(&self, column: usize) -> Result<T> {
        serde_json::from_str(&self.text(column)).map_err(damaged)
    }

    /// An enum, stored by its name.
    pub fn choice<T: DeserializeOwned>(&self, column: usize) -> Result<T> {
        serde_json::from_value(self.text(column).into()).map_err(damaged)
    }
}

fn damaged(error: serde_json::Error) -> Refusal {
    Code::Io.refuse(format!("a row of the mail store is damaged: {error}"))
}

pub fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// What hooks have said so far, by hook and subject.
pub type Replies = BTreeMap<(&'static str, String), Result<Value, String>>;

pub struct Transaction<'t> {
    world: &'t dyn World,
    location: &'t str,
    pub settings: MailSettings,
    pub now_ms: u64,
    last_id: Slot<u128>,
    drew_ids: Slot<bool>,
    pending: RefCell<Vec<Query>>,
    is_open: bool,
    pub replies: Replies,
    /// The hook that has to be asked, outside any transaction, before this one is tried again.
    pub wanted: RefCell<Option<((&'static str, String), Hook)>>,
}

impl<'t> Transaction<'t> {
    fn raw(world: &'t dyn World, location: &'t str, write: bool) -> Result<Self> {
        let (settings, last_id, drew_ids, pending, replies, wanted) = Default::default();
        let mut transaction =
            Self { world, location, settings, now_ms: 0, last_id, drew_ids, pending, is_open: false, replies, wanted };
        let begun = world.begin(location, write);
        transaction.is_open = true;
        transaction.checked(begun).map(|()| transaction)
    }

    /// Makes or migrates the store first, if it needs that.
    pub fn begin(world: &'t dyn World, location: &'t str, write: bool) -> Result<Self> {
        let mut transaction = Self::raw(world, location, write)?;
        if transaction.read_header().ok() != Some(MIGRATIONS.len()) {
            drop(transaction);
            Self::raw(world, location, true)?.migrate()?;
            transaction = Self::raw(world, location, write)?;
            transaction.read_header()?;
        }
        Ok(transaction)
    }

    /// Gives the store's format.
    fn read_header(&mut self) -> Result<usize> {
        let header = self.row("SELECT format, settings, last_id FROM mail_store", Vec::new())?;
        let header = header.ok_or_else(|| Code::Io.refuse("the mail store has lost its settings"))?;
        (self.settings, self.last_id) = (header.json(1)?, ids::decode(&header.text(2)).unwrap_or(0).into());
        Ok(header.number(0) as usize)
    }

    fn migrate(self) -> Result<()> {
        let tables = self.texts("SELECT name FROM sqlite_schema WHERE type = 'table'", Vec::new())?;
        let format = match tables.iter().any(|name| name == "mail_store") {
            true => self.count("SELECT format FROM mail_store", Vec::new())?,
            false if tables.is_empty() => 0,
            false => return Err(Code::UnknownFormat.refuse(format!("{} is another program's database", self.location))),
        };
        let Some(due) = MIGRATIONS.get(format as usize..) else {
            return Err(Code::UnknownFormat
                .refuse(format!("{} is from a newer onrecord", self.location))
                .hint("Upgrade onrecord."));
        };
        due.iter()
            .flat_map(|migration| migration.split(';'))
            .for_each(|statement| self.run(statement.trim(), Vec::new()));
        self.run("UPDATE mail_store SET format = ?1", vec![(MIGRATIONS.len() as u64).cell()]);
        self.commit()
    }

    fn checked<T>(&self, effect: Effect<T>) -> Result<T> {
        effect.map_err(|fault| match fault.kind {
            FaultKind::Busy => {
                Code::Unavailable.refuse(format!("the mail store {} stayed locked", self.location)).hint("Try again.")
            }
            _ => fault.doing(format_args!("use the mail store {}", self.location)),
        })
    }

    /// Queues a write. It runs with the next read, or with the commit.
    pub fn run(&self, sql: &str, parameters: Vec<Cell>) {
        self.pending.borrow_mut().push(Query { sql: sql.into(), parameters });
    }

    pub fn rows(&self, sql: &str, parameters: Vec<Cell>) -> Result<Vec<Row>> {
        self.run(sql, parameters);
        Ok(self.checked(self.world.execute(&self.pending.take()))?.pop().into_iter().flatten().map(Row).collect())
    }

    pub fn row(&self, sql: &str, parameters: Vec<Cell>) -> Result<Option<Row>> {
        Ok(self.rows(sql, parameters)?.into_iter().next())
    }

    pub fn texts(&self, sql: &str, parameters: Vec<Cell>) -> Result<Vec<String>> {
        Ok(self.rows(sql, parameters)?.iter().filter_map(|row| row.optional(0)).collect())
    }

    pub fn count(&self, sql: &str, parameters: Vec<Cell>) -> Result<u64> {
        Ok(self.row(sql, parameters)?.map_or(0, |row| row.number(0)))
    }

    pub fn commit(mut self) -> Result<()> {
        if self.drew_ids.get() {
            self.run("UPDATE mail_store SET last_id = ?1", vec![ids::encode(self.last_id.get()).cell()]);
        }
        if !self.pending.borrow().is_empty() {
            self.checked(self.world.execute(&self.pending.take()))?;
        }
        self.checked(self.world.end(true))?;
        self.is_open = false;
        Ok(())
    }

    /// The id `drawn`, unless another process has passed it. Writers run one at a time, so ids rise in commit order.
    pub fn new_id(&self, prefix: &str, drawn: u128) -> String {
        self.last_id.set(drawn.max(self.last_id.get().saturating_add(1)));
        self.drew_ids.set(true);
        format!("{prefix}-{}", ids::encode(self.last_id.get()))
    }

    pub fn profile(&self) -> Profile {
        self.settings.profile
    }

    pub fn now(&self) -> String {
        wording::timestamp(self.now_ms)
    }

    /// The start of the guardrails' window.
    pub fn an_hour_ago(&self) -> String {
        wording::timestamp(self.now_ms.saturating_sub(3_600_000))
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        // The host rolls it back at the end of the call if this fails.
        if self.is_open {
            let _ = self.world.end(false);
        }
    }
}
