//! One step of a path: inserting centres where the residual is, and training the result.

use super::fold_model::FoldModel;
use super::workspace::{Part, TrainBudget, errors, mean_square};
use crate::trainer::Problem;
use crate::tuning::moving::*;
use crate::{Descent, Error, LbfgsConfig, RowSource, Samples, Search, Trainable};
use rand::RngExt;
use rand_xoshiro::Xoshiro256PlusPlus;
use rbf_core::{Block, Matrix, Neuron, NeuronConfig, Real, Rows, Scratch, Start};

impl FoldModel {
    /// Trains the bumps by variable projection, in the precision that the ridge needs.
    pub fn trained(&self, search: &Search, budget: &TrainBudget<'_>) -> Result<Self, Error> {
        let rows = budget.rows.min(budget.part.len());
        let given = search.config.ridge_alpha;
        // Where there is little noise, large weights are signal: collinear inputs need them.
        let typical = if self.noise < LOW_NOISE_MSE || !self.neuron.options().normalize {
            self.mean_square_weight.max(1.0 / RIDGE)
        } else {
            1.0 / RIDGE
        };
        let wanted = given.unwrap_or(self.noise / typical / rows as f64);
        let set = given.is_some();
        if wanted >= LEAST_RIDGE[0] / if set { 1.0 } else { 2.0 } {
            self.trained_on(
                &budget.part.single.samples().rows(0..rows),
                wanted.max(LEAST_RIDGE[0]),
                budget,
            )
        } else {
            self.trained_on(
                &budget.part.double.samples().rows(0..rows),
                if set { wanted } else { wanted.max(LEAST_RIDGE[1]) },
                budget,
            )
        }
    }

    fn trained_on<T: Real>(
        &self,
        rows: &Samples<'_, T>,
        ridge: f64,
        budget: &TrainBudget<'_>,
    ) -> Result<Self, Error> {
        // Parameters are scaled so that a unit step in any has a like effect: a centre moves in its own
        // widths, and what all centres share moves less.
        let (layout, options, block) = (self.neuron.layout(), self.neuron.options(), self.block()?);
        let (mut units, mut priors) =
            (vec![1.0; layout.weights.start], vec![0.0; layout.weights.start]);
        for at in layout.delta.clone() {
            units[at] = block.place_in_data_units(at / options.dim, at % options.dim).1.min(2.0);
        }
        let shared = 1.0 / (options.centers as f64).sqrt();
        units[layout.scale.clone()].fill(shared);
        units[layout.map.clone()].fill(0.7 * shared);
        for (range, prior) in
            [&layout.delta, &layout.rho, &layout.scale, &layout.map].into_iter().zip(PRIORS)
        {
            priors[range.clone()].fill(prior / rows.len() as f64);
        }

        let origin = vec![0.0; units.len()];
        let mut problem = WithPriors {
            inner: Problem::new(&self.neuron, rows, None, ridge),
            start: &self.parameters,
            units,
            priors,
        };
        let lbfgs = LbfgsConfig { history_size: 20, max_step: Some(3.0), ..LbfgsConfig::default() }
            .check()?;
        Descent { lbfgs, steps: budget.steps, patience: usize::MAX }.run(
            &mut problem,
            &origin,
            budget.monitor,
        )?;
        let parameters = problem.inner.kept;
        let noise = rows.loss(&self.neuron.bake(&parameters)?)?;
        let mean_square_weight = mean_square(&parameters[layout.weights.clone()]);
        Ok(Self { parameters, noise, mean_square_weight, ridge: Some(ridge), ..self.clone() })
    }

    /// Adds bumps until there are `centers`, at rows drawn in proportion to their squared error.
    pub fn enlarged(
        &self,
        centers: usize,
        part: &Part,
        limited: &Block,
        random: &mut Xoshiro256PlusPlus,
    ) -> Result<Self, Error> {
        let (layout, options) = (self.neuron.layout(), **self.neuron.options());
        let rows = part.double.samples().rows(0..RESIDUAL_ROWS);
        let (x, kernel) = (Rows::by_column(&rows.inputs)?, limited.kernel()?);
        let misses = errors(limited, &rows)?;
        let squares = misses
            .chunks(rows.targets.len())
            .map(|row| row.iter().map(|error| error * error).sum::<f64>() + 1e-300);
        let cumulative: Vec<f64> = squares
            .scan(0.0, |sum, square| {
                *sum += square;
                Some(*sum)
            })
            .collect();

        let (mut places, mut widths) =
            (self.neuron.start().centers.values().to_vec(), self.neuron.start().widths.clone());
        let (mut rho, axes) =
            (self.parameters[layout.rho.clone()].to_vec(), layout.rho.len() / options.centers);
        let (mut design, scratch) = (vec![0.0; kernel.design_len()], &mut Scratch::new());
        for _ in options.centers..centers {
            let drawn = random.random::<f64>() * cumulative[x.len() - 1];
            let row = cumulative.partition_point(|&sum| sum < drawn).min(x.len() - 1);
            kernel.design(x.slice(row..row + 1), &mut design, scratch)?;
            let parent =
                (0..options.centers).max_by(|&a, &b| design[a].total_cmp(&design[b])).unwrap_or(0);
            let own = rho[parent * axes..][..axes].to_vec();
            let level = own.iter().sum::<f64>() / axes as f64;
            places.extend((0..options.dim).map(|j| x.get(row, j)));
            widths.push((NEW_WIDTH * widths[parent] * level.exp()).clamp(1e-6, 1e6));
            rho.extend(own.iter().map(|rho| NEW_ELONGATION * (rho - level)));
        }

        let start =
            Start { centers: Matrix::new(centers, options.dim, places)?, widths, radii: None };
        let neuron = Neuron::new(
            NeuronConfig { centers, ..options }.check()?,
            start,
            self.neuron.output_count(),
        )?;
        let mut parameters = self.parameters[layout.delta.clone()].to_vec();
        parameters.resize(centers * options.dim, 0.0);
        parameters.extend(rho.iter().chain(&self.parameters[layout.scale.start..layout.map.end]));
        parameters.resize(neuron.parameter_count(), 0.0);
        Ok(Self { neuron, parameters, placement: None, ..self.clone() })
    }
}

/// The problem as the optimizer sees it: in steps from `start`, each in its own unit.
struct WithPriors<'a> {
    inner: Problem<'a>,
    start: &'a [f64],
    units: Vec<f64>,
    priors: Vec<f64>,
}

impl Trainable for WithPriors<'_> {
    fn loss(&mut self, steps: &[f64]) -> Result<(f64, Vec<f64>), Error> {
        let x: Vec<f64> = steps
            .iter()
            .zip(&self.units)
            .zip(self.start)
            .map(|((step, unit), start)| start + unit * step)
            .collect();
        let (loss, mut gradient) = self.inner.loss(&x)?;
        // The optimizer minimizes the loss's logarithm, so multiplying by `exp(priors)` adds the priors
        // to that.
        let factor = x
            .iter()
            .zip(&self.priors)
            .map(|(x, prior)| prior * x * x)
            .sum::<f64>()
            .min(300.0)
            .exp();
        for (at, slope) in gradient.iter_mut().enumerate() {
            *slope = factor * self.units[at] * (*slope + 2.0 * loss * self.priors[at] * x[at]);
        }
        Ok((loss * factor, gradient))
    }

    fn dev_error(&mut self) -> Result<Option<f64>, Error> {
        Ok(None)
    }

    fn keep(&mut self) {
        self.inner.keep();
    }
}
