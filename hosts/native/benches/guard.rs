//! Our side of bench/guard.py, which has the method. It prints one JSON value.

use std::error::Error;
use std::time::Instant;

use onrecord::Onrecord;
use onrecord::api::guard::CheckRequest;
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

/// The median seconds to read, parse and check each protocol of a file, or null for one that is undecided.
fn check(file: &str) -> Result<Value> {
    let request = CheckRequest::default().file(file.to_owned());
    let names = Onrecord::new().call(&request).map(|check| check.protocols).unwrap_or_default();
    let time = |name: String| {
        let request = request.clone().protocol(name.clone());
        let once = |_| {
            let started = Instant::now();
            let check = Onrecord::new().call(&request).ok()?;
            check
                .protocols
                .iter()
                .all(|each| each.safe.and(each.live).is_some())
                .then(|| started.elapsed().as_secs_f64())
        };
        (name, (0..11).map(once).collect::<Option<_>>().map(median))
    };
    Ok(names.into_iter().map(|report| time(report.name)).collect())
}

/// Messages a second. `enactment` is a list of messages in which `#` stands for its number.
fn rate(file: &str, enactment: &str, store: &str, numbers: std::ops::Range<usize>, batch: usize) -> Result<f64> {
    let mut messages = Vec::new();
    for number in numbers {
        messages.extend(serde_json::from_str::<Vec<Value>>(&enactment.replace('#', &format!("{number:07}")))?);
    }
    let time = |messages: &[Value]| {
        let request = json!({ "file": file, "store": store, "messages": messages, "independent": true }).to_string();
        let started = Instant::now();
        let answer = Onrecord::new().call_json("guard.submit", &request)?;
        let rate = messages.len() as f64 / started.elapsed().as_secs_f64();
        if answer.starts_with(r#"{"ok":true"#) { Ok(rate) } else { Err("a message was blocked".into()) }
    };
    messages.chunks(batch).map(time).collect::<Result<_>>().map(median)
}

fn rates(file: &str, enactment: &str) -> Result<Value> {
    rate(file, enactment, ":memory:old", 0..100_000, 1000)?;
    let mut new = Vec::new();
    let mut old = Vec::new();
    for round in 0..21 {
        let numbers = 100_000 + round * 1000..101_000 + round * 1000;
        new.push(rate(file, enactment, &format!(":memory:new{round}"), numbers.clone(), 1000)?);
        old.push(rate(file, enactment, ":memory:old", numbers, 1000)?);
    }
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let durable = rate(file, enactment, &folder.path().join("store").display().to_string(), 0..500, 1)?;
    Ok(json!({ "new": median(new), "old": median(old), "durable": durable }))
}

fn main() -> Result<()> {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    let figures = match words.as_slice() {
        [job, file, enactment] if job == "rates" => rates(file, enactment)?,
        files => files.iter().map(|file| check(file).map(|times| (file.clone(), times))).collect::<Result<_>>()?,
    };
    println!("{figures}");
    Ok(())
}
