//! Training one wide neuron by Adam on small batches.
//!
//! On noisy, rugged data, hundreds of bumps that are never fitted to the end generalize better
//! than fewer that are, and a step costs nothing that grows with the square of the centres.

use super::member::{Member, Trial, affordable_centers};
use super::workspace::{Part, Workspace};
use crate::{Adam, Error, Pace, Search, draw_batch};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rbf_core::NeuronConfig;
use std::ops::Range;

const BATCH: usize = 256;
const RATE: f64 = 0.03;
/// The share of the schedule that runs before the dev rows judge. The rest is the refit.
const JUDGED_AT: f64 = 0.8;
/// The rate falls in a line, to this share of its start.
const LAST_RATE: f64 = 0.3;
const ROWS_PER_PARAMETER: usize = 4;
const MOST_CENTERS: f64 = 192.0;

pub fn trial(
    search: &Search,
    kind: NeuronConfig,
    workspace: &Workspace,
) -> Result<Option<Trial>, Error> {
    let most = (MOST_CENTERS * search.config.effort.factor().sqrt()) as usize;
    let wanted = (workspace.train_rows() / ROWS_PER_PARAMETER / (2 * kind.dim + 1)).clamp(24, most);
    let Some(centers) =
        affordable_centers(search, kind, search.config.centers.unwrap_or(wanted), workspace)
    else {
        return Ok(None);
    };
    if search.config.centers.is_some_and(|set| set != centers) {
        return Ok(None);
    }
    let part = &workspace.folds[0].train;
    let start = Member::placed(search, NeuronConfig { centers, ..kind }, part, 0)?;
    Trial::of(vec![train(search, start, workspace, part, 0.0..JUDGED_AT)?], workspace).map(Some)
}

pub fn refit(
    search: &Search,
    member: Member,
    workspace: &Workspace,
    all: &Part,
) -> Result<Member, Error> {
    train(search, member, workspace, all, JUDGED_AT..1.0)
}

/// Runs a stretch of the schedule, and returns the mean of its later parameters.
fn train(
    search: &Search,
    mut member: Member,
    workspace: &Workspace,
    part: &Part,
    stretch: Range<f64>,
) -> Result<Member, Error> {
    let (neuron, rows) = (&member.neuron, part.single.samples());
    let layout = neuron.layout();
    let passes = (workspace.train_rows() as f64 / 4.0).clamp(4000.0, 16_000.0)
        * search.config.effort.factor().sqrt();
    let steps = (passes * (stretch.end - stretch.start)) as usize;

    // What all centres share moves slowly. Decay draws widths to the common shape.
    let mut paces = vec![Pace { rate: RATE, decay: 0.0 }; neuron.parameter_count()];
    for (range, rate, decay) in [
        (&layout.rho, 1.0, 0.01),
        (&layout.scale, 0.3, 0.0),
        (&layout.map, 0.2, 0.01),
        (&layout.weights, 0.5, 0.1),
    ] {
        paces[range.clone()].fill(Pace { rate: RATE * rate, decay });
    }
    let mut adam = Adam::new(member.parameters.iter().copied().zip(paces), steps);
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(steps as u64);
    for step in 1..=steps {
        let batch = rows.rows(draw_batch(rows.len(), BATCH, random));
        let block = neuron.bake(adam.position())?;
        let block = if workspace.saturated { workspace.limited(block)? } else { block };
        let gradient = neuron.pull_back(adam.position(), &batch.gradient(&block.kernel()?)?)?;
        let done = stretch.start + step as f64 / steps as f64 * (stretch.end - stretch.start);
        let per_term = 1.0 / batch.terms();
        adam.step(gradient.into_iter().map(|sum| sum * per_term), 1.0 - (1.0 - LAST_RATE) * done);
    }
    member.parameters = adam.mean().to_vec();
    Ok(member)
}
