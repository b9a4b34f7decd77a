#![doc = include_str!("../README.md")]

mod coverage;
mod digits;
mod explain;
mod proof;
mod report;

pub use coverage::calibrate_coverage;
pub use digits::{place_digits, rounded};
pub use explain::{BlockTerms, Explainer, Explanation};
pub use proof::{Bounds, Extreme, Limits, Monotonicity, bounds, monotonicity};
pub use report::report;

use rbf_core::{Error, Network};

/// A coverage score has no terms or slopes to speak of.
fn require_no_coverage_output(network: &Network) -> Result<(), Error> {
    let plain = network.nodes.iter().all(|node| !node.block.measures_distance);
    Error::require(plain, "nodes", "sums of bumps", "a coverage score in places")
}
