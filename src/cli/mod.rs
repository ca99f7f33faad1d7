//! The command line: one file for each command, and no statistics.

mod assign;
mod classify;
mod fit;
mod motion;
mod motion_images;
mod options;
mod pictures;
mod predict;
mod progress;
mod risk;
mod simulate;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::io::write_error;
use crate::{Error, Result, Runtime};

/// More threads than this would only exhaust the system.
const MOST_THREADS: i64 = 1024;

/// Finds how many models are in the data, fits each, and says which sample belongs to which.
#[derive(Parser)]
#[command(name = "plurifit", version, max_term_width = 100, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Seed of the random search
    #[arg(long, global = true, default_value_t = 0, value_name = "N", help_heading = "Running")]
    seed: u64,
    /// Threads to use; the output never depends on them [default: one for each core]
    #[arg(long, global = true, value_name = "N", help_heading = "Running")]
    #[arg(value_parser = clap::value_parser!(u16).range(0..=MOST_THREADS))]
    threads: Option<u16>,
}

const EXAMPLES: &str = "\
Examples:
  plurifit fit data.csv \"y ~ x\" --plot lines.png --save model.json
  plurifit assign model.json new.csv
  plurifit motion a.png b.png --plot layers.png";

const COMPLETIONS: &str = "\
Examples:
  plurifit completions bash > ~/.local/share/bash-completion/completions/plurifit
  plurifit completions zsh > ~/.zfunc/_plurifit          with ~/.zfunc in fpath
  plurifit completions fish > ~/.config/fish/completions/plurifit.fish";

#[derive(Subcommand)]
enum Command {
    Fit(fit::Fit),
    Assign(assign::Assign),
    Predict(predict::Predict),
    Risk(risk::Risk),
    Classify(classify::Classify),
    Motion(motion::Motion),
    Simulate(simulate::Simulate),
    /// Print a script that completes these commands in a shell
    #[command(after_help = COMPLETIONS)]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// What every command gets.
struct Session {
    seed: u64,
    runtime: Runtime,
    progress: progress::Spinner,
}

/// Runs the command that the process was called with. The status is 1 for input that cannot be
/// used, and 2 for a wrong call.
pub fn run() -> ExitCode {
    let arguments = Arguments::parse();
    let progress = progress::Spinner::new();
    let runtime = progress.watch(Runtime::new(arguments.threads.map_or(0, usize::from)));
    let session = Session { seed: arguments.seed, runtime, progress };
    if matches!(arguments.command, Command::Assign(_) | Command::Predict(_) | Command::Simulate(_)) {
        session.progress.yield_to_rows();
    }
    let outcome = match arguments.command {
        Command::Fit(command) => command.run(&session),
        Command::Assign(command) => command.run(&session),
        Command::Predict(command) => command.run(&session),
        Command::Risk(command) => command.run(&session),
        Command::Classify(command) => command.run(&session),
        Command::Motion(command) => command.run(&session),
        Command::Simulate(command) => command.run(&session),
        Command::Completions { shell } => completions(shell),
    };
    session.progress.clear();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            // With standard error closed there is nobody left to tell.
            let _ = writeln!(std::io::stderr(), "error: {error}");
            ExitCode::from(if matches!(error, Error::Settings(_)) { 2 } else { 1 })
        }
    }
}

fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "plurifit", &mut script);
    std::io::stdout().write_all(&script).map_err(write_error)
}
