//! The exit codes.

/// What a command's exit code says.
#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Done = 0,
    Refused = 1,
    Usage = 2,
    RuntimeFailed = 3,
    Tripped = 4,
    Interrupted = 130,
}

impl Exit {
    pub fn refused_unless(ok: bool) -> Self {
        if ok { Self::Done } else { Self::Refused }
    }
}
