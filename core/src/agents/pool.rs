//! Runs several turns at once on one thread.
//!
//! Each turn is a future that waits only on processes and time. [`Pool::drive`] polls them
//! all, then makes one `process.wait` for whatever they are waiting on.

use std::cell::{Cell, RefCell};
use std::future::{Future, poll_fn};
use std::ops::ControlFlow;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use crate::base::refusal::{Code, Doing, Refusal, Result};
use crate::world::{Command, ProcessEvent, World};

pub type Task<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

/// Is asked now and again while a process runs, with how long that has been silent. An error stops it.
pub type Watch<'a> = &'a dyn Fn(u64) -> Result<()>;

const WATCH_MS: u64 = 200;
/// The longest wait between two calls of `drive`'s heartbeat.
const HEARTBEAT_MS: u64 = 2000;

/// How long a process may take to end once it has given its final result.
const GRACE_MS: u64 = 5000;

/// How long to wait for a process.
#[derive(Clone, Copy)]
pub struct Patience<'a> {
    pub timeout_ms: u64,
    pub watch: Option<Watch<'a>>,
    /// Whether its output so far ends with its final result.
    pub has_answered: Option<&'a Cell<bool>>,
}

impl Patience<'_> {
    pub fn of(timeout_ms: u64) -> Self {
        Self { timeout_ms, watch: None, has_answered: None }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Channel {
    Stdout,
    Stderr,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Exited(i32),
    TimedOut,
    /// It gave its final result, and then did not end.
    Lingered,
    /// The reader of its output had seen enough.
    Abandoned,
}

pub struct Pool<'w> {
    world: &'w dyn World,
    /// What the last round of polling asked to be woken by.
    handles: RefCell<Vec<u32>>,
    wake_at: Cell<u64>,
    event: RefCell<Option<ProcessEvent>>,
    /// Set once the caller cancels or waiting fails. Every task then winds down.
    halt: RefCell<Option<Refusal>>,
    /// The time spent in `preparing`, during which no process is listened to.
    paused_ms: Cell<u64>,
}

impl<'w> Pool<'w> {
    pub fn new(world: &'w dyn World) -> Self {
        let (handles, event, halt, paused_ms) = Default::default();
        Self { world, handles, wake_at: Cell::new(u64::MAX), event, halt, paused_ms }
    }

    /// The clock that all tasks are timed by.
    pub fn now(&self) -> u64 {
        self.world.monotonic_ms().saturating_sub(self.paused_ms.get())
    }

