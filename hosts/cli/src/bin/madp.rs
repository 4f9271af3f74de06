//! The `madp` command: the same as `onrecord madp`.

fn main() -> std::process::ExitCode {
    onrecord_cli::main(onrecord_cli::Program::Madp)
}
