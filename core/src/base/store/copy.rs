//! Copies a store into an empty one, of either kind.
//!
//! A call has one transaction at a time, so it goes page by page. The target refuses all use until
//! both stores have been read again and found to hold what was copied.

use super::schema::{SHARED, TABLES};
use super::{Row, Transaction, cells, location};
use crate::base::digest;
use crate::base::refusal::{Code, Result};
use crate::world::{Cell, World};

/// The target's last id until the copy is checked.
pub const UNFINISHED: &str = "copying";
const PAGE: usize = 200;

type Table = [&'static str; 3];

fn begin<'t>(world: &'t dyn World, location: &'t str, write: bool) -> Result<(Transaction<'t>, Row)> {
    Transaction::open(world, location, write, &SHARED)
}

fn columns([_, key, rest]: &Table) -> String {
    if rest.is_empty() { (*key).into() } else { format!("{key}, {rest}") }
}

fn places(numbers: std::ops::Range<usize>) -> String {
    Vec::from_iter(numbers.map(|number| format!("?{}", number + 1))).join(", ")
}

/// Passes each page to `take`, outside any transaction, and gives a digest of them all.
fn walk(world: &dyn World, store: &str, mut take: impl FnMut(&Table, Vec<Row>) -> Result<()>) -> Result<String> {
    let mut sum = String::new();
    for table @ [name, key, _] in TABLES {
        let mut after = Vec::new();
        loop {
            let condition =
                if after.is_empty() { "1 = 1".into() } else { format!("({key}) > ({})", places(0..after.len())) };
            let sql = format!("SELECT {} FROM {name} WHERE {condition} ORDER BY {key} LIMIT {PAGE}", columns(table));
            let rows = begin(world, store, false)?.0.rows(&sql, after)?;
            let Some(Row(last)) = rows.last() else { break };
            after = last.iter().take(key.split(", ").count()).cloned().collect();
            let text = |cell: &Cell| match cell {
                Cell::Integer(number) => Some(number.to_string()),
                Cell::Text(text) => Some(text.clone()),
                _ => None,
            };
            let page = Vec::from_iter(rows.iter().flat_map(|Row(cells)| cells).map(text));
            sum = digest::sha256(crate::base::store::to_json(&(&sum, name, page)));
            take(table, rows)?;
        }
    }
    Ok(sum)
}

fn clear(world: &dyn World, target: &str) -> Result<()> {
    let (store, header) = begin(world, target, true)?;
    for [name, ..] in TABLES {
        if header.text(2) != UNFINISHED && store.row(&format!("SELECT 1 FROM {name} LIMIT 1"), Vec::new())?.is_some() {
            let shown = location::shown(target);
            return Err(Code::AlreadyExists.refuse(format!("the store at {shown} is not empty")));
        }
        store.run(&format!("DELETE FROM {name}"), Vec::new());
    }
    store.run("UPDATE mail_store SET last_id = ?1", cells![UNFINISHED]);
    store.commit()
}

#[derive(Default)]
pub struct Counts {
    pub messages: u64,
    pub rows: u64,
}

pub fn copy(world: &dyn World, source: &str, target: &str) -> Result<Counts> {
    let header = || Transaction::with_header(world, source, false).map(|(_, header)| (header.text(1), header.text(2)));
    let before = header()?;
    let mut copied = Counts::default();
    clear(world, target)?;
    let sum = walk(world, source, |table @ [name, ..], rows| {
        world.sleep(0)?;
        copied.rows += rows.len() as u64;
        copied.messages += if *name == "mail_messages" { rows.len() as u64 } else { 0 };
        let width = rows.first().map_or(0, |Row(cells)| cells.len());
        let values = Vec::from_iter((0..rows.len()).map(|row| places(row * width..(row + 1) * width))).join("), (");
        let store = begin(world, target, true)?.0;
        let cells = rows.into_iter().flat_map(|Row(cells)| cells).collect();
        store.run(&format!("INSERT INTO {name} ({}) VALUES ({values})", columns(table)), cells);
        store.commit()
    })?;
    if walk(world, target, |_, _| Ok(()))? != sum || walk(world, source, |_, _| Ok(()))? != sum || header()? != before {
        let refusal = Code::Conflict.refuse("a store was written to during the copy");
        return Err(refusal.hint("Stop all that uses it, and repeat this command."));
    }
    let store = begin(world, target, true)?.0;
    for [name, ..] in TABLES.iter().filter(|[_, key, _]| *key == "number" && location::is_postgres(target)) {
        store.run(
            &format!("SELECT setval(pg_get_serial_sequence('{name}', 'number'), max(number)) FROM {name}"),
            Vec::new(),
        );
    }
    store.run("UPDATE mail_store SET settings = ?1, last_id = ?2", cells![before.0, before.1]);
    store.commit().map(|()| copied)
}
