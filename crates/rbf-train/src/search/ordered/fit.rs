//! Fitting all curves at once by Gauss-Newton steps, with rises that keep their signs.
//!
//! Each curve has a smoothness of its own, by the update of Wood and Fasiolo (2017).

use super::curve::Knots;
use crate::constraints::solve_nonnegative;
use crate::model::Model;
use crate::search::problem::Problem;
use crate::tuning::ordered::*;
use crate::{Dataset, Error, Monitor, Unit, Units};
use faer::linalg::solvers::DenseSolveCore;
use faer::{Col, ColRef, Mat, Side};
use rbf_core::{Activation, BlockSpec, Matrix, Node};
use rbf_place::ColumnStatistics;
use std::ops::Range;

/// The curves along one input.
#[derive(Clone)]
struct Axis {
    input: usize,
    unit: Unit,
    knots: Knots,
    /// 1 or -1 if the input has a direction.
    sign: Option<f64>,
}

#[derive(Clone)]
pub struct Curves {
    axes: Vec<Axis>,
    /// The first sum, and then each further sum followed by its outer curve. A sum is a constant,
    /// and then each axis's rises in its own direction.
    weights: Vec<f64>,
    pieces: Vec<Piece>,
    has_classes: bool,
}

/// The rises of one curve among the weights.
#[derive(Clone)]
struct Piece {
    at: Range<usize>,
    is_bounded: bool,
    roughness: Mat<f64>,
    penalty: f64,
}

/// Rows in working units.
pub struct Rows {
    /// What the weights of any one sum are multiplied by.
    design: Mat<f64>,
    targets: Vec<f64>,
    weights: Vec<f64>,
}

const OUTER: Knots = Knots { steps: OUTER_STEPS };

impl Curves {
    pub fn new(problem: &Problem<'_>, steps: usize) -> Self {
        let axis = |(&input, unit): (&usize, &Unit)| {
            let warped = Unit { warp: unit.warp, ..Unit::IDENTITY };
            let [low, high] =
                ColumnStatistics::range_of(&problem.all.input(input)).map(|end| warped.apply(end));
            let mut values = problem.all.sample(MOST_ROWS).input(input).into_owned();
            values.sort_unstable_by(f64::total_cmp);
            values.dedup();
            Axis {
                input,
                unit: Unit { mean: low, std: if high > low { high - low } else { 1.0 }, ..warped },
                knots: Knots {
                    steps: steps.min(2 * values.len() - 1).max(if values.len() > 2 {
                        2
                    } else {
                        1
                    }),
                },
                sign: problem.constraints.directions().find(|own| own.0 == input).map(|own| own.1),
            }
        };
        let axes = problem.inputs.iter().zip(&problem.encoding.units.inputs).map(axis).collect();
        let mut curves = Self {
            axes,
            weights: Vec::new(),
            pieces: Vec::new(),
            has_classes: problem.all.class_count().is_some(),
        };
        curves.add_sum(|_| 0.0);
        curves
    }

    fn sum_len(&self) -> usize {
        1 + self.axes.iter().map(|axis| axis.knots.len()).sum::<usize>()
    }

    /// The number of weights with `outer` outer curves.
    pub fn size(&self, outer: usize) -> usize {
        self.sum_len() + outer * (self.sum_len() + OUTER.len())
    }

    /// Where the weights of each further sum and of its outer curve are.
    fn outer(&self) -> impl Iterator<Item = [Range<usize>; 2]> {
        let len = self.sum_len();
        (len..self.weights.len())
            .step_by(len + OUTER.len())
            .map(move |first| [first..first + len, first + len..first + len + OUTER.len()])
    }

    fn add_piece(&mut self, knots: Knots, is_bounded: bool, rise: impl Fn(usize) -> f64) {
        let first = self.weights.len();
        self.weights.extend((first..first + knots.len()).map(rise));
        self.pieces.push(Piece {
            at: first..self.weights.len(),
            is_bounded,
            roughness: knots.roughness(),
            penalty: FIRST_PENALTY,
        });
    }

    /// Appends a sum: a constant and a curve along each axis. `weight` gives each weight from its index
    /// in the sum.
    fn add_sum(&mut self, weight: impl Fn(usize) -> f64) {
        let first = self.weights.len();
        self.weights.push(weight(0));
        for Axis { knots, sign, .. } in self.axes.clone() {
            self.add_piece(knots, sign.is_some(), |at| weight(at - first));
        }
    }

