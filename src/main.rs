//! The `plurifit` command.

/// The search makes many short-lived columns, on which the system's allocator spends a sixth of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    plurifit::cli::run()
}
