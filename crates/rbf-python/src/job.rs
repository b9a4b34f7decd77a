//! Running work on some threads, without the interpreter's lock.

use crate::error::{Exception, Result};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A piece of work that Python can watch and stop from another thread.
#[pyclass(frozen, module = "rbfnet._native")]
pub struct Job {
    threads: usize,
    pub cancel: rbf::Cancel,
    progress: Mutex<(&'static str, f64)>,
}

#[pymethods]
impl Job {
    #[new]
    fn new(threads: usize) -> Self {
        Self { threads, cancel: rbf::Cancel::default(), progress: Mutex::new(("working", 0.0)) }
    }

    fn stop(&self) {
        self.cancel.cancel();
    }

    fn progress(&self) -> (&'static str, f64) {
        *locked(&self.progress)
    }
}

impl Job {
    pub fn advance(&self, stage: &'static str, share: f64) {
        *locked(&self.progress) = (stage, share);
    }

    pub fn run<T: Send, E: Into<Exception> + Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> std::result::Result<T, E> + Send,
    ) -> Result<T> {
        let pool = pool(self.threads)?;
        py.detach(|| pool.install(work)).map_err(Into::into)
    }
}

/// Pools are kept, as threads are slow to start. A forked process inherits none of the threads, and
/// so gets pools of its own.
fn pool(threads: usize) -> Result<Arc<ThreadPool>> {
    static POOLS: Mutex<BTreeMap<(u32, usize), Arc<ThreadPool>>> = Mutex::new(BTreeMap::new());
    let (mut pools, key) = (locked(&POOLS), (std::process::id(), threads));
    if let Some(pool) = pools.get(&key) {
        return Ok(pool.clone());
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads.min(1024)).build();
    Ok(pools.entry(key).or_insert(pool.map_err(Exception::value)?.into()).clone())
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
