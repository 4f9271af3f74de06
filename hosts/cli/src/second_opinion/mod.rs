//! Reviews that an agent asks for. Each runs in a process of its own, and so outlives the call and the caller.

pub mod plan_hook;
pub mod result;

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use onrecord::api::{Activity, Event, Phase, ReviewRequest, Show, ShowRequest, StatusRequest};
use onrecord::{Code, Onrecord, Refusal};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::exit::Exit;
use crate::terminal;

/// The hidden command that runs one.
const WORKER: &str = "review-worker";
const POLL: Duration = Duration::from_millis(250);

#[derive(Default, Serialize, Deserialize)]
pub struct Started {
    pub name: String,
    pub root: Option<String>,
    pub subject: Value,
    pub seats: Vec<String>,
    pub warnings: Vec<String>,
}

/// Gives one message, once the review is running or has been refused.
pub type Starting = mpsc::Receiver<Result<Started, Refusal>>;

pub fn start(onrecord: &Onrecord, request: &ReviewRequest, directory: Option<&str>) -> Result<Starting, Refusal> {
    let failed = |error: std::io::Error| Code::Io.refuse(format!("cannot start the review: {error}"));
    let (program, arguments) =
        onrecord.command().split_first().ok_or_else(|| failed(std::io::ErrorKind::NotFound.into()))?;
    let mut command = Command::new(program);
    command.args(arguments).arg(WORKER).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    if let Some(directory) = directory {
        command.current_dir(directory);
    }
    #[allow(unsafe_code, reason = "only calls that are safe between a fork and an exec are made")]
    // A client ends its server's whole group or tree, so the worker leaves both.
    unsafe {
        command.pre_exec(|| {
            libc::setsid();
            match libc::fork() {
                0 => Ok(()),
                -1 => Err(std::io::Error::last_os_error()),
                _ => libc::_exit(0),
            }
        })
    };
    let mut child = command.spawn().map_err(failed)?;
    child
        .stdin
        .take()
        .map_or(Ok(()), |mut stdin| stdin.write_all(terminal::json_line(request).as_bytes()))
        .map_err(failed)?;
    let (tell, starting) = mpsc::channel();
    std::thread::spawn(move || {
        let _ = child.wait();
        let line = child.stdout.and_then(|stdout| BufReader::new(stdout).lines().next()?.ok());
        let said = line.and_then(|line| serde_json::from_str(&line).ok());
        let _ =
            tell.send(said.unwrap_or_else(|| Err(Code::Internal.refuse("the review's process ended without a word"))));
    });
    Ok(starting)
}

/// Reads a request, and prints one line when its review holds its locks and has a seat at work, or has ended.
pub fn work(onrecord: Onrecord) -> Result<Exit, Refusal> {
    let request: ReviewRequest =
        serde_json::from_reader(std::io::stdin().lock()).map_err(|error| Code::BadRequest.refuse(error.to_string()))?;
    let started = Arc::new(std::sync::Mutex::new(Started::default()));
    let has_told = Arc::new(AtomicBool::new(false));
    let tell = move |said: Result<&Started, &Refusal>| {
        if !has_told.swap(true, Ordering::Relaxed) {
            terminal::print(&terminal::json_line(&said));
        }
    };
    let noted = Arc::clone(&started);
    let tell_start = tell.clone();
    let listener = move |event: &Event| match (event, noted.lock()) {
        (Event::Planned { plan }, Ok(mut started)) => {
            let seats =
                plan.seats.iter().filter(|seat| seat.substitute_for.is_none()).map(|seat| seat.actor_id.clone());
            *started = Started {
                name: plan.name.clone(),
                root: plan.root.clone(),
                subject: result::subject(plan.change.as_ref(), &plan.subject),
                seats: seats.collect(),
                warnings: plan.warnings.clone(),
            };
        }
        (Event::Copying { .. } | Event::TurnStarted { .. }, Ok(started)) => tell_start(Ok(&started)),
        _ => {}
    };
    let report = crate::runner::interruptible(onrecord.on_event(listener)).call(&request);
    if report.is_ok()
        && let Ok(started) = &started.lock()
    {
        tell(Ok(started));
    }
    report.inspect_err(|refusal| tell(Err(refusal))).map(|_| Exit::Done)
}

/// The review as it stands once nothing is running it, or when the time is up.
pub fn wait(
    onrecord: &Onrecord,
    show: ShowRequest,
    until: Instant,
    has_given_up: &dyn Fn() -> bool,
) -> Result<Show, Refusal> {
    loop {
        let status = onrecord.call(&StatusRequest::default().dialogue(&*show.dialogue))?;
        let is_running = status.activity == Activity::Running && status.status == Phase::Claimed;
        if !is_running || Instant::now() + POLL >= until || has_given_up() {
            return onrecord.call(&show.compare(!is_running));
        }
        std::thread::sleep(POLL);
    }
}
