//! The kernels and models, through the public interface.

mod blocks;
mod kernels;
mod neurons;

/// Seeded, so that a failure repeats.
fn cases(count: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases: count,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
