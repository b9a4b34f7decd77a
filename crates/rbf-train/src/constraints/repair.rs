//! The nearest weights under which a model is proven to rise or fall as its constraints ask.
//!
//! A model's weights are a least-squares fit, so the nearest ones on the same rows are the
//! least-squares fit under the constraints. Those are imposed at counterexamples, round by round.

use super::counterexamples::Point;
use super::leaves::Leaves;
use super::{Constraints, solve_nonnegative};
use crate::model::Model;
use crate::tuning::constraints::*;
use crate::{Dataset, Error, Monitor, Unit};
use faer::{Col, ColRef, Mat};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use rbf_core::Activation;
use rbf_proof::Monotonicity;

pub struct Repair<'a> {
    pub constraints: &'a Constraints,
    /// The rows that the model was fitted to.
    pub data: &'a Dataset<'a>,
    /// The model's RMSE on new rows, or `None` if it gives a logit.
    pub rmse: Option<f64>,
    /// Whether the repair may add bumps to the model.
    pub enriches: bool,
    pub monitor: Monitor<'a>,
}

pub struct Proven {
    pub model: Model,
    /// The number of boxes in each direction's proof.
    pub boxes: Vec<usize>,
    /// The mean squared change that the repair made before the activation, over the model's mean
    /// squared error. `None` if no weight had to change.
    pub cost: Option<f64>,
}

/// One input that must rise or fall, and the counterexamples found for it so far.
struct Watch {
    input: usize,
    sign: f64,
    /// The slope that is asked for at counterexamples. It leaves room between them, and for the proof.
    margin: f64,
    cuts: Vec<Cut>,
    random: Xoshiro256PlusPlus,
}

/// A cutting plane: the slope at one counterexample, as a linear function of the whitened weight change.
struct Cut {
    point: Point,
    /// Of length 1. The slope is `before + length * normal . change`.
    normal: Col<f64>,
    length: f64,
    before: f64,
    multiplier: f64,
}

