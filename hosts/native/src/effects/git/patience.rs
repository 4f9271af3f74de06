//! Runs a Git command that talks to a remote, which may never answer.

use std::fs::File;
use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Output};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use onrecord_core::world::Effect;

use super::command;
use crate::effects::process::supervisor::Supervisor;
use crate::effects::{fault, other};

const VARIABLE: &str = "ONRECORD_SYNC_TIMEOUT";
const USUAL_SECONDS: u64 = 30;
/// In a terminal, the silence may be a person's, who is typing a password.
const WITH_A_PERSON_SECONDS: u64 = 120;
const TICK: Duration = Duration::from_millis(5);

fn longest_silence() -> u64 {
    let usual = if File::open("/dev/tty").is_ok() { WITH_A_PERSON_SECONDS } else { USUAL_SECONDS };
    std::env::var(VARIABLE).ok().and_then(|seconds| seconds.trim().parse().ok()).unwrap_or(usual)
}

fn forward(pipe: Option<impl Read + Send + 'static>, is_stderr: bool, heard: Sender<(bool, Vec<u8>)>) {
    let Some(mut pipe) = pipe else { return };
    std::thread::spawn(move || {
        let mut buffer = [0; 8192];
        while let Ok(count @ 1..) = pipe.read(&mut buffer) {
            let _ = heard.send((is_stderr, buffer.get(..count).unwrap_or_default().to_vec()));
        }
    });
}

/// The command must print its progress. It is stopped, with all that it started, once it has been silent too long.
pub fn output(mut command: Command, is_cancelled: &dyn Fn() -> bool) -> Effect<Output> {
    let mut supervisor = Supervisor::attach_in_terminal(&mut command).map_err(fault)?;
    let mut child = command::spawn(&mut command)?;
    drop(command);
    let (sender, heard) = mpsc::channel();
    forward(child.stdout.take(), false, sender.clone());
    forward(child.stderr.take(), true, sender);
    let mut output = Output { status: ExitStatus::default(), stdout: Vec::new(), stderr: Vec::new() };
    let mut keep = |(is_stderr, bytes): (bool, Vec<u8>)| {
        if is_stderr { &mut output.stderr } else { &mut output.stdout }.extend(bytes);
    };
    let limit = longest_silence();
    let mut heard_at = Instant::now();
    let ending = loop {
        match heard.recv_timeout(TICK) {
            Ok(part) => {
                keep(part);
                heard_at = Instant::now();
                continue;
            }
            Err(RecvTimeoutError::Disconnected) => std::thread::sleep(Duration::from_micros(200)),
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Some(status) = supervisor.status() {
            break Ok(status);
        }
        if is_cancelled() {
            break Err(other("it was interrupted"));
        }
        if heard_at.elapsed().as_secs() >= limit {
            break Err(other(format!("it was silent for {limit} s; {VARIABLE} sets that limit")));
        }
    };
    supervisor.stop(&mut child)?;
    let status = ending?;
    while let Ok(part) = heard.recv_timeout(Duration::from_secs(1)) {
        keep(part);
    }
    output.status = ExitStatus::from_raw(if status < 0 { -status } else { status << 8 });
    output.stderr = without_progress(&output.stderr);
    Ok(output)
}

/// A progress meter writes its line again and again, after a carriage return.
fn without_progress(stderr: &[u8]) -> Vec<u8> {
    const COUNTS: [&str; 4] = ["Delta compression", "Enumerating objects", "Total ", "Resolving deltas"];
    let is_progress = |line: &&str| {
        let words = line.trim_start_matches("remote: ");
        line.contains('\r') || COUNTS.iter().any(|start| words.starts_with(start))
    };
    let text = String::from_utf8_lossy(stderr);
    Vec::from_iter(text.lines().filter(|line| !is_progress(line))).join("\n").into()
}
