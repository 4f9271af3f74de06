//! The `madp` command of a source install, where Cargo can make no link. It becomes the `onrecord` beside it.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let error = match std::env::current_exe() {
        Ok(own) => Command::new(own.with_file_name("onrecord")).arg0("madp").args(std::env::args_os().skip(1)).exec(),
        Err(error) => error,
    };
    eprintln!("error: madp needs the onrecord command in its own folder: {error}");
    ExitCode::FAILURE
}
