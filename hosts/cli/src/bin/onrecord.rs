//! The `onrecord` command.

fn main() -> std::process::ExitCode {
    onrecord_cli::main(onrecord_cli::Program::Onrecord)
}
