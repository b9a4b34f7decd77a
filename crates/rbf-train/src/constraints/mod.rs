//! Making a model keep the user's rules for its shape, and proving that it does.

mod counterexamples;
mod leaves;
mod nonnegative;
mod repair;

pub(crate) use nonnegative::solve_nonnegative;
pub(crate) use repair::{Proven, Repair};

use crate::model::Model;
use crate::{Dataset, Error};
use rbf_core::{Constraint, Guarantee};

/// Stands for a limit that is not set. It is beyond any measurement, and within the range of f32.
const OPEN: f64 = 1e38;

/// Rules for every output of a model. For two classes, they are for the probability of the second.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Constraints {
    /// The inputs along which the output never falls.
    pub rises: Vec<usize>,
    /// The inputs along which the output never rises.
    pub falls: Vec<usize>,
    /// The least and the greatest value that the output may take.
    pub limits: [Option<f64>; 2],
}

impl Constraints {
    pub(crate) fn check(&self, data: &Dataset<'_>) -> Result<(), rbf_core::Error> {
        use rbf_core::Error;
        for (input, sign) in self.directions() {
            Error::require_count(
                if sign > 0.0 { "rises" } else { "falls" },
                0,
                data.input_count() - 1,
                input,
            )?;
            let (is_both, name) = (
                self.rises.contains(&input) && self.falls.contains(&input),
                data.input_name(input),
            );
            Error::require(
                !is_both,
                "falls",
                "other inputs than `rises`",
                format_args!("{name:?} too"),
            )?;
        }
        let [low, high] = self.ends();
        let found = format_args!("{low}:{high}");
        Error::require(
            -OPEN <= low && low < high && high <= OPEN,
            "limits",
            "from low to high, within 1e38",
            found,
        )?;
        let Some(classes) = data.class_count() else { return Ok(()) };
        Error::require(self.limits == [None; 2], "limits", "unset for classes", "set")?;
        let found = format_args!("set for {classes}");
        Error::require(
            classes == 2 || !self.has_directions(),
            "rises",
            "unset for more than two classes, like `falls`",
            found,
        )
    }

    pub(crate) fn has_directions(&self) -> bool {
        self.directions().next().is_some()
    }

    /// Each input that has a direction, with 1 for rising or -1 for falling.
    pub(crate) fn directions(&self) -> impl Iterator<Item = (usize, f64)> {
        self.rises
            .iter()
            .map(|&input| (input, 1.0))
            .chain(self.falls.iter().map(|&input| (input, -1.0)))
    }

    fn ends(&self) -> [f64; 2] {
        [self.limits[0].unwrap_or(-OPEN), self.limits[1].unwrap_or(OPEN)]
    }

    /// The model with its outputs kept within the limits.
    pub(crate) fn limit(&self, model: Model) -> Result<Model, Error> {
        if self.limits == [None; 2] {
            return Ok(model);
        }
        let [low, high] = self.ends();
        model.with_last(|last| {
            let earlier = last.clip.take().unwrap_or(vec![[-OPEN, OPEN]; last.bias.len()]);
            last.clip = Some(
                earlier.into_iter().map(|range| range.map(|end| end.clamp(low, high))).collect(),
            );
        })
    }

    /// The guarantees to record for one output. `boxes` has the number of boxes in each direction's proof.
    pub(crate) fn guarantees(&self, output: usize, boxes: &[usize]) -> Vec<Guarantee> {
        let direction = |((input, sign), &boxes): ((usize, f64), &usize)| {
            (if sign > 0.0 { Constraint::Rises(input) } else { Constraint::Falls(input) }, boxes)
        };
        let limits =
            [self.limits[0].map(Constraint::AtLeast), self.limits[1].map(Constraint::AtMost)];
        let all = self
            .directions()
            .zip(boxes)
            .map(direction)
            .chain(limits.into_iter().flatten().map(|limit| (limit, 0)));
        all.map(|(constraint, boxes)| Guarantee { output, constraint, boxes }).collect()
    }
}
