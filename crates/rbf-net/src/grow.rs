//! From a table to a network in the table's own units.

use crate::graph::Graph;
use crate::growth::Growth;
use crate::signals::{ENOUGH_ROWS, Signals};
use crate::{Event, GrowReport, Grower, Observer, Selection};
use rbf_core::{Activation, Network, Real};
use rbf_place::ColumnStatistics;
use rbf_train::{Dataset, Dev, Error, Unit, Units};

/// The output may pass the range of the targets by this share of it, and no more.
const MARGIN: f64 = 0.1;

impl Grower {
    /// Grows a network for the one target of `data`. Without dev rows, the training rows stand in
    /// for them, and nothing guards against fitting their noise.
    pub fn grow(
        &self,
        data: &Dataset<'_>,
        dev: &Dev<'_>,
        observer: Observer<'_>,
    ) -> Result<(Network, GrowReport), Error> {
        rbf_core::Error::require(
            data.target_count() == 1,
            "target",
            "one column, to grow a network",
            data.target_count(),
        )?;
        for family in &self.families {
            let rule = format_args!("at most the number of inputs, {}", data.input_count());
            rbf_core::Error::require(family.dim <= data.input_count(), "dim", rule, family.dim)?;
        }
        let (train, dev) = dev.split(data)?;
        let standardized = self.families.iter().all(|family| family.standardize);
        let tamed = standardized && self.config.tame_tails;
        let mut outer = if tamed { Units::taming(&train) } else { Units::standardizing(&train) };
        if !standardized {
            outer.inputs.fill(Unit::IDENTITY);
        }
        let mut variance = 1.0;
        if !self.is_linear() {
            variance = std::mem::replace(&mut outer.targets[0], Unit::IDENTITY).std.powi(2);
        }

        let (train, dev) = (&train.mixed(), dev.as_ref());
        let (graph, report) = if standardized && self.is_linear() && self.trainer.tolerates_f32() {
            self.grow_in::<f32>(train, dev, &outer, variance, observer)?
        } else {
            self.grow_in::<f64>(train, dev, &outer, variance, observer)?
        };
        let [low, high] =
            ColumnStatistics::range_of(&data.target(0)).map(|y| outer.targets[0].apply(y));
        // Beyond a censored target the truth is higher than any row says.
        let above = if self.config.censor_at.is_some() { 1.0 } else { MARGIN };
        let nodes =
            graph.nodes(&outer, [low - MARGIN * (high - low), high + above * (high - low)])?;
        Ok((data.network(nodes).check()?, report))
    }

    /// Grows and fine-tunes in precision `T` and in the units `outer`, in which the target has
    /// this `variance`.
    fn grow_in<T: Real>(
        &self,
        train: &Dataset<'_>,
        dev: Option<&Dataset<'_>>,
        outer: &Units,
        variance: f64,
        observer: Observer<'_>,
    ) -> Result<(Graph, GrowReport), Error> {
        let censor_at = outer.censor(self.config.censor_at)?;
        let target_weight = [T::from_f64(1.0 / variance)];
        let signals = |part| Signals { frame: outer.frame(part), target_weight, censor_at };
        let mixed = dev.unwrap_or(train).mixed();
        let mut judge = signals(&mixed);
        judge.truncate(ENOUGH_ROWS);

        let (graph, report) = Growth::new(self, [signals(train), judge.clone()], observer).run()?;
        if self.config.finetune_steps == 0 {
            return Ok((graph, report));
        }
        let progress = |share| observer(Event::FineTuning(share));
        let (graph, tuning) = self.finetune(
            graph,
            report.dev_error,
            [&signals(train), &judge],
            dev.is_some(),
            &progress,
        )?;
        Ok((graph, GrowReport { finetuning: Some(tuning), ..report }))
    }

    fn is_linear(&self) -> bool {
        self.families.iter().all(|family| family.activation == Activation::Identity)
    }

    /// Whether layers may be fitted to what the head still lacks, and join it beside earlier ones.
    pub(crate) fn can_refine(&self) -> bool {
        self.config.selection == Selection::Gain
            && self.config.use_output_projection
            && self.config.max_residual_layers > 0
            && self.is_linear()
    }
}
