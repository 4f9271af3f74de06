//! A thread for every running call. Starting one costs more than a small call, so idle ones wait a while for the next.

use std::io;
use std::sync::mpsc::{self, SendError, Sender};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

const LINGER: Duration = Duration::from_secs(5);

type Job = Box<dyn FnOnce() + Send>;

static IDLE: Mutex<Vec<(std::thread::ThreadId, Sender<Job>)>> = Mutex::new(Vec::new());

pub fn run(job: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let mut job: Job = Box::new(job);
    let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    while let Some((_, thread)) = idle.pop() {
        match thread.send(job) {
            Ok(()) => return Ok(()),
            Err(SendError(unsent)) => job = unsent,
        }
    }
    std::thread::Builder::new().spawn(move || serve(job)).map(drop)
}

fn serve(first: Job) {
    let (sender, jobs) = mpsc::channel();
    let own = std::thread::current().id();
    let mut next = Some(first);
    while let Some(job) = next {
        job();
        IDLE.lock().unwrap_or_else(PoisonError::into_inner).push((own, sender.clone()));
        next = jobs.recv_timeout(LINGER).ok().or_else(|| {
            // A job is sent under the lock, so once this thread is off the list, one has either come or never will.
            IDLE.lock().unwrap_or_else(PoisonError::into_inner).retain(|(thread, _)| *thread != own);
            jobs.try_recv().ok()
        });
    }
}
