//! Watching long work, and stopping it.

use crate::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Told what share of a job is done, from 0 to 1. It may be called from any thread.
pub type Progress<'a> = &'a (dyn Fn(f64) + Sync);

/// A switch that any thread can throw to stop work at its next step. Clones share the switch.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Makes all work that watches this switch end with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// The switch itself, for a signal handler or other code that knows only flags.
    pub fn flag(&self) -> Arc<AtomicBool> {
        self.0.clone()
    }

    /// Fails if the switch is thrown.
    pub fn check(&self) -> Result<(), Error> {
        if self.0.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// Where work reports its progress, and what can stop it. A reference to a closure converts to one.
#[derive(Clone, Copy, Default)]
pub struct Monitor<'a> {
    /// Told of progress.
    pub progress: Option<Progress<'a>>,
    /// Stops the work.
    pub cancel: Option<&'a Cancel>,
}

impl Monitor<'_> {
    /// Reports that `share` of the work is done, and fails if it has been cancelled.
    pub fn advance(&self, share: f64) -> Result<(), Error> {
        self.progress.inspect(|progress| progress(share));
        self.cancel.map_or(Ok(()), Cancel::check)
    }

    /// A monitor that can cancel but reports nothing, for a subtask whose progress says nothing of the whole.
    pub(crate) fn silent(self) -> Self {
        Self { progress: None, ..self }
    }
}

impl<'a, F: Fn(f64) + Sync> From<&'a F> for Monitor<'a> {
    fn from(progress: &'a F) -> Self {
        Self { progress: Some(progress), cancel: None }
    }
}