    /// Does work that holds up every task, and so counts against none.
    pub fn preparing<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let began = self.world.monotonic_ms();
        let outcome = work();
        self.paused_ms.set(self.paused_ms.get() + self.world.monotonic_ms().saturating_sub(began));
        if let Some(cancelled) = outcome.as_ref().err().filter(|refusal| refusal.is(Code::Cancelled)) {
            self.halt.replace(Some(cancelled.clone()));
        }
        outcome
    }

    /// Runs the tasks to their ends and gives their results in order.
    pub fn drive<T>(&self, tasks: Vec<Task<'_, T>>, mut heartbeat: impl FnMut()) -> Vec<T> {
        let mut slots: Vec<_> = tasks.into_iter().map(|task| (task, None)).collect();
        let mut beat_at = self.now() + HEARTBEAT_MS;
        loop {
            self.wake_at.set(beat_at);
            for (task, result) in slots.iter_mut().filter(|(_, result)| result.is_none()) {
                if let Poll::Ready(value) = task.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                    *result = Some(value);
                }
            }
            if slots.iter().all(|(_, result)| result.is_some()) {
                return slots.into_iter().filter_map(|(_, result)| result).collect();
            }
            let now = self.now();
            if now >= beat_at {
                heartbeat();
                beat_at = now + HEARTBEAT_MS;
            }
            match self
                .world
                .wait(&self.handles.take(), self.wake_at.get().saturating_sub(now))
                .doing("wait for a process")
            {
                Ok(ProcessEvent::Cancelled) => *self.halt.borrow_mut() = Some(Code::Cancelled.refuse("interrupted")),
                Ok(event) => *self.event.borrow_mut() = Some(event),
                Err(refusal) => *self.halt.borrow_mut() = Some(refusal),
            }
        }
    }

    /// Runs one task to its end.
    pub fn finish<T>(&self, task: impl Future<Output = Result<T>>) -> Result<T> {
        let result = self.drive(vec![Box::pin(task)], || {}).pop();
        result.unwrap_or_else(|| Err(Code::Internal.refuse("a task gave no result")))
    }

    /// Runs a process until it ends, passing its output to `sink`. On success it is gone.
    pub async fn run(
        &self,
        command: &Command,
        input: &[u8],
        patience: Patience<'_>,
        sink: &mut dyn FnMut(Channel, &[u8]) -> ControlFlow<()>,
    ) -> Result<Ending> {
        self.check_halt()?;
        let program = command.argv.first().map_or("", String::as_str);
        let handle = self
            .world
            .start(command)
            .map_err(|fault| Code::RuntimeFailed.refuse(format!("cannot start {program}: {}", fault.message)))?;
        let ending = self.follow(handle, input, patience, sink).await;
        self.world
            .stop(handle)
            .map_err(|fault| Code::WorkerAlive.refuse(format!("{program} may still be running: {}", fault.message)))?;
        ending
    }

    async fn follow(
        &self,
        handle: u32,
        input: &[u8],
        Patience { timeout_ms, watch, has_answered }: Patience<'_>,
        sink: &mut dyn FnMut(Channel, &[u8]) -> ControlFlow<()>,
    ) -> Result<Ending> {
        self.world.send(handle, input, true).doing("send the prompt")?;
        let mut heard_at = self.now();
        let deadline = heard_at.saturating_add(timeout_ms);
        let mut watch_at = watch.map_or(u64::MAX, |_| heard_at + WATCH_MS);
        let mut grace_ends = None;
        loop {
            let deadline = deadline.min(grace_ends.unwrap_or(u64::MAX));
            let event = self.next(Some(handle), deadline.min(watch_at)).await?;
            if let Some(watch) = watch.filter(|_| !matches!(event, ProcessEvent::Exited(_))) {
                let now = self.now();
                let is_silent = matches!(event, ProcessEvent::Timeout);
                heard_at = if is_silent { heard_at } else { now };
                if now >= watch_at {
                    watch(now - heard_at)?;
                    watch_at = now + WATCH_MS;
                }
                if is_silent && now < deadline {
                    continue;
                }
            }
            let flow = match event {
                ProcessEvent::Stdout(output) => sink(Channel::Stdout, &output.bytes),
                ProcessEvent::Stderr(output) => sink(Channel::Stderr, &output.bytes),
                ProcessEvent::Exited(exit) => return Ok(Ending::Exited(exit.status)),
                ProcessEvent::Timeout if grace_ends.is_some() => return Ok(Ending::Lingered),
                ProcessEvent::Timeout | ProcessEvent::Cancelled => return Ok(Ending::TimedOut),
            };
            let is_done = has_answered.is_some_and(Cell::get);
            grace_ends = is_done.then(|| grace_ends.unwrap_or_else(|| self.now() + GRACE_MS));
            if flow.is_break() {
                return Ok(Ending::Abandoned);
            }
        }
    }

    pub async fn sleep(&self, milliseconds: u64) -> Result<()> {
        self.next(None, self.now().saturating_add(milliseconds)).await.map(drop)
    }

    async fn next(&self, handle: Option<u32>, deadline: u64) -> Result<ProcessEvent> {
        poll_fn(|_| {
            self.check_halt()?;
            if let Some(event) = self.event.borrow_mut().take_if(|event| handle.is_some() && owner(event) == handle) {
                return Poll::Ready(Ok(event));
            }
            if self.now() >= deadline {
                return Poll::Ready(Ok(ProcessEvent::Timeout));
            }
            self.handles.borrow_mut().extend(handle);
            self.wake_at.set(self.wake_at.get().min(deadline));
            Poll::Pending
        })
        .await
    }

    fn check_halt(&self) -> Result<()> {
        self.halt.borrow().clone().map_or(Ok(()), Err)
    }
}

fn owner(event: &ProcessEvent) -> Option<u32> {
    match event {
        ProcessEvent::Stdout(output) | ProcessEvent::Stderr(output) => Some(output.handle),
        ProcessEvent::Exited(exit) => Some(exit.handle),
        ProcessEvent::Timeout | ProcessEvent::Cancelled => None,
    }
}
