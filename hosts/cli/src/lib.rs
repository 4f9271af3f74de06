//! The `onrecord` and `madp` commands. They parse arguments and print; the component decides.

mod access;
mod after_review;
mod arguments;
mod commands;
mod conformance;
mod fake;
mod guard;
mod help;
mod madp;
mod mail;
mod mcp;
mod mesh;
mod progress;
mod question;
mod render;
mod second_opinion;
mod serve;
mod terminal;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use onrecord::{Cancellation, Onrecord};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// Which command line to read.
#[derive(Clone, Copy, PartialEq)]
pub enum Program {
    /// `onrecord`.
    Onrecord,
    /// `madp`.
    Madp,
}

/// What a command's exit code says.
#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Done = 0,
    Refused = 1,
    Usage = 2,
    RuntimeFailed = 3,
    Tripped = 4,
    Interrupted = 130,
}

impl Exit {
    fn refused_unless(ok: bool) -> Self {
        if ok { Self::Done } else { Self::Refused }
    }
}

/// Runs this process's own command line. A link named `madp` is that program.
pub fn main(program: Program) -> ExitCode {
    let mut arguments = std::env::args_os();
    let is_madp = arguments.next().is_some_and(|name| Path::new(&name).file_name().is_some_and(|name| name == "madp"));
    let executable = std::env::current_exe().ok().and_then(|path| path.into_os_string().into_string().ok());
    run(if is_madp { Program::Madp } else { program }, &arguments.collect::<Vec<_>>(), executable.into_iter().collect())
        .into()
}

/// Runs `onrecord` as the main job of an interpreter, whose own handling of signals is given up.
/// `executable` is the command that starts it again.
pub fn run_in_interpreter(arguments: &[OsString], executable: Vec<String>) -> u8 {
    for signal in [SIGINT, SIGTERM] {
        #[allow(unsafe_code, reason = "restoring the default runs no code of ours in a handler")]
        unsafe {
            libc::signal(signal, libc::SIG_DFL)
        };
    }
    run(Program::Onrecord, arguments, executable)
}

/// Runs a command line, less its program name, and gives the exit code.
/// `executable` is the command that starts this program again.
fn run(program: Program, arguments: &[OsString], executable: Vec<String>) -> u8 {
    // Past `ulimit -f` a write then fails with its cause, and the process lives to tell it.
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
    let onrecord = Onrecord::new().executable(executable);
    let exit = match (program, arguments) {
        (_, [first, rest @ ..]) if first == "fake" => return fake::run(rest),
        (Program::Onrecord, [first, rest @ ..]) if first == "madp" => madp::run(onrecord, rest),
        (Program::Onrecord, _) => commands::run(onrecord, arguments),
        (Program::Madp, _) => madp::run(onrecord, arguments),
    };
    onrecord::close_stores();
    exit as u8
}

/// The first signal winds the call down. A second one ends the process, which the journal survives.
fn interruptible(onrecord: Onrecord) -> Onrecord {
    let install = || {
        let cancellation = Cancellation::new()?;
        let signalled = Arc::new(AtomicBool::new(false));
        for signal in
            [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|signal| *signal != SIGHUP || terminal::is_attached())
        {
            signal_hook::flag::register_conditional_shutdown(signal, Exit::Interrupted as i32, Arc::clone(&signalled))?;
            signal_hook::flag::register(signal, Arc::clone(&signalled))?;
            cancellation.on_signal(signal)?;
        }
        std::io::Result::Ok(cancellation)
    };
    match install() {
        Ok(cancellation) => onrecord.cancellation(cancellation),
        // A signal then kills the process, and the supervisors end its workers.
        Err(_) => onrecord,
    }
}
