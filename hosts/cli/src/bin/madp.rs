//! The `madp` command: the same as `onrecord madp`.

mod resolver;

fn main() -> std::process::ExitCode {
    resolver::use_built_in_lookups();
    onrecord_cli::main(onrecord_cli::Program::Madp)
}
