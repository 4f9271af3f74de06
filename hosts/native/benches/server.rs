//! Loads `onrecord serve` with 64 clients, beside the bare database doing the same writes.
//! docs/benchmarks.md has the method.

use std::error::Error;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::Barrier;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use onrecord::Onrecord;
use onrecord::api::mail::{CreateTokenRequest, SendRequest};

type Result<T = ()> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const CLIENTS: usize = 64;
const STREAMS: usize = 500;
const ROUNDS: usize = 3;
const ROUND: Duration = Duration::from_secs(5);
const WRITES: [&str; 3] = [
    "INSERT INTO mail_messages (id, thread, sender, created_at, urgent, envelope) VALUES ($1, $1, 'agent:a', '2026-01-01T00:00:00.000Z', 0, $2)",
    "INSERT INTO mail_deliveries (id, message, recipient, via, state, updated_at) \
     VALUES ($1, $1, 'human:owner', 'direct', 'notified', '2026-01-01T00:00:00.000Z')",
    "UPDATE mail_store SET last_id = $1",
];

/// Sends a second, and the 99th percentile in milliseconds.
type Figures = (f64, f64);

/// Each client sends its next as soon as the last is acknowledged.
fn load<S: FnMut() -> Result + Send>(connect: impl Fn() -> Result<S>) -> Result<Figures> {
    let clients = (0..CLIENTS).map(|_| connect()).collect::<Result<Vec<_>>>()?;
    let gate = Barrier::new(CLIENTS);
    let run = |mut send: S| {
        gate.wait();
        let started = Instant::now();
        let mut times = Vec::new();
        while started.elapsed() < ROUND {
            let sent = Instant::now();
            send()?;
            times.push(sent.elapsed());
        }
        Ok(times)
    };
    let started = Instant::now();
    let times = std::thread::scope(|scope| {
        let threads = Vec::from_iter(clients.into_iter().map(|client| scope.spawn(|| run(client))));
        threads.into_iter().map(|thread| thread.join().map_err(|_| "a client panicked")?).collect::<Result<Vec<_>>>()
    });
    let mut times = times?.concat();
    let rate = times.len() as f64 / started.elapsed().as_secs_f64();
    let place = times.len() * 99 / 100;
    Ok((rate, times.select_nth_unstable(place).1.as_secs_f64() * 1e3))
}

fn over_http<'a>(address: &str, request: &'a str) -> Result<impl FnMut() -> Result + use<'a>> {
    let mut stream = BufReader::new(TcpStream::connect(address)?);
    let mut line = String::new();
    Ok(move || {
        stream.get_mut().write_all(request.as_bytes())?;
        let mut length = 0;
        while line != "\r\n" {
            line.clear();
            if stream.read_line(&mut line)? == 0 || (line.starts_with("HTTP") && !line.contains(" 201 ")) {
                return Err(format!("a send failed: {line}").into());
            }
            length = line.strip_prefix("content-length:").map_or(Ok(length), |digits| digits.trim().parse())?;
        }
        line.clear();
        Ok(stream.read_exact(&mut vec![0; length])?)
    })
}

fn next_id() -> String {
    static LAST: AtomicU64 = AtomicU64::new(0);
    format!("m-1{:025}", LAST.fetch_add(1, Ordering::Relaxed))
}

fn on_sqlite<'a>(path: &str, envelope: &'a str) -> Result<impl FnMut() -> Result + use<'a>> {
    let mut connection = rusqlite::Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(60))?;
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON")?;
    Ok(move || {
        let transaction = connection.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        let id = next_id();
        for (sql, count) in WRITES.into_iter().zip([2, 1, 1]) {
            transaction
                .prepare_cached(sql)?
                .execute(rusqlite::params_from_iter([&*id, envelope].iter().take(count)))?;
        }
        Ok(transaction.commit()?)
    })
}

fn on_postgres<'a>(url: &str, envelope: &'a str) -> Result<impl FnMut() -> Result + use<'a>> {
    let mut client = postgres::Client::connect(url, postgres::NoTls)?;
    client.batch_execute("SET search_path = bench_bare; SET synchronous_commit = on")?;
    let [message, delivery, last] = WRITES.map(|sql| client.prepare(sql));
    let message = message?;
    let delivery = delivery?;
    let last = last?;
    Ok(move || {
        let mut transaction = client.transaction()?;
        let id = next_id();
        transaction.execute(&message, &[&id, &envelope])?;
        transaction.execute(&delivery, &[&id])?;
        transaction.execute(&last, &[&id])?;
        Ok(transaction.commit()?)
    })
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Server {
    /// The share of a core that it uses over one round, as Linux counts it in hundredths of a second.
    fn busy_percent(&self) -> Result<f64> {
        let used = || -> Result<u64> {
            let status = std::fs::read_to_string(format!("/proc/{}/stat", self.0.id()))?;
            Ok(status.split(' ').skip(13).take(2).map(str::parse::<u64>).sum::<std::result::Result<u64, _>>()?)
        };
        let before = used()?;
        std::thread::sleep(ROUND);
        Ok((used()? - before) as f64 / ROUND.as_secs_f64())
    }

    fn resident_mib(&self) -> Result<f64> {
        let output = Command::new("ps").args(["-o", "rss=", "-p", &self.0.id().to_string()]).output()?;
        Ok(String::from_utf8(output.stdout)?.trim().parse::<f64>()? / 1024.0)
    }
}

