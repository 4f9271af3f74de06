//! The native half of the npm package. It knows no operation: it starts calls and passes messages.

#![allow(unsafe_code, missing_docs, reason = "napi writes the exported glue")]

mod threads;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use napi::bindgen_prelude::Buffer;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Result, Status};
use napi_derive::napi;
use onrecord::api::mail::Hook;
use onrecord::{Cancellation, Onrecord, Process, ProcessOutput};
use serde_json::{Value, json};

#[napi]
pub const ENGINE: &str = onrecord::ENGINE;

#[napi]
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// See `Message` in src/addon.ts.
#[napi(object)]
pub struct Message {
    pub kind: String,
    pub json: String,
    pub id: u32,
    pub input: Option<Buffer>,
}

#[napi(object)]
pub struct Options {
    pub cwd: String,
    pub executable: Vec<String>,
    pub events: bool,
    pub cancellable: bool,
    pub delegated: bool,
    pub hooks: Vec<String>,
}

type Outcome = std::result::Result<ProcessOutput, String>;

/// One queue carries every message of a call, so its events all arrive before its answer.
struct Channel {
    listener: ThreadsafeFunction<Message, (), Message, Status, false>,
    waiting: Waiting,
    last_id: AtomicU32,
}

/// The processes and hooks that JavaScript has yet to answer for. A hook's reply comes as stdout.
type Waiting = Arc<Mutex<BTreeMap<u32, Sender<Outcome>>>>;

impl Channel {
    fn post(&self, kind: &str, json: String, id: u32, input: Option<Buffer>) {
        self.listener.call(Message { kind: kind.into(), json, id, input }, ThreadsafeFunctionCallMode::NonBlocking);
    }

    fn ask(&self, kind: &str, json: String, input: Option<Buffer>) -> (u32, Receiver<Outcome>) {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed);
        let (sender, outcome) = mpsc::channel();
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).insert(id, sender);
        self.post(kind, json, id, input);
        (id, outcome)
    }

    fn hook(&self, hook: &Hook) -> std::result::Result<Value, String> {
        let reply = self.ask("hook", json!(hook).to_string(), None).1.recv().map_err(|error| error.to_string())??;
        serde_json::from_slice(&reply.stdout).map_err(|error| error.to_string())
    }

    fn run(&self, process: &Process) -> Outcome {
        let command = json!({ "argv": process.argv, "cwd": process.directory, "env": process.environment });
        let (id, outcome) = self.ask("run", command.to_string(), Some(process.input.clone().into()));
        while !process.should_stop() {
            match outcome.recv_timeout(Duration::from_millis(25)) {
                Err(RecvTimeoutError::Timeout) => {}
                received => return received.map_err(|error| error.to_string())?,
            }
        }
        self.post("stop", String::new(), id, None);
        outcome.recv().map_err(|error| error.to_string())?
    }
}

#[napi]
pub struct Call {
    cancellation: Option<Cancellation>,
    waiting: Waiting,
}

#[napi]
impl Call {
    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.cancellation.iter().for_each(Cancellation::cancel);
    }

    /// Frees its descriptors without waiting for a garbage collection, and gives up on unanswered processes.
    #[napi(catch_unwind)]
    pub fn close(&mut self) {
        self.cancellation = None;
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }

    #[napi(catch_unwind)]
    pub fn finish(&self, id: u32, status: i32, stdout: Buffer, stderr: Buffer) {
        self.answer(id, Ok(ProcessOutput { status, stdout: stdout.into(), stderr: stderr.into() }));
    }

    #[napi(catch_unwind)]
    pub fn fail(&self, id: u32, message: String) {
        self.answer(id, Err(message));
    }

    fn answer(&self, id: u32, outcome: Outcome) {
        if let Some(sender) = self.waiting.lock().unwrap_or_else(PoisonError::into_inner).remove(&id) {
            let _ = sender.send(outcome);
        }
    }
}

/// Starts a call, or with no operation replays a vector. Each gets a thread: libuv's pool has only four.
#[napi(catch_unwind)]
pub fn start(
    operation: Option<String>,
    request: String,
    options: Options,
    listener: ThreadsafeFunction<Message, (), Message, Status, false>,
) -> Result<Call> {
    let call =
        Call { cancellation: options.cancellable.then(Cancellation::new).transpose()?, waiting: Waiting::default() };
    let channel = Arc::new(Channel { listener, waiting: Arc::clone(&call.waiting), last_id: AtomicU32::default() });
    let mut onrecord = Onrecord::new().directory(options.cwd).executable(options.executable);
    onrecord = call.cancellation.clone().into_iter().fold(onrecord, Onrecord::cancellation);
    if options.events {
        let channel = Arc::clone(&channel);
        onrecord = onrecord.on_event(move |event| channel.post("event", json!(event).to_string(), 0, None));
    }
    if options.delegated {
        let channel = Arc::clone(&channel);
        onrecord = onrecord.run_process(move |process| channel.run(process));
    }
    for name in options.hooks {
        let channel = Arc::clone(&channel);
        onrecord = onrecord.hook(&name, move |hook| channel.hook(hook));
    }
    threads::run(move || {
        match operation.map_or_else(|| onrecord::replay(&request), |operation| onrecord.call_json(&operation, &request))
        {
            Ok(answer) => channel.post("answer", answer, 0, None),
            Err(refusal) => channel.post("refusal", json!(refusal).to_string(), 0, None),
        }
    })?;
    Ok(call)
}

#[napi(catch_unwind)]
pub fn run_command(arguments: Vec<String>, executable: Vec<String>) -> u8 {
    onrecord_cli::run_in_interpreter(&Vec::from_iter(arguments.into_iter().map(Into::into)), executable)
}
