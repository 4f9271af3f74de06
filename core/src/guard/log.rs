//! The append-only log. Its accepted messages are the histories, so nothing else has to be kept in step with it.

use serde::Serialize;

use super::values::Payload;
use crate::api::guard::{BlockReason, GuardEntry, GuardEntryKind, GuardLog, MoveAction};
use crate::base::refusal::{Code, Result};
use crate::base::store::{Parameter, Row, Transaction, cells, to_json};
use crate::base::{json, text};
use crate::world::Cell;

pub const MOST_ENTRIES: u64 = 1000;
const COLUMNS: &str = "number, at, system, kind, enactment, entry";

/// A message's part of a [`GuardEntry`], borrowed since there are so many.
#[derive(Serialize)]
pub struct Said<'a> {
    pub role: &'a str,
    pub message: &'a str,
    pub payload: &'a Payload,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<MoveAction>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub to: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mail: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<BlockReason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<&'a str>,
    /// Tells this entry of a long history from any other that might come to have its number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mark: Option<&'a str>,
}

/// An entry's kind, enactment and JSON.
pub type Line = [Cell; 3];

pub fn line(kind: GuardEntryKind, enactment: Option<&str>, entry: &impl Serialize) -> Line {
    let kind = if kind == GuardEntryKind::Accepted { "accepted".into() } else { json::name(&kind) };
    [Cell::Text(kind), enactment.map_or(Cell::Null, |id| Cell::Text(id.into())), Cell::Text(to_json(entry))]
}

pub fn last_number(store: &Transaction<'_>) -> Result<u64> {
    store.count("SELECT max(number) FROM guard_log", Vec::new())
}

/// Gives the number of the last. Writers run one at a time, so numbers rise in commit order.
pub fn append(store: &Transaction<'_>, system: &str, now_ms: u64, lines: Vec<Line>) -> Result<u64> {
    let before = last_number(store)?;
    let count = lines.len() as u64;
    let numbered = lines
        .into_iter()
        .zip(before + 1..)
        .map(|([kind, enactment, entry], number)| [Cell::Integer(number.cast_signed()), kind, enactment, entry]);
    let insert = "INSERT INTO guard_log (at, system, number, kind, enactment, entry)";
    store.insert_all(insert, &[text::timestamp(now_ms).cell(), system.cell()], numbered, "");
    Ok(before + count)
}

/// Appends something that is no message, and gives it as it will be read.
pub fn note(store: &Transaction<'_>, run: &str, now_ms: u64, entry: &GuardEntry) -> Result<GuardEntry> {
    let mut stored = crate::base::json::value_of(entry);
    if let Some(members) = stored.as_object_mut() {
        members.retain(|key, _| !COLUMNS.split(", ").any(|name| name == key));
    }
    let number = append(store, run, now_ms, vec![line(entry.kind, None, &stored)])?;
    Ok(GuardEntry { number, at: text::timestamp(now_ms), system: run.into(), ..entry.clone() })
}

fn entry(row: &Row) -> Result<GuardEntry> {
    let number = row.number(0);
    let at = row.text(1);
    let system = row.text(2);
    let kind = row.choice(3)?;
    Ok(GuardEntry { number, at, system, kind, enactment: row.optional(4), ..row.json(5)? })
}

#[derive(Clone, Copy, Default)]
pub struct Filter<'a> {
    /// A system, or a run with the systems under its name.
    pub system: Option<&'a str>,
    pub enactment: Option<&'a str>,
    pub before: Option<u64>,
}

/// The entries after a number, or else the latest.
pub fn page(store: &Transaction<'_>, filter: Filter<'_>, after: Option<u64>, limit: u64) -> Result<GuardLog> {
    if !(1..=MOST_ENTRIES).contains(&limit) {
        return Err(Code::BadRequest.on("limit", format!("the limit must be from 1 to {MOST_ENTRIES}")));
    }
    let last = last_number(store)?.min(filter.before.map_or(u64::MAX, |before| before.saturating_sub(1)));
    let sql = format!(
        "SELECT {COLUMNS} FROM guard_log WHERE number > ?1 AND number <= ?2 \
         AND (?3 = '' OR system = ?3 OR substr(system, 1, length(?3) + 1) = ?3 || '/') AND (?4 = '' OR enactment = ?4) \
         ORDER BY number {} LIMIT ?5",
        if after.is_some() { "ASC" } else { "DESC" }
    );
    let system = filter.system.unwrap_or_default();
    let enactment = filter.enactment.unwrap_or_default();
    let rows = store.rows(&sql, cells![after.unwrap_or(0), last, system, enactment, limit])?;
    let mut entries = rows.iter().map(entry).collect::<Result<Vec<_>>>()?;
    entries.sort_by_key(|entry| entry.number);
    let is_full = after.is_some() && entries.len() as u64 == limit;
    Ok(GuardLog { cursor: entries.last().filter(|_| is_full).map_or(last, |entry| entry.number), entries })
}

/// Deletes what no rule needs any more, if it is from before `cutoff`: each entry that is not an accepted message, and
/// each enactment in which nothing more can be sent. Gives how many entries. A run's stay, since it is resumed from them.
pub fn prune(store: &Transaction<'_>, cutoff: &str, dry_run: bool) -> Result<u64> {
    let no_run = |table: &str| {
        format!(
            "NOT EXISTS (SELECT 1 FROM guard_runs r WHERE r.name = {table}.system OR substr({table}.system, 1, length(r.name) + 1) = r.name || '/')"
        )
    };
    // The last entry stays, with its enactment, so that no number is used twice.
    let newest = store.count(
        "SELECT max(number) FROM guard_log WHERE at <= ?1 AND number < ?2",
        cells![cutoff, last_number(store)?],
    )?;
    let over = format!(
        "FROM guard_enactments WHERE active = 0 AND complete = 1 AND last <= ?1 AND {}",
        no_run("guard_enactments")
    );
    let old = format!(
        "FROM guard_log WHERE number <= ?1 AND {} AND (kind <> 'accepted' OR (system, enactment) IN (SELECT system, id {over}))",
        no_run("guard_log")
    );
    let count = store.count(&format!("SELECT count(*) {old}"), cells![newest])?;
    for rows in [old, over].iter().filter(|_| !dry_run) {
        store.run(&format!("DELETE {rows}"), cells![newest]);
    }
    Ok(count)
}