/// Streams of agents to whom nothing is sent. A token may hold 64.
fn idle_streams(address: &str, tokens: &[String]) -> Result<Vec<TcpStream>> {
    let open = |token: &String| {
        let mut stream = TcpStream::connect(address)?;
        write!(stream, "GET /api/events HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n\r\n")?;
        let mut status = [0; 12];
        stream.read_exact(&mut status)?;
        if status.ends_with(b"200") { Ok(stream) } else { Err("a stream was refused".into()) }
    };
    tokens.iter().cycle().take(STREAMS).map(open).collect()
}

/// Prints one row, and says whether it meets the targets.
fn compare(
    name: &str,
    program: &str,
    target: f64,
    [ours, bare]: [String; 2],
    floor: impl Fn(&str) -> Result<Figures>,
) -> Result<bool> {
    let onrecord = Onrecord::new();
    let body = "The nightly build passed. ".repeat(8);
    let first = onrecord.call(&SendRequest::default().store(bare).to(["human:owner".to_owned()]).body(&*body))?;
    let token = onrecord.call(&CreateTokenRequest::default().store(ours.clone()).address("agent:a"))?.secret;
    let idle = |number| {
        onrecord.call(&CreateTokenRequest::default().store(ours.clone()).address(format!("agent:idle{number}")))
    };
    let idle = (0..10).map(|number| Ok(idle(number)?.secret)).collect::<Result<Vec<_>>>()?;
    onrecord::close_stores();
    let options = ["serve", "--listen", "127.0.0.1:0", "--rate", "1000000", "--store", &ours];
    let mut server = Server(Command::new(program).args(options).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?);
    let line =
        BufReader::new(server.0.stdout.take().ok_or("no output")?).lines().next().ok_or("it did not start")??;
    let address = line.rsplit('/').next().unwrap_or_default();
    let body = format!(r#"{{"to":["human:owner"],"body":"{body}"}}"#);
    let request = format!(
        "POST /api/messages HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    let mut served = Vec::new();
    let mut floors = Vec::new();
    let mut memory = Vec::new();
    let mut watched = Vec::new();
    let mut busy = 0.0_f64;
    for _ in 0..ROUNDS {
        served.push(load(|| over_http(address, &request))?);
        memory.push(server.resident_mib()?);
        floors.push(floor(&serde_json::to_string(&first.message)?)?);
        let streams = idle_streams(address, &idle)?;
        busy = busy.max(server.busy_percent()?);
        watched.push(load(|| over_http(address, &request))?);
        drop(streams);
    }
    let [(rate, slow), (floor_rate, floor_slow), (watched_rate, _)] = [served, floors, watched]
        .map(|mut rounds| *rounds.select_nth_unstable_by(ROUNDS / 2, |one, other| one.0.total_cmp(&other.0)).1);
    let shown = Vec::from_iter(memory.iter().map(|size| format!("{size:.0}"))).join(", ");
    println!(
        "| {name} | {rate:.0} | {slow:.0} ms | {floor_rate:.0}, {floor_slow:.0} ms | {:.2} | {:.2} | {busy:.1}% | {shown} MiB |",
        rate / floor_rate,
        watched_rate / rate
    );
    let is_steady = memory.last() <= memory.get(1).map(|second| second * 1.2).as_ref();
    Ok(rate >= floor_rate * target && watched_rate >= rate * 0.8 && busy < 5.0 && is_steady)
}

fn main() -> Result {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    let [program, url] = words.as_slice() else { return Err("usage: make bench-server POSTGRES=URL".into()) };
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let file = |name| folder.path().join(name).display().to_string();
    println!(
        "| Store | Sends a second | 99th percentile | The bare database | Ratio | With 500 idle streams | Idle, of a core | Memory after each round |\n|---|--:|--:|---|--:|--:|--:|---|"
    );
    let embedded = compare("SQLite", program, 0.8, ["ours", "bare"].map(file), |envelope| {
        load(|| on_sqlite(&file("bare"), envelope))
    })?;
    let schemas =
        ["ours", "bare"].map(|name| format!("{url}{}schema=bench_{name}", if url.contains('?') { '&' } else { '?' }));
    let shared = compare("PostgreSQL", program, 1.0, schemas, |envelope| load(|| on_postgres(url, envelope)));
    postgres::Client::connect(url, postgres::NoTls)?
        .batch_execute("DROP SCHEMA IF EXISTS bench_ours, bench_bare CASCADE")?;
    if shared? && embedded { Ok(()) } else { Err("a target is missed".into()) }
}
