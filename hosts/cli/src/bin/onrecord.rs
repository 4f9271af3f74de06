//! The `onrecord` command.

mod resolver;

fn main() -> std::process::ExitCode {
    resolver::use_built_in_lookups();
    onrecord_cli::main()
}
