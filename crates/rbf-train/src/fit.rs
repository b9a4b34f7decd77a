//! From a table to one trained neuron.

use crate::{
    Dataset, Dev, Error, Frame, MovementReport, Outcome, Progress, Samples, Trained, Trainer, Unit,
    Units,
};
use rbf_core::{Activation, Network, Neuron, NeuronOptions, Node, Real};
use rbf_place::{PlaceOptions, PlacementReport, place};

/// Everything that decides the fit of one neuron.
#[derive(Clone, Copy, Debug)]
pub struct NeuronFit {
    /// The neuron. Its `dim` is the number of inputs.
    pub neuron: NeuronOptions,
    /// How it is placed.
    pub place: PlaceOptions,
    /// How it is trained.
    pub trainer: Trainer,
    /// A target at or above this means "at least this much". It needs a single target.
    pub censor_at: Option<f64>,
}

/// What happened to one neuron.
#[derive(Clone, Debug, PartialEq)]
pub struct NeuronReport {
    /// How it was placed.
    pub placement: PlacementReport,
    /// How far it then moved.
    pub movement: MovementReport,
    /// How L-BFGS went, unless it was trained another way.
    pub outcome: Option<Outcome>,
}

impl NeuronFit {
    /// Places and trains the neuron, and returns it as a model in the data's own units.
    pub fn run(
        &self,
        data: &Dataset<'_>,
        dev: &Dev<'_>,
        progress: Progress<'_>,
    ) -> Result<(Network, NeuronReport), Error> {
        let options = &self.neuron;
        let inputs = data.input_count();
        let rule = format_args!("the number of inputs, {inputs}");
        rbf_core::Error::require(options.dim == inputs, "dim", rule, options.dim)?;
        let (train, dev) = dev.split(data)?;

        let mut units = Units::standardizing(&train);
        let mut unit = 1.0;
        if !options.standardize {
            unit = units.inputs.iter().map(|unit| unit.std).sum::<f64>() / inputs as f64;
            units.inputs.fill(Unit::IDENTITY);
        }
        let mut variances = vec![1.0; data.target_count()];
        if options.activation != Activation::Identity {
            variances = units.targets.iter().map(|unit| unit.std * unit.std).collect();
            units.targets.fill(Unit::IDENTITY);
        }

        let exact: Frame<f64> = units.frame(&train);
        let placed = place(&exact.samples().inputs, options, unit, &self.place)?;
        let neuron = Neuron::new(*options, placed.start.clone(), data.target_count())?;
        let job = Job { fit: self, neuron: &neuron, units: &units, variances, dev, progress };
        // f32 is twice as fast, but needs every number to be of a size near 1.
        let scaled = options.standardize && options.activation == Activation::Identity;
        let learns = options.learn_centers || options.learn_widths;
        let trained = if scaled && learns && self.trainer.tolerates_f32() {
            drop(exact);
            job.train::<f32>(&units.frame(&train))?
        } else {
            job.train(&exact)?
        };

        let report = NeuronReport {
            placement: PlacementReport::of(options, &[placed]).ok_or(Error::TooFewRows(0))?,
            movement: MovementReport::of(options, &[(neuron.movement(&trained.parameters)?, unit)]),
            outcome: Some(trained.outcome),
        };
        let block = units.restore(neuron.bake(&trained.parameters)?)?;
        let node = Node { name: options.short_name(), sources: (0..inputs).collect(), block };
        Ok((data.network(vec![node]).check()?, report))
    }
}

struct Job<'a> {
    fit: &'a NeuronFit,
    neuron: &'a Neuron,
    units: &'a Units,
    variances: Vec<f64>,
    dev: Option<Dataset<'a>>,
    progress: Progress<'a>,
}

impl Job<'_> {
    fn train<T: Real>(&self, train: &Frame<T>) -> Result<Trained, Error> {
        let weights: Vec<T> = self.variances.iter().map(|v| T::from_f64(1.0 / v)).collect();
        let (target_weights, censor_at) =
            (Some(&weights[..]), self.units.censor(self.fit.censor_at)?);
        let dev = self.dev.as_ref().map(|dev| self.units.frame::<T>(dev));
        let dev = dev.as_ref().map(|dev| Samples { target_weights, censor_at, ..dev.samples() });
        let train = Samples { target_weights, censor_at, ..train.samples() };
        self.fit.trainer.train(self.neuron, &train, dev.as_ref(), self.progress)
    }
}
