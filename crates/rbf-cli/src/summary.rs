use crate::console::{self, rounded};
use anyhow::Result;
use rbf_core::Network;
use rbf_train::{Dataset, Dev, Score};

/// The error on the dev rows, which were not fitted but did choose where to stop.
pub fn print_dev_errors(network: &Network, data: &Dataset<'_>, dev: &Dev<'_>) -> Result<()> {
    let (rows, kind) = match dev.split(data)? {
        (_, Some(dev)) => (dev, "dev rows, which chose where to stop"),
        (train, None) => (train, "fitted rows; none were held out"),
    };
    network.outputs.iter().zip(Score::of(network, &rows)?).try_for_each(|(output, score)| {
        console::print(format_args!(
            "{}: RMSE {} on {} {kind}",
            output.name,
            rounded(score.rmse(), 4),
            rows.len()
        ))
    })
}
