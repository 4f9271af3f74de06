//! The `onrecord` and `madp` commands. They parse arguments and print; the component decides.

mod access;
mod arguments;
mod commands;
mod conformance;
mod dispatch;
mod exit;
mod fake;
mod guard;
mod help;
mod madp;
mod mail;
mod mcp;
mod mesh;
mod options;
mod progress;
mod question;
mod render;
mod runner;
mod second_opinion;
mod serve;
mod terminal;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use onrecord::Onrecord;
use signal_hook::consts::{SIGINT, SIGTERM};

/// Which command line to read.
#[derive(Clone, Copy, PartialEq)]
enum Program {
    /// `onrecord`.
    Onrecord,
    /// `madp`.
    Madp,
}

/// Runs this process's own command line. A link named `madp` is that program.
pub fn main() -> ExitCode {
    let mut arguments = std::env::args_os();
    let is_madp = arguments.next().is_some_and(|name| Path::new(&name).file_name().is_some_and(|name| name == "madp"));
    let executable = std::env::current_exe().ok().and_then(|path| path.into_os_string().into_string().ok());
    let program = if is_madp { Program::Madp } else { Program::Onrecord };
    run(program, &arguments.collect::<Vec<_>>(), executable.into_iter().collect()).into()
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
        (Program::Onrecord, _) => dispatch::run(onrecord, arguments),
        (Program::Madp, _) => madp::run(onrecord, arguments),
    };
    onrecord::close_stores();
    exit as u8
}
