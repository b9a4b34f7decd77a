//! Training one wide neuron by Adam on small batches.
//!
//! On noisy, rugged data, hundreds of bumps that are never fitted to the end generalize better
//! than fewer that are, and a step costs nothing that grows with the square of the centres.

use super::member::{Member, Trial, affordable_centers};
use super::workspace::{Fold, Part, Workspace};
use crate::{Adam, Error, Pace, Samples, Search};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use rbf_core::NeuronConfig;
use std::ops::Range;

const RATE: f64 = 0.03;
/// The share of the schedule that runs before the dev rows judge. The rest is the refit.
const JUDGED_AT: f64 = 0.8;
/// A run is given up if, at this share of it, it is no nearer than this to beating its rival.
const HOPELESS: [f64; 2] = [0.25, 0.98];
const ROWS_PER_PARAMETER: usize = 4;
/// Over the spacing of the centres, at the start.
const WIDTH: f64 = 0.7;
const FEWEST_CENTERS: usize = 32;
const MOST_CENTERS: f64 = 192.0;

/// `rival` is the error of a small neuron. Where that has found all there is, the trial ends early.
pub fn trial<'a>(
    search: &Search,
    kind: NeuronConfig,
    rival: f64,
    workspace: &'a Workspace,
) -> Result<Option<Trial>, Error> {
    let most = (MOST_CENTERS * search.config.effort.factor().sqrt()) as usize;
    let wanted = (workspace.train_rows() / ROWS_PER_PARAMETER / (2 * kind.dim + 1))
        .clamp(FEWEST_CENTERS, most);
    let Some(centers) =
        affordable_centers(search, kind, search.config.centers.unwrap_or(wanted), workspace)
    else {
        return Ok(None);
    };
    if search.config.centers.is_some_and(|set| set != centers) {
        return Ok(None);
    }
    let kind = NeuronConfig { centers, width: WIDTH, ..kind };
    let start = |(index, Fold { train, .. }): (usize, &'a Fold)| {
        let member = Member::placed(search, kind, train, index)?;
        Ok(Run::new(search, member, workspace, train, 0.0..JUDGED_AT))
    };
    let folds = workspace.folds.par_iter().enumerate();
    let mut runs = folds.map(start).collect::<Result<Vec<_>, Error>>()?;
    let mut advance_to = |share: f64| {
        let members = runs.par_iter_mut().map(|run| run.advance_to(share));
        Trial::of(members.collect::<Result<_, _>>()?, workspace)
    };
    // On a small table the run is short, and a share of it says little.
    if !workspace.is_small() {
        let early = advance_to(HOPELESS[0])?;
        if early.error > HOPELESS[1] * rival {
            return Ok(Some(early));
        }
    }
    advance_to(1.0).map(Some)
}

pub fn refit(
    search: &Search,
    member: Member,
    workspace: &Workspace,
    all: &Part,
) -> Result<Member, Error> {
    Run::new(search, member, workspace, all, JUDGED_AT..1.0).advance_to(1.0)
}

/// One stretch of the schedule.
struct Run<'a> {
    member: Member,
    workspace: &'a Workspace,
    rows: Samples<'a, f32>,
    schedule: Range<f64>,
    adam: Adam,
    random: Xoshiro256PlusPlus,
    taken: usize,
    steps: usize,
}

impl<'a> Run<'a> {
    fn new(
        search: &Search,
        member: Member,
        workspace: &'a Workspace,
        part: &'a Part,
        schedule: Range<f64>,
    ) -> Self {
        let rows = workspace.train_rows() as f64;
        let whole =
            (rows / 8.0).clamp(rows.min(2000.0), 8000.0) * search.config.effort.factor().sqrt();
        let steps = (whole * (schedule.end - schedule.start)) as usize;

        // What all centres share moves slowly. Decay draws widths to the common shape.
        let layout = member.neuron.layout();
        let mut paces = vec![Pace { rate: RATE, decay: 0.0 }; member.parameters.len()];
        for (range, rate, decay) in [
            (&layout.rho, 1.0, 0.01),
            (&layout.scale, 0.3, 0.0),
            (&layout.map, 0.2, 0.01),
            (&layout.weights, 0.5, 0.06),
        ] {
            paces[range.clone()].fill(Pace { rate: RATE * rate, decay });
        }
        let adam = Adam::new(member.parameters.iter().copied().zip(paces), steps);
        let (rows, random) = (part.single.samples(), SeedableRng::seed_from_u64(steps as u64));
        Self { member, workspace, rows, schedule, adam, random, taken: 0, steps }
    }

    /// Goes on to this share of its steps, and returns the mean of its later parameters.
    fn advance_to(&mut self, share: f64) -> Result<Member, Error> {
        let Self { member, workspace, rows, schedule, adam, random, taken, steps } = self;
        while (*taken as f64) < share * *steps as f64 {
            *taken += 1;
            // Two stretches, for two threads.
            let [a, b] = [(); 2].map(|()| rows.rows(Adam::draw_stretch(rows.len(), random)));
            let block = member.neuron.bake(adam.position())?;
            let block = if workspace.saturated { workspace.limited(block)? } else { block };
            let kernel = block.kernel()?;
            let (sums, other) = rayon::join(|| a.gradient(&kernel), || b.gradient(&kernel));
            let mut sums = sums?;
            sums.merge(&other?);
            let gradient = member.neuron.pull_back(adam.position(), &sums)?;

            let done =
                schedule.start + *taken as f64 / *steps as f64 * (schedule.end - schedule.start);
            let per_term = 1.0 / (a.terms() + b.terms());
            adam.step(gradient.into_iter().map(|sum| sum * per_term), done);
        }
        Ok(Member { parameters: adam.mean().to_vec(), ..member.clone() })
    }
}
