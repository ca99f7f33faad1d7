//! The `plurifit` command.

fn main() -> std::process::ExitCode {
    plurifit::cli::run()
}