    /// A copy in which most of the first sum is handed on to a new outer curve, which starts as a line.
    pub fn with_outer_curve(&self, rows: &Rows) -> Self {
        let mut wider = self.with_outer(rows, self.weights[..self.sum_len()].into(), HANDED_ON);
        wider.weights[1..self.sum_len()].iter_mut().for_each(|weight| *weight *= 1.0 - HANDED_ON);
        wider.weights[0] += (self.outputs(rows, None) - wider.outputs(rows, None)).sum()
            / rows.targets.len() as f64;
        wider
    }

    /// A copy with a new outer curve, which starts flat, along a sum of lines with these slopes.
    pub fn with_ridge(&self, rows: &Rows, slopes: &[f64]) -> Self {
        let line = |(axis, slope): (&Axis, &f64)| {
            vec![
                axis.sign.map_or(*slope, |sign| (sign * slope).max(0.0)) / axis.knots.steps as f64;
                axis.knots.len()
            ]
        };
        self.with_outer(
            rows,
            [0.0].into_iter().chain(self.axes.iter().zip(slopes).flat_map(line)).collect(),
            0.0,
        )
    }

    fn with_outer(&self, rows: &Rows, mut sum: Vec<f64>, slope: f64) -> Self {
        let (values, mut wider) = (&rows.design * ColRef::from_slice(&sum), self.clone());
        let [low, high] = ColumnStatistics::range_of(&values.iter().copied().collect::<Vec<_>>());
        let span = (high - low).max(1e-6) / (1.0 - 2.0 * OUTER_ROOM);
        sum[0] -= low - OUTER_ROOM * span;
        wider.add_sum(|at| sum[at] / span);
        wider.add_piece(OUTER, true, |_| slope * span / OUTER_STEPS as f64);
        wider
    }

    /// The direction along which `free` differs most from these curves, turned to agree with the signs.
    pub fn missed_direction(
        &self,
        problem: &Problem<'_>,
        free: &Model,
        data: &Dataset<'_>,
    ) -> Result<Vec<f64>, Error> {
        let (sample, dim) = (data.sample(SLOPE_ROWS), self.axes.len());
        let missed =
            Model::weighted(vec![free.clone(), self.model(problem)?], &[1.0, -1.0])?.network()?;
        let (before, mut slopes) = (sample.predict(&missed)?, Mat::zeros(sample.len(), dim));
        let columns: Vec<_> = (0..sample.input_count()).map(|j| sample.input(j)).collect();
        for (j, Axis { input, unit, .. }) in self.axes.iter().enumerate() {
            let moved: Vec<f64> =
                columns[*input].iter().map(|&x| unit.invert(unit.apply(x) + 0.01)).collect();
            let own: Vec<&[f64]> = (0..columns.len())
                .map(|at| if at == *input { &moved } else { &columns[at][..] })
                .collect();
            let after = crate::predict(&missed, rbf_core::Rows::by_column(&own)?)?;
            (0..sample.len()).for_each(|row| {
                slopes[(row, j)] = (after[row] - before[row]) / self.target_unit(problem).std
            });
        }
        // The diagonal is zeroed to keep only interactions. The first sum can learn each input's own
        // effect, which would dominate here.
        let mut products = slopes.transpose() * &slopes;
        products.as_mut().diagonal_mut().fill(0.0);
        let eigen = products.self_adjoint_eigen(Side::Lower).map_err(|_| Error::NotFinite)?;
        let direction = eigen.U().col(dim - 1);
        let agreement: f64 = direction
            .iter()
            .zip(&self.axes)
            .map(|(slope, axis)| slope * axis.sign.unwrap_or(0.0))
            .sum();
        let turned = |(slope, axis): (&f64, &Axis)| {
            axis.sign.map_or(slope * agreement.signum(), |sign| slope.abs() * sign)
        };
        Ok(direction.iter().zip(&self.axes).map(turned).collect())
    }

    pub fn rows(&self, problem: &Problem<'_>, data: &Dataset<'_>) -> Rows {
        let data = data.sample(MOST_ROWS);
        let (mut design, mut first) = (Mat::ones(data.len(), self.sum_len()), 1);
        for Axis { input, unit, knots, sign } in &self.axes {
            let mut values = vec![0.0; knots.len()];
            for (row, &x) in data.input(*input).iter().enumerate() {
                knots.basis(unit.apply(x), &[], &mut values);
                values.iter().enumerate().for_each(|(at, value)| {
                    design[(row, first + at)] = value * sign.unwrap_or(1.0)
                });
            }
            first += knots.len();
        }
        let mean = crate::encoding::mean_weight(&data);
        Rows {
            design,
            targets: self.target_unit(problem).apply_all(&data.target(0)),
            weights: data.weights().map_or(vec![1.0; data.len()], |all| {
                all.iter().map(|weight| weight / mean).collect()
            }),
        }
    }

