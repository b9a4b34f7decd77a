use anyhow::Result;
use std::time::{Duration, Instant};

/// The seconds of the fastest run in this time: the figure that the peers' scripts report too.
pub fn fastest(time: Duration, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let (begun, mut best) = (Instant::now(), f64::INFINITY);
    while best.is_infinite() || begun.elapsed() < time {
        let start = Instant::now();
        work()?;
        best = best.min(start.elapsed().as_secs_f64());
    }
    Ok(best)
}
