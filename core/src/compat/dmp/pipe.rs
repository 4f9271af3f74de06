//! An adapter's process, spoken to one line at a time.

use serde_json::{Value, json};

use crate::api::Event;
use crate::base::refusal::{Code, Doing, Result};
use crate::base::{limits, text};
use crate::mail::registry::VERSION;
use crate::world::{Command, ProcessEvent, World};

const HELLO_MS: u64 = 10_000;
const GOODBYE_MS: u64 = 2000;
const LONGEST_LINE: usize = 64 * limits::MIB as usize;

/// Dropping it ends the adapter and all that it started.
pub struct Pipe<'w> {
    world: &'w dyn World,
    handle: u32,
    unread: Vec<u8>,
}

/// A line from the adapter, or what it did instead.
pub type Reply = Result<Value, String>;

impl<'w> Pipe<'w> {
    /// Also gives its hello.
    pub fn start(world: &'w dyn World, command: &str) -> Result<(Self, Reply)> {
        let argv = ["/bin/sh", "-c", command].map(String::from).into();
        let command = Command { argv, directory: world.describe().directory, supervised: true, ..Command::default() };
        let mut pipe = Self { world, handle: world.start(&command).doing("start the adapter")?, unread: Vec::new() };
        let hello = pipe.ask(&json!({ "dmp": "hello", "kit": VERSION }), HELLO_MS)?;
        Ok((pipe, hello))
    }

    fn log(&self, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.world.report(&Event::AdapterLog { text: String::from_utf8_lossy(bytes).into() });
        }
    }

    fn send(&mut self, line: &Value, is_last: bool) -> Result<()> {
        let stray = self.unread.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        let stray = Vec::from_iter(self.unread.drain(..stray));
        self.log(&stray);
        let line = line.to_string().replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029") + "\n";
        self.world.send(self.handle, line.as_bytes(), is_last).doing("write to the adapter")
    }

    /// The adapter's next output, or why there is none.
    fn receive(&self, deadline: u64) -> Result<Result<Vec<u8>, Option<i32>>> {
        while let left @ 1.. = deadline.saturating_sub(self.world.monotonic_ms()) {
            match self.world.wait(&[self.handle], left).doing("wait for the adapter")? {
                ProcessEvent::Stdout(output) => return Ok(Ok(output.bytes)),
                ProcessEvent::Stderr(output) => self.log(&output.bytes),
                ProcessEvent::Exited(exit) => return Ok(Err(Some(exit.status))),
                ProcessEvent::Timeout => break,
                ProcessEvent::Cancelled => return Err(Code::Cancelled.refuse("interrupted")),
            }
        }
        Ok(Err(None))
    }

    pub fn ask(&mut self, line: &Value, timeout_ms: u64) -> Result<Reply> {
        self.send(line, false)?;
        let deadline = self.world.monotonic_ms().saturating_add(timeout_ms);
        while self.unread.len() < LONGEST_LINE {
            let bytes = match self.receive(deadline)? {
                Ok(bytes) => bytes,
                Err(Some(status)) => return Ok(Err(format!("the adapter exited with status {status}"))),
                Err(None) => return Ok(Err(format!("the adapter timed out after {timeout_ms} ms"))),
            };
            let end = memchr::memchr(b'\n', &bytes).map(|end| self.unread.len() + end);
            self.unread.extend(bytes);
            if let Some(end) = end {
                let line = Vec::from_iter(self.unread.drain(..=end));
                let junk = |_| {
                    format!(
                        "the adapter printed a line that is not JSON: {:?}",
                        text::excerpt(&String::from_utf8_lossy(&line), 200)
                    )
                };
                return Ok(serde_json::from_slice(&line).map_err(junk));
            }
        }
        Ok(Err("the adapter printed a line of over 64 MiB".into()))
    }

    pub fn say_goodbye(mut self) -> Result<()> {
        self.send(&json!({ "dmp": "bye" }), true)?;
        let deadline = self.world.monotonic_ms().saturating_add(GOODBYE_MS);
        while let Ok(stray) = self.receive(deadline)? {
            self.log(&stray);
        }
        Ok(())
    }
}

impl Drop for Pipe<'_> {
    fn drop(&mut self) {
        // A result does not depend on how its adapter ends.
        let _ = self.world.stop(self.handle);
    }
}