    fn target_unit(&self, problem: &Problem<'_>) -> Unit {
        if self.has_classes { Unit::IDENTITY } else { problem.encoding.units.targets[0] }
    }

    /// The output for each row. `jacobian` gets its slope along each weight.
    fn outputs(&self, rows: &Rows, mut jacobian: Option<&mut Mat<f64>>) -> Col<f64> {
        let sum = |at: Range<usize>| &rows.design * ColRef::from_slice(&self.weights[at]);
        let (mut outputs, mut values) = (sum(0..self.sum_len()), vec![0.0; OUTER.len()]);
        jacobian
            .iter_mut()
            .for_each(|all| all.get_mut(.., ..self.sum_len()).copy_from(&rows.design));
        for [inner, outer] in self.outer() {
            let (mut slopes, rises) = (sum(inner.clone()), &self.weights[outer.clone()]);
            for (row, slot) in slopes.iter_mut().enumerate() {
                *slot = OUTER.basis(*slot, rises, &mut values);
                outputs[row] += crate::dot(rises, &values);
                jacobian.iter_mut().for_each(|all| {
                    values.iter().zip(outer.clone()).for_each(|(&value, at)| all[(row, at)] = value)
                });
            }
            jacobian.iter_mut().for_each(|all| {
                all.get_mut(.., inner.clone()).copy_from(slopes.as_diagonal() * &rows.design)
            });
        }
        outputs
    }

    /// One row's loss, minus half its slope, and half its curvature.
    fn term(&self, output: f64, target: f64) -> [f64; 3] {
        match self.has_classes {
            true => [
                2.0 * (Activation::Softplus.apply(output) - target * output),
                target - Activation::Sigmoid.apply(output),
                Activation::Sigmoid.slope(output) + 1e-4,
            ],
            false => [(target - output).powi(2), target - output, 1.0],
        }
    }

    fn loss(&self, rows: &Rows) -> f64 {
        let outputs = self.outputs(rows, None);
        outputs
            .iter()
            .zip(&rows.targets)
            .zip(&rows.weights)
            .map(|((&output, &target), weight)| weight * self.term(output, target)[0])
            .sum()
    }

    fn roughness(&self, piece: &Piece) -> f64 {
        let rises = ColRef::from_slice(&self.weights[piece.at.clone()]);
        rises.transpose() * (&piece.roughness * rises)
    }

    fn penalized_loss(&self, rows: &Rows) -> f64 {
        self.loss(rows)
            + self.pieces.iter().map(|piece| piece.penalty * self.roughness(piece)).sum::<f64>()
    }

    /// Fits the weights and the roughness penalties, and returns the summed loss without those penalties.
    pub fn fit(
        &mut self,
        rows: &Rows,
        iterations: usize,
        monitor: Monitor<'_>,
    ) -> Result<f64, Error> {
        let (len, count) = (self.weights.len(), rows.targets.len());
        let (mut jacobian, mut damping, mut last) = (Mat::zeros(count, len), 1e-6, f64::INFINITY);
        let mut is_bounded = vec![false; len];
        self.pieces.iter().for_each(|piece| is_bounded[piece.at.clone()].fill(piece.is_bounded));
        for _ in 0..iterations {
            monitor.silent().advance(1.0)?;
            let outputs = self.outputs(rows, Some(&mut jacobian));
            let terms: Vec<[f64; 3]> =
                (0..count).map(|row| self.term(outputs[row], rows.targets[row])).collect();
            let mut pulls =
                jacobian.transpose() * Col::from_fn(count, |row| rows.weights[row] * terms[row][1]);
            let scaled = Col::from_fn(count, |row| (rows.weights[row] * terms[row][2]).sqrt())
                .as_diagonal()
                * &jacobian;
            let mut gram = scaled.transpose() * &scaled;
            pulls += &gram * ColRef::from_slice(&self.weights);
            for Piece { at, roughness, penalty, .. } in &self.pieces {
                let mut part = gram.get_mut(at.clone(), at.clone());
                part += roughness * *penalty;
            }
            let damped =
                |damping: f64| &gram + Mat::<f64>::identity(len, len) * (damping * count as f64);

            // Levenberg-Marquardt: the damping is raised until a step does not increase the penalized loss.
            let (start, before) = (self.weights.clone(), self.penalized_loss(rows));
            for _ in 0..8 {
                let rhs = &pulls + ColRef::from_slice(&start) * (damping * count as f64);
                solve_nonnegative(
                    damped(damping).as_ref(),
                    rhs.as_ref(),
                    |at| is_bounded[at],
                    &mut self.weights,
                )?;
                if self.penalized_loss(rows) <= before {
                    damping = (damping / 10.0).max(LEAST_DAMPING);
                    break;
                }
                self.weights.clone_from(&start);
                damping = (damping * 20.0).min(1e3);
            }
            let covariance =
                damped(LEAST_DAMPING).llt(Side::Lower).map_err(|_| Error::NotFinite)?.inverse();
            let loss = self.loss(rows);
            self.choose_penalties(&covariance, loss, count);
            if (std::mem::replace(&mut last, loss) / loss - 1.0).abs() < CONVERGED / count as f64 {
                break;
            }
        }
        Ok(last)
    }