impl Repair<'_> {
    /// `None` if the model's form allows no repair, or no proof is reached.
    pub fn run(&self, model: &Model) -> Result<Option<Proven>, Error> {
        let inputs: Vec<usize> = self.constraints.directions().map(|own| own.0).collect();
        let Some(free) = Leaves::of(model, self.data, &inputs)? else { return Ok(None) };
        let rows = self.data.sample(MOST_ROWS);
        let sums = rows.predict(&free.sum()?.network()?)?;
        let spread = Unit::standardizing(&sums, None).std;
        let gain = (sums.iter().map(|&sum| free.activation.slope(sum).powi(2)).sum::<f64>()
            / sums.len() as f64)
            .sqrt();
        let noise = self.rmse.map_or(1.0, |rmse| rmse / gain).clamp(1e-12 * spread, 1e3 * spread);
        let directions: Vec<_> = self.constraints.directions().collect();
        let mut free =
            free.narrowed(self.data, &directions, (HARMLESS[0] * noise).min(HARMLESS[1] * spread))?;
        if self.enriches && free.units.iter().any(Option::is_some) {
            free = free.enriched()?;
        }
        let first_margin = (MARGIN[0] * noise).max(MARGIN[1] * spread);
        let watch = |(input, sign): (usize, f64)| Watch {
            input,
            sign,
            margin: 0.0,
            cuts: Vec::new(),
            random: Xoshiro256PlusPlus::seed_from_u64(input as u64),
        };
        let mut watches: Vec<Watch> = self.constraints.directions().map(watch).collect();
        let (mut leaves, mut metric, mut cost, mut failures) = (free.clone(), None, None, 0);
        let weights: Vec<f64> = free.weights().concat();

        for _ in 0..MOST_ROUNDS {
            self.monitor.silent().advance(1.0)?;

            let search = |watch: &mut Watch| match leaves.units[watch.input] {
                Some(_) => {
                    let starts = watch.cuts.iter().map(|cut| cut.point.clone()).collect();
                    leaves.counterexamples(
                        (watch.input, watch.sign),
                        watch.margin / 2.0,
                        starts,
                        &mut watch.random,
                    )
                }
                None => Ok(Vec::new()),
            };
            let mut found =
                watches.par_iter_mut().map(search).collect::<Result<Vec<_>, Error>>()?;
            if found.iter().all(Vec::is_empty) {
                match self.prove(&leaves)? {
                    Ok(boxes) => {
                        return Ok(Some(Proven { model: leaves.model()?, boxes, cost }));
                    }
                    Err((at, Some(point))) => found[at].push(point),
                    Err(_) if failures == MOST_FAILED_PROOFS => return Ok(None),
                    Err((at, None)) => {
                        watches[at].margin = HARDER * watches[at].margin.max(first_margin);
                        failures += 1;
                    }
                }
            }
            if weights.len() > MOST_WEIGHTS {
                break;
            }
            let root = match &mut metric {
                Some(root) => root,
                none => none.insert(self.metric_root(&free, &rows, &sums, [noise, spread])?),
            };
            for (watch, points) in
                watches.iter_mut().zip(found).filter(|(_, points)| !points.is_empty())
            {
                watch.margin = (watch.margin * MARGIN_GROWTH).max(first_margin);
                watch.add(points, &free, &weights, root)?;
            }
            let Ok(mut change) = least_change(&mut watches, weights.len()) else {
                return Ok(None);
            };
            cost = Some((change.norm_l2() / noise).powi(2));
            root.solve_upper_triangular_in_place(change.as_mut().as_mat_mut());
            leaves = free.shifted(change.iter().copied())?;
        }
        Ok(None)
    }

    /// The number of boxes in each direction's proof; or else the index of the first direction that is
    /// not proven, with a counterexample if one was found.
    #[expect(clippy::type_complexity, reason = "a plain either")]
    fn prove(&self, leaves: &Leaves) -> Result<Result<Vec<usize>, (usize, Option<Point>)>, Error> {
        // A monotone activation is left out of the proof: it changes no slope's sign, and its flat
        // parts could hide a wrong one.
        let turns = !leaves.activation.is_monotone();
        let (network, mut boxes) =
            (if turns { leaves.model() } else { leaves.sum() }?.network()?, Vec::new());
        for (at, (input, sign)) in self.constraints.directions().enumerate() {
            self.monitor.silent().advance(1.0)?;
            let proof = rbf_proof::direction(&network, &leaves.region, input, 0, PROOF_SHARE)?;
            let row = match (proof.verdict, sign > 0.0) {
                (Monotonicity::Constant, _)
                | (Monotonicity::Rises, true)
                | (Monotonicity::Falls, false) => {
                    boxes.push(proof.boxes);
                    continue;
                }
                (Monotonicity::Neither { falls_at: row, .. }, true)
                | (Monotonicity::Neither { rises_at: row, .. }, false) => Some(row),
                _ => None,
            };
            let share = |(x, unit): (f64, &Option<Unit>)| {
                unit.map_or(0.0, |unit| unit.apply(x).clamp(0.0, 1.0))
            };
            return Ok(Err((
                at,
                row.map(|row| row.into_iter().zip(&leaves.units).map(share).collect()),
            )));
        }
        Ok(Ok(boxes))
    }

    /// The upper triangular `R` for which `|R change|^2` is what a change of the weights costs: its
    /// mean square on the rows, a little of that all over the box, and a prior on its size.
    fn metric_root(
        &self,
        free: &Leaves,
        rows: &Dataset<'_>,
        sums: &[f64],
        [noise, spread]: [f64; 2],
    ) -> Result<Mat<f64>, Error> {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(0);
        let mut columns =
            free.columns(&(0..STARTS).map(|_| free.random_point(random, 0.0)).collect::<Vec<_>>());
        columns.iter_mut().enumerate().for_each(|(j, column)| column.extend(&*rows.input(j)));
        let mut shares = rows.weights().map_or(vec![1.0; rows.len()], Into::into);
        if self.rmse.is_none() {
            // A logit matters where the class is in doubt.
            shares
                .iter_mut()
                .zip(sums)
                .for_each(|(share, &sum)| *share *= Activation::Sigmoid.slope(sum) + 0.01);
        }
        let (total, design) = (shares.iter().sum::<f64>(), free.design(&columns, None)?);
        let prior = |weights: &Vec<f64>| {
            let size = ColRef::from_slice(weights).norm_l2() / (weights.len() as f64).sqrt();
            let prior = noise / (size.max(spread) * (self.data.len() as f64).sqrt());
            vec![prior.max(LEAST_PRIOR); weights.len()]
        };
        let priors: Vec<f64> = free.weights().iter().flat_map(prior).collect();
        let stacked = Mat::from_fn(design.nrows() + priors.len(), priors.len(), |i, j| match i {
            _ if i < STARTS => design[(i, j)] * (BOX_SHARE / STARTS as f64).sqrt(),
            _ if i < design.nrows() => design[(i, j)] * (shares[i - STARTS] / total).sqrt(),
            _ => priors[j] * f64::from(i - design.nrows() == j),
        });
        Ok(stacked.qr().thin_R().to_owned())
    }
}

