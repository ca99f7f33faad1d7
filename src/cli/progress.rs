//! A line of progress on a terminal, for work that takes more than a second.

use std::io::IsTerminal;
use std::ops::ControlFlow;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use crate::Runtime;

const QUIET_START: Duration = Duration::from_secs(1);

pub(super) struct Spinner(Arc<OnceLock<ProgressBar>>);

impl Spinner {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    /// The same runtime, reporting here.
    pub fn watch(&self, runtime: Runtime) -> Runtime {
        if !std::io::stderr().is_terminal() {
            return runtime;
        }
        let (bar, start) = (Arc::clone(&self.0), Instant::now());
        runtime.with_monitor(move |progress| {
            if start.elapsed() > QUIET_START {
                let bar = bar.get_or_init(|| {
                    let bar = ProgressBar::new_spinner();
                    bar.enable_steady_tick(Duration::from_millis(100));
                    bar
                });
                let done = progress.done.map(|done| format!(": {:.0} %", 100.0 * done));
                bar.set_message(format!("{}{}", progress.stage, done.unwrap_or_default()));
            }
            ControlFlow::Continue(())
        })
    }

    /// Removes the line for good, before results are printed.
    pub fn clear(&self) {
        self.0.get_or_init(ProgressBar::hidden).finish_and_clear();
    }
}