    /// Each curve's roughness should cost one row's squared error for each degree of freedom that it takes.
    fn choose_penalties(&mut self, covariance: &Mat<f64>, loss: f64, count: usize) {
        let freedom = |Piece { at, roughness, penalty, .. }: &Piece| {
            let held = (covariance.get(at.clone(), at.clone()) * roughness)
                .diagonal()
                .column_vector()
                .sum();
            (at.len() as f64 - penalty * held).max(1e-3)
        };
        let freedoms: Vec<f64> = self.pieces.iter().map(freedom).collect();
        let left = (count as f64 - freedoms.iter().sum::<f64>() - 1.0).max(1.0);
        let noise = if self.has_classes { 1.0 } else { loss / left };
        for (at, freedom) in freedoms.into_iter().enumerate() {
            let (wanted, own) = (
                noise * freedom / (self.roughness(&self.pieces[at]) + 1e-300),
                &mut self.pieces[at].penalty,
            );
            *own = wanted.clamp(*own / 30.0, *own * 30.0).clamp(PENALTIES[0], PENALTIES[1]);
        }
    }

    pub fn model(&self, problem: &Problem<'_>) -> Result<Model, Error> {
        let sums: Vec<usize> =
            [0].into_iter().chain(self.outer().map(|[inner, _]| inner.start)).collect();
        let (mut first, mut parts) = (1, Vec::new());
        for Axis { input, unit, knots, sign } in &self.axes {
            let rises = |sum: &usize| {
                self.weights[sum + first..][..knots.len()]
                    .iter()
                    .map(|rise| rise * sign.unwrap_or(1.0))
                    .collect()
            };
            let rises: Vec<Vec<f64>> = sums.iter().map(rises).collect();
            let block =
                knots.block(&rises.iter().map(Vec::as_slice).collect::<Vec<_>>()).check()?;
            let block = Units { inputs: vec![*unit], targets: vec![Unit::IDENTITY; sums.len()] }
                .restore(block)?;
            let name = format!("curves along {}", problem.all.input_name(*input));
            parts.push(Model::of(name, block, &[*input], problem.all.input_count())?);
            first += knots.len();
        }
        let (mut model, signals) = Model::joined(parts);
        let of_sum = |k: usize| -> Vec<usize> {
            signals.iter().skip(k).step_by(sums.len()).copied().collect()
        };
        let adding = |count: usize, factor: f64, constant: f64| {
            BlockSpec::linear(Matrix::from_fn(1, count, |_, _| factor), vec![constant]).check()
        };
        let mut terms = of_sum(0);
        for (k, [inner, outer]) in (1..).zip(self.outer()) {
            let sum = model.push(Node::new(
                format!("sum {k}"),
                of_sum(k),
                adding(self.axes.len(), 1.0, self.weights[inner.start])?,
            ));
            terms.push(model.push(Node::new(
                format!("curve along sum {k}"),
                vec![sum],
                OUTER.block(&[&self.weights[outer]]).check()?,
            )));
        }
        let unit = self.target_unit(problem);
        let sum = adding(terms.len(), unit.std, unit.invert(self.weights[0]))?;
        model.push(Node::new("sum", terms, sum));
        Ok(model)
    }
}
