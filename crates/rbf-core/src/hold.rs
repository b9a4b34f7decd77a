use crate::Error;

/// The clock of a model with a sample time: it runs once a period, and its output is held between.
///
/// Periods are counted from the `time` of the first call to `is_due`.
#[derive(Clone, Copy, Debug)]
pub struct SampleAndHold {
    period: Option<f64>,
    run: Option<Run>,
}

#[derive(Clone, Copy, Debug)]
struct Run {
    origin: f64,
    latest: f64,
    tick: f64,
}

impl SampleAndHold {
    /// A clock with this period in seconds. With `None`, zero or less, every step runs.
    pub fn new(sample_time: Option<f64>) -> Self {
        Self { period: sample_time.filter(|&period| period > 0.0), run: None }
    }

    /// Whether the model runs at `time`. If not, keep its last output.
    pub fn is_due(&mut self, time: f64) -> Result<bool, Error> {
        Error::require(time.is_finite(), "time", "finite", time)?;
        let Some(period) = self.period else { return Ok(true) };
        let run = self.run.get_or_insert(Run { origin: time, latest: time, tick: -1.0 });
        Error::require(time >= run.latest, "time", format_args!("{} or later", run.latest), time)?;
        // Rounding must not delay a tick: 0.3 / 0.1 is just under 3, and clock times are rounded too.
        let slack = 1e-9 * period + 2.0 * f64::EPSILON * time.abs().max(run.origin.abs());
        let tick = libm::floor((time - run.origin + slack) / period);
        run.latest = time;
        Ok(tick > core::mem::replace(&mut run.tick, tick))
    }
}
