//! A line of progress on a terminal, for work that takes more than a second.

use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::Runtime;

const QUIET_START: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

/// Holds nothing unless standard error is a terminal.
pub(super) struct Spinner(Option<ProgressBar>);

impl Spinner {
    /// The clock has a thread of its own, so a long step that reports nothing still shows.
    pub fn new() -> Self {
        if !std::io::stderr().is_terminal() {
            return Self(None);
        }
        let bar = ProgressBar::hidden().with_style(ProgressStyle::default_spinner()).with_message("working");
        let shown = bar.clone();
        let clock = thread::Builder::new().spawn(move || {
            thread::sleep(QUIET_START);
            shown.set_draw_target(ProgressDrawTarget::stderr());
            while !shown.is_finished() {
                shown.tick();
                thread::sleep(TICK);
            }
        });
        Self(clock.is_ok().then_some(bar))
    }

    /// The same runtime, reporting here.
    pub fn watch(&self, runtime: Runtime) -> Runtime {
        let Some(bar) = self.0.clone() else { return runtime };
        runtime.with_monitor(move |progress| {
            let done = progress.done.map(|done| format!(": {:.0} %", 100.0 * done));
            bar.set_message(format!("{}{}", progress.stage, done.unwrap_or_default()));
            ControlFlow::Continue(())
        })
    }

    /// Removes the line if rows are about to scroll through it.
    pub fn yield_to_rows(&self) {
        if std::io::stdout().is_terminal() {
            self.clear();
        }
    }

    /// Removes the line for good, before results are printed.
    pub fn clear(&self) {
        self.0.iter().for_each(ProgressBar::finish_and_clear);
    }
}
