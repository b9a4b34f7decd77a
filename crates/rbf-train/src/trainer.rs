//! Training one placed neuron.

use crate::source::Linked;
use crate::{
    Descent, Error, LbfgsConfig, Monitor, Outcome, RowSource, Trainable, Unit, solve_readout,
};
use rbf_core::{Activation, Block, LossFunction, Neuron, NeuronConfig};

/// The options of training as typed. [`TrainConfig::check`] turns them into a [`Trainer`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TrainConfig {
    /// The factor of the squared weights in the loss. Weights count in deviations of the target.
    pub ridge_alpha: f64,
    /// The most L-BFGS iterations.
    pub steps: usize,
    /// Stop after this many iterations without a better dev error.
    pub patience: usize,
    /// The optimizer.
    pub lbfgs: LbfgsConfig,
}

impl Default for TrainConfig {
    fn default() -> Self {
        Self { ridge_alpha: 1e-6, steps: 300, patience: 40, lbfgs: LbfgsConfig::default() }
    }
}

impl TrainConfig {
    /// Checks every rule, and names the first option that breaks one.
    pub fn check(self) -> Result<Trainer, rbf_core::Error> {
        rbf_core::Error::require_not_negative("ridge_alpha", self.ridge_alpha)?;
        let descent =
            Descent { lbfgs: self.lbfgs.check()?, steps: self.steps, patience: self.patience };
        Ok(Trainer { ridge: self.ridge_alpha, descent })
    }
}

/// Trains neurons, with valid options.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trainer {
    pub(crate) ridge: f64,
    /// How long it trains.
    pub descent: Descent,
}

/// A neuron's parameters after training.
#[derive(Clone, Debug, PartialEq)]
pub struct Trained {
    /// The flat vector that [`Neuron::bake`] takes.
    pub parameters: Vec<f64>,
    /// How training went.
    pub outcome: Outcome,
}

impl Trainer {
    /// The factor of the squared weights in the loss.
    pub fn ridge_alpha(&self) -> f64 {
        self.ridge
    }

    /// Whether the ridge is large enough to hide the rounding of sums taken in f32.
    pub fn tolerates_f32(&self) -> bool {
        self.ridge >= 1e-7
    }

    /// Trains `neuron` from its placed start.
    ///
    /// Where the output is linear in the weights, they are solved exactly at each step and the
    /// optimizer moves only the bumps. With an activation or censoring, such a fit is the start
    /// from which all parameters move together.
    pub fn train(
        &self,
        neuron: &Neuron,
        train: &dyn RowSource,
        dev: Option<&dyn RowSource>,
        monitor: Monitor<'_>,
    ) -> Result<Trained, Error> {
        self.resume(neuron, &vec![0.0; neuron.parameter_count()], train, dev, monitor)
    }

    /// Like [`Trainer::train`], but the centres and widths start as they are in `parameters`.
    pub fn resume(
        &self,
        neuron: &Neuron,
        parameters: &[f64],
        train: &dyn RowSource,
        dev: Option<&dyn RowSource>,
        monitor: Monitor<'_>,
    ) -> Result<Trained, Error> {
        rbf_core::Error::require_size("parameters", neuron.parameter_count(), parameters.len())?;
        let (options, problem) = (**neuron.options(), Problem::new(neuron, train, dev, self.ridge));
        if options.activation == Activation::Identity
            && train.loss_function() == LossFunction::Squared
        {
            return self.run(problem, parameters, self.descent.steps, monitor);
        }

        let linked =
            Linked::standardized(train, options.activation, options.dim, neuron.output_count())?;
        let linear = NeuronConfig { activation: Activation::Identity, ..options }.check()?;
        let linear = Neuron::new(linear, neuron.start().clone(), neuron.output_count())?;
        // This first fit, to the linked targets, has no dev error to stop it early, so it is kept short.
        let first = (self.descent.steps / 2).min(20);
        let start = self.run(
            Problem::new(&linear, &linked, None, self.ridge),
            parameters,
            first,
            monitor.silent(),
        )?;

        let problem = Problem { joint: Some(linked.link.units), ..problem };
        let mut trained =
            self.run(problem, &start.parameters, self.descent.steps - first, monitor)?;
        trained.outcome.summary.iterations += start.outcome.summary.iterations;
        trained.outcome.best_iteration += start.outcome.summary.iterations;
        Ok(trained)
    }

