//! Measures a durable send beside bare SQLite, and a page of an inbox at two sizes. docs/benchmarks.md has the method.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use onrecord::Onrecord;
use onrecord::api::mail::{AgentStatus, MailboxRequest, SendRequest, SetAgentRequest};
use rusqlite::Connection;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const MESSAGE: &str = "INSERT INTO mail_messages (id, thread, sender, created_at, urgent, envelope) \
    VALUES (?1, ?1, 'agent:a', '2026-01-01T00:00:00.000Z', 0, ?2)";
const DELIVERY: &str = "INSERT INTO mail_deliveries (id, message, recipient, via, state, updated_at) \
    VALUES (?1, ?1, 'human:owner', 'direct', ?2, '2026-01-01T00:00:00.000Z')";

/// Median microseconds of each action. They take turns, so that drift in the disk hits all alike.
fn medians<const N: usize>(runs: usize, actions: [&dyn Fn(usize) -> Result; N]) -> Result<[f64; N]> {
    let mut times = [(); N].map(|()| Vec::new());
    for run in 0..runs {
        for (action, times) in actions.iter().zip(&mut times) {
            let started = Instant::now();
            action(run)?;
            times.push(started.elapsed());
        }
    }
    Ok(times.map(|mut times| times.select_nth_unstable(runs / 2).1.as_secs_f64() * 1e6))
}

fn send(store: &Path) -> SendRequest {
    let request = SendRequest::default().store(store.display().to_string()).principal("agent:a".to_owned());
    request.to(["human:owner".to_owned()]).body("The nightly build passed. ".repeat(8))
}

/// Makes a store, and gives a bare connection to it with the envelope of its one message.
fn prepare(store: &Path) -> Result<(Connection, String)> {
    Onrecord::new().call(
        &SetAgentRequest::default().store(store.display().to_string()).agent("a").status(AgentStatus::Approved),
    )?;
    let envelope = serde_json::to_string(&Onrecord::new().call(&send(store))?.message)?;
    let connection = Connection::open(store)?;
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON")?;
    Ok((connection, envelope))
}

/// One transaction that writes the rows of these sends.
fn insert(
    (connection, envelope): &(Connection, String),
    numbers: std::ops::Range<usize>,
    state: fn(usize) -> &'static str,
) -> Result {
    connection.prepare_cached("BEGIN IMMEDIATE")?.execute([])?;
    for number in numbers.clone() {
        let id = format!("m-1{number:025}");
        connection.prepare_cached(MESSAGE)?.execute([&id, envelope])?;
        connection.prepare_cached(DELIVERY)?.execute([&id, state(number)])?;
    }
    connection.prepare_cached("UPDATE mail_store SET last_id = ?1")?.execute([format!("1{:025}", numbers.end)])?;
    connection.prepare_cached("COMMIT")?.execute([])?;
    Ok(())
}

fn main() -> Result {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let [ours, bare, small, large] = ["ours", "bare", "small", "large"].map(|name| folder.path().join(name));
    let onrecord = Onrecord::new();
    let request = send(&ours);
    let bare = prepare(&bare)?;
    prepare(&ours)?;
    let [sending, floor] = medians(
        3001,
        [&|_| Ok(onrecord.call(&request).map(drop)?), &|run| insert(&bare, run..run + 1, |_| "notified")],
    )?;

    for (store, size) in [(&small, 10_000), (&large, 1_000_000)] {
        insert(&prepare(store)?, 0..size, |number| if number % 10 == 0 { "notified" } else { "read" })?;
    }
    let page = |store: &Path| {
        let found = onrecord.call(&MailboxRequest::default().store(store.display().to_string()))?.entries.len();
        if found == 50 { Ok(()) } else { Err("the page is not full".into()) }
    };
    let [few, many] = medians(501, [&|_| page(&small), &|_| page(&large)])?;

    println!("| Measure | onrecord | Beside | Target |\n|---|--:|---|---|");
    println!(
        "| A durable send | {sending:.0} µs | bare SQLite {floor:.0} µs, {:.2} times | 2 times |",
        sending / floor
    );
    println!(
        "| 50 unread of 1,000,000 messages | {many:.0} µs | of 10,000: {few:.0} µs, {:.2} times | 2 times |",
        many / few
    );
    if sending > 2.0 * floor || many > 2.0 * few { Err("a target is missed".into()) } else { Ok(()) }
}
