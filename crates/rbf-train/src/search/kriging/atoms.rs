//! A Gaussian process's posterior mean as a sum of single terms ("atoms"), and from there to blocks.

use super::covariance::{Buffers, NARROWER};
use super::likelihood::Process;
use crate::model::Model;
use crate::search::problem::Problem;
use crate::{Error, Unit, Units};
use rbf_core::{BlockSpec, Matrix};

/// One term. Rows are those of the process.
#[derive(Clone, Copy, PartialEq)]
pub enum Atom {
    Constant,
    Slope {
        input: usize,
    },
    /// One of the covariance's Gaussians over all inputs, numbered by `copy` and centred on a row.
    Bump {
        copy: usize,
        row: usize,
    },
    /// A Gaussian along one input.
    Curve {
        input: usize,
        row: usize,
    },
}

pub struct Expansion {
    /// The inputs that bumps read.
    pub inputs: Vec<usize>,
    pub terms: Vec<(Atom, f64)>,
}

impl Process {
    /// The posterior mean with all its terms, before any thinning.
    pub fn atoms(&self) -> Expansion {
        let (covariance, x) = (&self.covariance, &self.points.x);
        let mut terms = vec![(Atom::Constant, self.weights.sum())];
        for (input, x) in x.iter().enumerate() {
            let sum: f64 = x.iter().zip(self.weights.iter()).map(|(x, weight)| x * weight).sum();
            terms.push((Atom::Slope { input }, covariance.slope_variance() * sum));
        }
        for (row, weight) in self.weights.iter().enumerate() {
            terms.extend(
                (0..covariance.copies).map(|copy| {
                    (Atom::Bump { copy, row }, covariance.copy_variance(copy) * weight)
                }),
            );
            terms.extend((0..covariance.curves).map(|input| {
                (Atom::Curve { input, row }, covariance.curve_variance(input) * weight)
            }));
        }
        Expansion { inputs: (0..x.len()).collect(), terms }
    }

    /// Writes one atom's value at each of the `points`, if bumps read these `inputs`.
    pub fn atom_values(
        &self,
        atom: Atom,
        inputs: &[usize],
        points: &[Vec<f64>],
        values: &mut [f64],
        buffers: &mut Buffers,
    ) {
        let (covariance, x, len) = (&self.covariance, &self.points.x, values.len());
        match atom {
            Atom::Constant => values.fill(1.0),
            Atom::Slope { input } => values.copy_from_slice(&points[input]),
            Atom::Bump { copy, row } => {
                let axis = |&j: &usize| (&points[j][..], x[j][row], covariance.width(copy, j));
                values.copy_from_slice(buffers.gaussian(len, inputs.iter().map(axis)));
            }
            Atom::Curve { input, row } => {
                let axis = (&points[input][..], x[input][row], covariance.curve_width(input));
                values.copy_from_slice(buffers.gaussian(len, [axis].into_iter()));
            }
        }
    }
}

impl Expansion {
    /// One block with the bumps and the plane, and one for each input that has a curve.
    pub fn model(
        &self,
        process: &Process,
        units: &Units,
        problem: &Problem<'_>,
    ) -> Result<Model, Error> {
        let (covariance, x, all) = (&process.covariance, &process.points.x, &problem.all);
        let (mut constant, mut slopes, mut bumps, mut curves) =
            (0.0, vec![0.0; x.len()], [Vec::new(), Vec::new()], vec![Vec::new(); x.len()]);
        for &(atom, weight) in &self.terms {
            match atom {
                Atom::Constant => constant = weight,
                Atom::Slope { input } => slopes[input] = weight,
                Atom::Bump { copy, row } => bumps[copy.min(1)].push((
                    row,
                    if copy == 2 { 1.0 / NARROWER } else { 1.0 },
                    weight,
                )),
                Atom::Curve { input, row } => curves[input].push((row, 1.0, weight)),
            }
        }

        // Each input is scaled by its width, so that a bump needs only one width of its own.
        let mut block = |name: String,
                         inputs: &[usize],
                         scale: &dyn Fn(usize) -> f64,
                         bumps: &[(usize, f64, f64)],
                         is_first: bool| {
            let slopes = Matrix::from_fn(1, inputs.len(), |_, at| {
                std::mem::take(&mut slopes[inputs[at]]) * scale(inputs[at])
            });
            let widths = if bumps.iter().all(|bump| bump.1 == bumps[0].1) {
                &bumps[..bumps.len().min(1)]
            } else {
                bumps
            };
            let spec = BlockSpec {
                centers: Matrix::from_fn(bumps.len(), inputs.len(), |i, at| {
                    x[inputs[at]][bumps[i].0] / scale(inputs[at])
                }),
                widths: Matrix::from_fn(widths.len(), 1, |i, _| widths[i].1),
                output_weights: Matrix::from_fn(1, bumps.len(), |_, i| bumps[i].2),
                bias: vec![if is_first { constant } else { 0.0 }],
                linear_weights: (bumps.is_empty()
                    || slopes.values().iter().any(|&slope| slope != 0.0))
                .then_some(slopes),
                ..BlockSpec::default()
            };
            let scaled = inputs
                .iter()
                .map(|&j| units.inputs[j].then(Unit { std: scale(j), ..Unit::IDENTITY }))
                .collect();
            let target =
                if is_first { units.targets[0] } else { Unit { mean: 0.0, ..units.targets[0] } };
            let sources: Vec<usize> = inputs.iter().map(|&j| problem.inputs[j]).collect();
            Model::of(
                name,
                Units { inputs: scaled, targets: vec![target] }.restore(spec.check()?)?,
                &sources,
                all.input_count(),
            )
        };
        let mut terms = Vec::new();
        for (copy, name) in ["wide bumps", "narrow bumps"]
            .into_iter()
            .enumerate()
            .filter(|(copy, _)| !bumps[*copy].is_empty())
        {
            terms.push(block(
                name.into(),
                &self.inputs,
                &|j| covariance.width(copy, j),
                &bumps[copy],
                terms.is_empty(),
            )?);
        }
        for (j, curve) in curves.iter().enumerate().filter(|(_, curve)| !curve.is_empty()) {
            let name = format!("bumps along {}", all.input_name(problem.inputs[j]));
            terms.push(block(name, &[j], &|j| covariance.curve_width(j), curve, terms.is_empty())?);
        }
        let is_placed = |j: usize| {
            !curves[j].is_empty()
                || bumps.iter().any(|bumps| !bumps.is_empty()) && self.inputs.contains(&j)
        };
        let has_slope =
            |input: usize| self.terms.iter().any(|term| term.0 == Atom::Slope { input });
        let rest: Vec<usize> = (0..x.len()).filter(|&j| has_slope(j) && !is_placed(j)).collect();
        if !rest.is_empty() || terms.is_empty() {
            terms.push(block(
                "linear".into(),
                if rest.is_empty() { &[0] } else { &rest },
                &|_| 1.0,
                &[],
                terms.is_empty(),
            )?);
        }
        Model::sum(terms, 1.0)
    }
}
