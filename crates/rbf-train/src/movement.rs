use rbf_core::{Movement, NeuronOptions};
use rbf_place::{ColumnStatistics, median};
use std::fmt;

/// A centre or a width is "at" its bound when it uses this share of it.
const AT_BOUND: f64 = 0.99;
/// An unbounded centre that moved this many standard deviations has left the data.
const FAR: f64 = 5.0;

/// How far training took the neurons of one family. It prints as one line of the log.
#[derive(Clone, Debug, PartialEq)]
pub struct MovementReport {
    /// The family's short name.
    pub name: String,
    /// The median move of a centre, in standard deviations.
    pub median_move: f64,
    /// The longest move.
    pub longest_move: f64,
    /// The share of centres at their radius, if they have one.
    pub share_at_radius: Option<f64>,
    /// The share of centres that moved beyond 5 standard deviations.
    pub share_far: f64,
    /// The least and the greatest ratio of a trained width to its starting width.
    pub width_scales: [f64; 2],
    /// The share of widths at the limit that `width_band` sets.
    pub share_at_band: f64,
}

impl MovementReport {
    /// Sums up neurons that share `options`. Each comes with the mean standard deviation of its
    /// inputs, which is 1 if they are standardized.
    pub fn of(options: &NeuronOptions, neurons: &[(Movement, f64)]) -> Self {
        let all = |part: fn(&Movement) -> &[f64]| -> Vec<f64> {
            neurons.iter().flat_map(|(movement, _)| part(movement)).copied().collect()
        };
        let share = |values: &[f64], least: f64| {
            values.iter().filter(|&&value| value >= least).count() as f64
                / values.len().max(1) as f64
        };
        let moves = neurons.iter().flat_map(|(m, unit)| m.distances.iter().map(move |d| d / unit));
        let (moves, scales): (Vec<f64>, _) = (moves.collect(), all(|m| &m.width_scales));
        Self {
            name: options.short_name(),
            median_move: median(&moves).unwrap_or(0.0),
            longest_move: ColumnStatistics::range_of(&moves)[1],
            share_at_radius: options
                .center_radius
                .map(|_| share(&all(|m| &m.radius_used), AT_BOUND)),
            share_far: share(&moves, FAR),
            width_scales: if scales.is_empty() {
                [1.0; 2]
            } else {
                ColumnStatistics::range_of(&scales)
            },
            share_at_band: share(&all(|m| &m.band_used), AT_BOUND),
        }
    }
}

impl fmt::Display for MovementReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, median_move, longest_move, width_scales: [least, most], .. } = self;
        write!(
            f,
            "{name} centres moved {median_move:.2} std (median), {longest_move:.2} at most, "
        )?;
        match self.share_at_radius {
            Some(share) => write!(f, "{:.0}% at their radius", 100.0 * share)?,
            None => write!(f, "{:.0}% beyond {FAR} std", 100.0 * self.share_far)?,
        }
        write!(
            f,
            "; width scales {least:.2} to {most:.2}, {:.0}% at the band's edge",
            100.0 * self.share_at_band
        )
    }
}
