//! A transaction on PostgreSQL.
//!
//! Nothing outlasts a transaction on the server, no setting, lock or prepared statement, so a transaction
//! pooler can sit between. Statements therefore go as text, and those with no rows wait to share a round trip.

mod connection;
mod tls;
mod url;

use std::fmt::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

use onrecord_core::world::{Cell, Effect, Fault, FaultKind, Query, Rows};
use postgres_protocol::escape::escape_literal;
use tokio_postgres::SimpleQueryMessage;
use tokio_postgres::error::SqlState;

use self::connection::{Connection, Failure};
use self::url::Url;
use super::{PATIENCE, Transaction};
use crate::effects::other;

const MOST_IDLE: usize = 16;
/// PostgreSQL's text cannot hold a NUL. This character stands before `0` for one, and before `1` for itself.
const ESCAPE: &str = "\u{1}";

fn idle() -> MutexGuard<'static, Vec<Connection>> {
    static IDLE: Mutex<Vec<Connection>> = Mutex::new(Vec::new());
    let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    let pid = std::process::id();
    // After a fork, closing the parent's connection would end it for the parent too.
    idle.extract_if(.., |connection| connection.pid != pid).for_each(std::mem::forget);
    idle
}

pub fn close_idle() {
    idle().clear();
}

/// Only the server's main message, since its detail can quote a row.
fn fault(error: tokio_postgres::Error) -> Fault {
    match (error.as_db_error(), std::error::Error::source(&error)) {
        (Some(said), _) if *said.code() == SqlState::LOCK_NOT_AVAILABLE => Fault::new(FaultKind::Busy, said.message()),
        (Some(said), _) => other(said.message()),
        (None, Some(cause)) => other(format!("{error}: {cause}")),
        (None, None) => other(error.to_string()),
    }
}

fn literal(cell: &Cell) -> String {
    match cell {
        Cell::Null => "NULL".into(),
        Cell::Integer(number) => format!("({number})"),
        Cell::Real(number) => format!("'{number}'::float8"),
        Cell::Text(text) => escape_literal(&text.replace(ESCAPE, "\u{1}1").replace('\0', "\u{1}0")),
    }
}

fn cell(text: Option<&str>) -> Cell {
    text.map_or(Cell::Null, |text| {
        if text.contains(ESCAPE) {
            Cell::Text(text.replace("\u{1}0", "\0").replace("\u{1}1", ESCAPE))
        } else {
            Cell::Text(text.into())
        }
    })
}

/// Appends a statement with its parameters in their places. A value is never searched for further places.
fn fill(text: &mut String, Query { sql, parameters }: &Query) -> Effect<()> {
    let mut pieces = sql.split('?');
    text.extend(pieces.next());
    for piece in pieces {
        let (digits, rest) = piece.split_at(piece.find(|c: char| !c.is_ascii_digit()).unwrap_or(piece.len()));
        let value = digits.parse::<usize>().ok().and_then(|number| parameters.get(number.checked_sub(1)?));
        let _ = write!(text, "{}{rest}", literal(value.ok_or_else(|| other("a statement lacks a parameter"))?));
    }
    text.push(';');
    Ok(())
}

pub struct Open {
    url: Url,
    connection: Connection,
    /// Whether its connection has lain idle, and has not answered since.
    may_be_stale: bool,
    unsent: String,
}

impl Open {
    pub fn begin(location: &str, write: bool) -> Effect<Self> {
        let url = Url::parse(location)?;
        let kept = {
            let mut idle = idle();
            idle.iter().rposition(|connection| connection.server == url.server).map(|place| idle.remove(place))
        };
        let schema = &url.schema;
        let seconds = PATIENCE.as_secs();
        // A writer's snapshot must be later than its lock, and a commit must be on disk whatever the server's default.
        let unsent = if write {
            format!(
                "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL search_path = {schema}; SET LOCAL lock_timeout = '{seconds}s'; \
                 SET LOCAL idle_in_transaction_session_timeout = '{seconds}s'; SELECT pg_advisory_xact_lock({}), \
                 CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END;",
                url.lock_key()
            )
        } else {
            format!("BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL search_path = {schema};")
        };
        // Without statistics, the planner would gather and sort a whole mailbox for one page of it.
        let unsent = unsent + " SET LOCAL enable_bitmapscan = off;";
        Ok(Self {
            may_be_stale: kept.is_some(),
            connection: kept.map_or_else(|| Connection::open(&url), Ok)?,
            url,
            unsent,
        })
    }

    /// Sends what is waiting, and gives the rows of its last statement.
    fn flush(&mut self, commits: bool) -> Effect<Rows> {
        let text = std::mem::take(&mut self.unsent);
        let mut outcome = self.connection.query(&self.url, &text);
        let is_lost = |failure: &Failure| matches!(failure, Failure::Said(error) if error.as_db_error().is_none_or(|said| said.severity() == "FATAL"));
        // The database may have restarted. Nothing has been read or committed yet, so this can start again.
        if std::mem::take(&mut self.may_be_stale) && !commits && outcome.as_ref().is_err_and(is_lost) {
            self.connection = Connection::open(&self.url)?;
            outcome = self.connection.query(&self.url, &text);
        }
        let mut rows = Vec::new();
        for message in outcome.map_err(Failure::fault)? {
            match message {
                SimpleQueryMessage::RowDescription(_) => rows.clear(),
                SimpleQueryMessage::Row(row) => rows.push((0..row.len()).map(|column| cell(row.get(column))).collect()),
                _ => {}
            }
        }
        Ok(rows)
    }
}

impl Transaction for Open {
    fn execute(&mut self, queries: &[Query]) -> Effect<Vec<Rows>> {
        let each = |query: &Query| {
            fill(&mut self.unsent, query)?;
            if query.sql.starts_with("SELECT") { self.flush(false) } else { Ok(Vec::new()) }
        };
        queries.iter().map(each).collect()
    }

    fn end(mut self: Box<Self>, commit: bool) -> Effect<()> {
        self.unsent = if commit { std::mem::take(&mut self.unsent) + "COMMIT" } else { "ROLLBACK".into() };
        self.flush(commit)?;
        let mut idle = idle();
        idle.push(self.connection);
        let oldest = (idle.len() > MOST_IDLE).then(|| idle.remove(0));
        drop((idle, oldest));
        Ok(())
    }
}
