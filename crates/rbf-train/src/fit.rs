//! From a table to one trained neuron.

use crate::{
    Dataset, Dev, Encoding, Error, Frame, Monitor, MovementReport, Outcome, RowSource, Split,
    Trained, Trainer,
};
use rbf_core::{LossFunction, Network, Neuron, NeuronOptions, Node, Real};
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
    /// Whether standardized inputs with heavy tails are warped first.
    pub warp_inputs: bool,
    /// What an output costs against its target.
    pub loss: LossFunction,
}

/// What happened to one neuron.
#[derive(Clone, Debug, PartialEq)]
pub struct NeuronReport {
    /// How it was placed.
    pub placement: PlacementReport,
    /// How far training moved its centres and widths.
    pub movement: MovementReport,
    /// How L-BFGS went, unless it was trained another way.
    pub outcome: Option<Outcome>,
}

impl NeuronFit {
    /// Places and trains the neuron, and returns it as a model in the data's own units.
    pub fn run<'a>(
        &self,
        data: &Dataset<'_>,
        dev: &Dev<'_>,
        monitor: impl Into<Monitor<'a>>,
    ) -> Result<(Network, NeuronReport), Error> {
        self.run_on(data, &dev.split(data)?, monitor.into())
    }

    /// Like `run`, on a `split` of `data` that is already made.
    pub(crate) fn run_on(
        &self,
        data: &Dataset<'_>,
        split: &Split<'_>,
        monitor: Monitor<'_>,
    ) -> Result<(Network, NeuronReport), Error> {
        let (options, inputs) = (&self.neuron, data.input_count());
        let rule = format_args!("the number of inputs, {inputs}");
        rbf_core::Error::require(options.dim == inputs, "dim", rule, options.dim)?;
        let encoding = Encoding::new(&split.train, &[**options], self.warp_inputs, self.loss)?;
        let (exact, unit): (Frame<f64>, _) =
            (encoding.frame(&split.train), encoding.input_deviation);
        let placed = place(&exact.samples().inputs, options, unit, &self.place)?;
        let neuron = Neuron::new(*options, placed.start.clone(), data.target_count())?;

        // f32 is twice as fast. A fixed basis is solved only once, and has little to gain.
        let learns = options.learn_centers || options.learn_widths;
        let dev = split.dev.as_ref();
        let trained = if encoding.is_standard() && learns && self.trainer.tolerates_f32() {
            drop(exact);
            self.train::<f32>(
                &neuron,
                &encoding.frame(&split.train),
                dev.map(|dev| encoding.frame(dev)),
                monitor,
            )?
        } else {
            self.train(&neuron, &exact, dev.map(|dev| encoding.frame(dev)), monitor)?
        };

        let report = NeuronReport {
            placement: PlacementReport::of(options, &[placed])
                .ok_or(rbf_data::Error::TooFewRows(0))?,
            movement: MovementReport::of(options, &[(neuron.movement(&trained.parameters)?, unit)]),
            outcome: Some(trained.outcome),
        };
        let block = encoding.units.restore(neuron.bake(&trained.parameters)?)?;
        let node = Node::new(options.short_name(), (0..inputs).collect(), block);
        Ok((data.network(vec![node]).check()?, report))
    }

    fn train<T: Real>(
        &self,
        neuron: &Neuron,
        train: &Frame<T>,
        dev: Option<Frame<T>>,
        monitor: Monitor<'_>,
    ) -> Result<Trained, Error> {
        let dev = dev.as_ref().map(Frame::samples);
        self.trainer.train(
            neuron,
            &train.samples(),
            dev.as_ref().map(|dev| dev as &dyn RowSource),
            monitor,
        )
    }
}