impl Watch {
    fn add(
        &mut self,
        points: Vec<Point>,
        free: &Leaves,
        weights: &[f64],
        root: &Mat<f64>,
    ) -> Result<(), Error> {
        let columns = free.columns(&points);
        let design = free.design(&columns, Some(self.input))?;
        let slope = |j: usize, at: usize| {
            self.sign * design[(at, j)] * free.stretch(self.input, columns[self.input][at])
        };
        let mut slopes = Mat::from_fn(weights.len(), points.len(), slope);
        let before = slopes.transpose() * ColRef::from_slice(weights);
        root.transpose().solve_lower_triangular_in_place(slopes.as_mut());
        // Old cuts that no longer bind only cost time.
        let mut idle = self.cuts.len().saturating_sub(MOST_IDLE_CUTS);
        self.cuts.retain(|cut| {
            cut.multiplier > 0.0 || idle.checked_sub(1).map(|left| idle = left).is_none()
        });
        for ((point, normal), &before) in
            points.into_iter().zip(slopes.col_iter()).zip(before.iter())
        {
            let length = normal.norm_l2();
            self.cuts.push(Cut { point, normal: normal / length, length, before, multiplier: 0.0 });
        }
        Ok(())
    }
}

/// The shortest whitened change that meets every cut, by way of the dual problem.
fn least_change(watches: &mut [Watch], len: usize) -> Result<Col<f64>, Error> {
    let mut cuts: Vec<(f64, &mut Cut)> = Vec::new();
    for Watch { margin, cuts: own, .. } in watches {
        cuts.extend(own.iter_mut().map(|cut| ((*margin - cut.before) / cut.length, cut)));
    }
    let normals = Mat::from_fn(len, cuts.len(), |j, at| cuts[at].1.normal[j]);
    // Cuts at nearby points are nearly equal, so a tiny ridge keeps the matrix positive definite.
    let gram =
        normals.transpose() * &normals + Mat::<f64>::identity(cuts.len(), cuts.len()) * 1e-11;
    let mut multipliers: Vec<f64> = cuts.iter().map(|cut| cut.1.multiplier).collect();
    solve_nonnegative(
        gram.as_ref(),
        Col::from_fn(cuts.len(), |at| cuts[at].0).as_ref(),
        |_| true,
        &mut multipliers,
    )?;
    cuts.iter_mut().zip(&multipliers).for_each(|(cut, &multiplier)| cut.1.multiplier = multiplier);
    Ok(normals * ColRef::from_slice(&multipliers))
}
