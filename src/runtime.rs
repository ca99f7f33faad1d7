//! Threads, progress and cancellation for one job.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::sync::OnceLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result};

/// Jobs shorter than this many nanoseconds finish before threads would have woken.
const WORTH_THREADS: usize = 100_000;

/// How far a job has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// What is being done, in a few words.
    pub stage: &'static str,
    /// The finished part of this stage, from 0 to 1, where that is known.
    pub done: Option<f64>,
}

type Monitor = dyn Fn(Progress) -> ControlFlow<()> + Send + Sync;

/// Where a job runs. Results never depend on it.
///
/// It owns its threads, starts them on first need and stops them when dropped. Nothing uses
/// rayon's global pool, which would not survive a fork.
#[derive(Default)]
pub struct Runtime {
    threads: Option<NonZeroUsize>,
    pool: OnceLock<Option<ThreadPool>>,
    monitor: Option<Box<Monitor>>,
}

impl Runtime {
    /// A runtime with this many threads; 0 means one for each core.
    pub fn new(threads: usize) -> Self {
        Self { threads: NonZeroUsize::new(threads), ..Self::default() }
    }

    /// Calls `monitor` between steps, from any thread. `Break` ends the job with [`Error::Cancelled`].
    #[must_use]
    pub fn with_monitor(
        mut self,
        monitor: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.monitor = Some(Box::new(monitor));
        self
    }

    /// Reports progress, and fails if the monitor wants the job to stop.
    pub fn checkpoint(&self, stage: &'static str, done: Option<f64>) -> Result<()> {
        match &self.monitor {
            Some(monitor) if monitor(Progress { stage, done }).is_break() => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }

    /// `job` of each item, in order. `nanoseconds` is a rough cost of one item, so that small jobs
    /// stay on the calling thread.
    pub fn map<I: Send, T: Send>(
        &self,
        items: impl IntoIterator<Item = I>,
        nanoseconds: usize,
        job: impl Fn(I) -> T + Send + Sync,
    ) -> Vec<T> {
        let items: Vec<I> = items.into_iter().collect();
        let worthwhile = items.len() > 1 && items.len().saturating_mul(nanoseconds) > WORTH_THREADS;
        match worthwhile.then(|| self.pool()).flatten() {
            Some(pool) => pool.install(|| items.into_par_iter().map(job).collect()),
            None => items.into_iter().map(job).collect(),
        }
    }

    /// Runs a job of many short parallel steps on one of the threads, so that no step waits for a
    /// thread to wake. `nanoseconds` is a rough cost of the whole.
    pub(crate) fn enter<T: Send>(&self, nanoseconds: usize, job: impl FnOnce() -> T + Send) -> T {
        match (nanoseconds > 4 * WORTH_THREADS).then(|| self.pool()).flatten() {
            Some(pool) => pool.install(job),
            None => job(),
        }
    }

    /// Runs two jobs, side by side if there are threads.
    pub fn join<A: Send, B: Send>(
        &self,
        first: impl FnOnce() -> A + Send,
        second: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        match self.pool() {
            Some(pool) => pool.join(first, second),
            None => (first(), second()),
        }
    }

    /// How many jobs can run at once.
    pub fn threads(&self) -> usize {
        self.pool().map_or(1, ThreadPool::current_num_threads)
    }

    fn pool(&self) -> Option<&ThreadPool> {
        let start = || {
            let threads = self.threads.or_else(|| std::thread::available_parallelism().ok())?;
            let builder = ThreadPoolBuilder::new().num_threads(threads.get());
            (threads.get() > 1).then(|| builder.build().ok())?
        };
        self.pool.get_or_init(start).as_ref()
    }
}
