//! A request to stop, which a waiting call sees at once.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;

use rustix::event::{PollFd, PollFlags, poll};

/// Stops a call: its workers are ended, its finished turns are kept, and it refuses with `cancelled`.
///
/// Each request stops one call, so give concurrent calls one each.
#[derive(Clone)]
pub struct Cancellation(Arc<Ends>);

struct Ends {
    sender: UnixStream,
    receiver: UnixStream,
}

impl Cancellation {
    /// One that has not been asked for yet.
    ///
    /// # Errors
    /// If the process has no file descriptor to spare.
    pub fn new() -> io::Result<Self> {
        let (sender, receiver) = UnixStream::pair()?;
        sender.set_nonblocking(true)?;
        receiver.set_nonblocking(true)?;
        Ok(Self(Arc::new(Ends { sender, receiver })))
    }

    /// Asks the call to stop.
    pub fn cancel(&self) {
        // It fails only when the socket is full of such requests.
        let _ = (&self.0.sender).write(&[0]);
    }

    /// Asks it to stop whenever the process gets this signal.
    ///
    /// # Errors
    /// If the signal cannot be handled.
    pub fn on_signal(&self, signal: i32) -> io::Result<()> {
        signal_hook::low_level::pipe::register(signal, self.0.sender.try_clone()?).map(drop)
    }

    /// Whether it has been asked for, and no call has acted on that yet.
    pub fn is_pending(&self) -> bool {
        let mut watched = [PollFd::from_borrowed_fd(self.readable(), PollFlags::IN)];
        poll(&mut watched, Some(&Default::default())).is_ok_and(|ready| ready > 0)
    }

    pub(crate) fn readable(&self) -> BorrowedFd<'_> {
        self.0.receiver.as_fd()
    }

    pub(crate) fn take(&self) -> bool {
        (&self.0.receiver).read(&mut [0; 64]).is_ok_and(|count| count > 0)
    }
}