    fn run(
        &self,
        mut problem: Problem<'_>,
        start: &[f64],
        steps: usize,
        monitor: Monitor<'_>,
    ) -> Result<Trained, Error> {
        let free = if problem.joint.is_some() {
            start.len()
        } else {
            problem.neuron.layout().weights.start
        };
        let outcome =
            Descent { steps, ..self.descent }.run(&mut problem, &start[..free], monitor)?;
        Ok(Trained { parameters: problem.kept, outcome })
    }
}

pub(crate) struct Problem<'a> {
    neuron: &'a Neuron,
    train: &'a dyn RowSource,
    dev: Option<&'a dyn RowSource>,
    ridge: f64,
    /// If the optimizer moves the weights too: the unit that it sees each output's weights in.
    joint: Option<Vec<Unit>>,
    parameters: Vec<f64>,
    /// The block at the latest point.
    block: Option<Block>,
    pub kept: Vec<f64>,
}

impl<'a> Problem<'a> {
    pub fn new(
        neuron: &'a Neuron,
        train: &'a dyn RowSource,
        dev: Option<&'a dyn RowSource>,
        ridge: f64,
    ) -> Self {
        let parameters = vec![0.0; neuron.parameter_count()];
        Self { neuron, train, dev, ridge, joint: None, parameters, block: None, kept: Vec::new() }
    }

    /// Solves the weights for the bumps in `parameters`, and returns the block with both.
    fn project(&mut self) -> Result<Block, Error> {
        let block = self.neuron.bake(&self.parameters)?;
        let sums = self.train.normal_equations(&block)?;
        let weights = solve_readout(&sums, self.ridge * self.train.row_count() as f64)?;
        self.parameters[self.neuron.layout().weights.clone()].copy_from_slice(weights.values());
        Ok(block.with_readout(&weights)?)
    }

    /// Takes the weights in `parameters` from the optimizer's units to the targets' own.
    fn rescale(&mut self) -> Result<Block, Error> {
        let (options, len) = (self.neuron.options(), self.neuron.options().design_len());
        let rows = self.parameters[self.neuron.layout().weights.clone()].chunks_exact_mut(len);
        for (weights, unit) in rows.zip(self.joint.iter().flatten()) {
            weights.iter_mut().for_each(|weight| *weight *= unit.std);
            // The mean is added to the weights whose design columns sum to 1: the normalized bumps, or
            // the bias.
            let constant = if options.normalize { 0..options.centers } else { len - 1..len };
            weights[constant].iter_mut().for_each(|weight| *weight += unit.mean);
        }
        Ok(self.neuron.bake(&self.parameters)?)
    }
}

impl Trainable for Problem<'_> {
    fn loss(&mut self, x: &[f64]) -> Result<(f64, Vec<f64>), Error> {
        let (weights, len) =
            (self.neuron.layout().weights.clone(), self.neuron.options().design_len());
        self.parameters[..x.len()].copy_from_slice(x);
        let block = if self.joint.is_some() { self.rescale()? } else { self.project()? };
        let sums = self.train.gradient(self.block.insert(block))?;
        let terms = (self.train.row_count() * self.neuron.output_count()) as f64;
        let mut gradient = self.neuron.pull_back(&self.parameters, &sums)?;
        // Variable projection: at the solved weights the gradient over them is zero, so the rest is exact.
        gradient.truncate(x.len());
        gradient.iter_mut().for_each(|slope| *slope /= terms);

        let ridge = self.ridge / self.neuron.output_count() as f64;
        let penalized = if self.joint.is_some() { x } else { &self.parameters };
        let penalty = ridge * penalized[weights.clone()].iter().map(|w| w * w).sum::<f64>();
        if let Some(units) = &self.joint {
            for (at, (slope, weight)) in
                gradient[weights.clone()].iter_mut().zip(&x[weights]).enumerate()
            {
                *slope = *slope * units[at / len].std + 2.0 * ridge * weight;
            }
        }
        Ok((sums.loss / terms + penalty, gradient))
    }

    fn dev_error(&mut self) -> Result<Option<f64>, Error> {
        Ok(self.dev.zip(self.block.as_ref()).map(|(dev, block)| dev.loss(block)).transpose()?)
    }

    fn keep(&mut self) {
        self.kept.clone_from(&self.parameters);
    }
}
