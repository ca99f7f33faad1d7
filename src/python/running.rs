//! Jobs that release the GIL and stop at Ctrl-C.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;

use crate::{Result, Runtime};

/// How often Python's signal handlers get a turn.
const POLL: Duration = Duration::from_millis(50);
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Runs `job` with this many threads. Python runs signal handlers on its main thread alone, and a job may
/// spend all its time in the pool, so the job gets a thread of its own and the caller only watches.
///
/// The threads end with the call, which makes it safe to fork afterwards.
pub(super) fn interruptibly<T: Send>(
    py: Python<'_>,
    threads: usize,
    job: impl FnOnce(&Runtime) -> Result<T> + Send,
) -> PyResult<T> {
    let stop = Arc::new(AtomicBool::new(false));
    let runtime = Runtime::new(threads).with_monitor({
        let stop = Arc::clone(&stop);
        move |_| if stop.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    py.detach(|| {
        thread::scope(|scope| {
            let (running, ended) = mpsc::channel::<()>();
            let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                let _running = running;
                job(&runtime)
            })?;
            let mut signals = Ok(());
            while signals.is_ok() && ended.recv_timeout(POLL) == Err(mpsc::RecvTimeoutError::Timeout) {
                // An interpreter that is shutting down has no handlers left to run.
                signals = Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()));
            }
            stop.store(signals.is_err(), Ordering::Relaxed);
            let outcome = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            signals.and_then(|()| Ok(outcome?))
        })
    })
}
