use crate::shell::scratch;
use anyhow::Result;
use criterion::Criterion;
use std::time::{Duration, Instant};

/// Runs `work` under criterion, which keeps its history in `target/criterion`, and returns the
/// seconds of the fastest sample: the figure that the peers' scripts report too.
pub fn fastest(name: &str, mut work: impl FnMut()) -> Result<f64> {
    let mut best = f64::INFINITY;
    let mut criterion = Criterion::default()
        .output_directory(&scratch("criterion")?)
        .sample_size(15)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(700));
    criterion.bench_function(name, |bencher| {
        bencher.iter_custom(|repeats| {
            let start = Instant::now();
            (0..repeats).for_each(|_| work());
            let elapsed = start.elapsed();
            best = best.min(elapsed.as_secs_f64() / repeats as f64);
            elapsed
        });
    });
    Ok(best)
}
