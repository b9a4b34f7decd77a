#![doc = include_str!("../README.md")]

mod contributions;
mod explain;
mod report;

pub use explain::{BlockTerms, Explainer, Explanation};
pub use rbf_data::{place_digits, rounded, shown_value};
pub use rbf_proof::{Bounds, Extreme, Limits, Monotonicity, bounds, monotonicity};
pub use report::{report, report_on_rows};
