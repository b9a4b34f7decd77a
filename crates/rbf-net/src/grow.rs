//! From a table to a network in the table's own units.

use crate::graph::Graph;
use crate::growth::Growth;
use crate::signals::{ENOUGH_ROWS, Signals};
use crate::{Event, GrowReport, Grower, Observer, Selection};
use rbf_core::{Activation, LossFunction, Network, Real};
use rbf_train::{
    Column, Dataset, Dev, Edges, Encoding, Error, HeldOut, OutputLimits, Split, Study,
    classifier_from,
};

impl Grower {
    /// Grows a network for the one target of `data`. Without dev rows, the training rows stand in
    /// for them, and nothing guards against fitting their noise.
    pub fn grow(
        &self,
        data: &Dataset<'_>,
        dev: &Dev<'_>,
        observer: Observer<'_>,
    ) -> Result<(Network, GrowReport), Error> {
        self.grow_on(data, &dev.split(data)?, observer)
    }

    /// Like `grow`, but by the validation plan of a `study`, with the error to expect on new rows.
    pub fn grow_by_plan(
        &self,
        study: &Study<'_>,
        dev: Option<&Dev<'_>>,
        observer: Observer<'_>,
    ) -> Result<(Network, GrowReport, Option<HeldOut>), Error> {
        study.train_and_judge(dev, self.config.loss, |split, is_saved| match is_saved {
            true => self.grow_on(study.rows(), split, observer),
            false => self.grow_on(&split.train, split, &|_| {}),
        })
    }

    /// Grows on `split`. The ranges and limits of the inputs and the output come from `data`.
    fn grow_on(
        &self,
        data: &Dataset<'_>,
        split: &Split<'_>,
        observer: Observer<'_>,
    ) -> Result<(Network, GrowReport), Error> {
        if data.class_count().is_some() {
            return self.grow_classifier(data, split, observer);
        }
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
        let config = &self.config;
        let encoding =
            Encoding::new(&split.train, &config.families, config.warp_inputs, config.loss)?;
        let (graph, report) = if encoding.is_standard() && self.trainer.tolerates_f32() {
            self.grow_in::<f32>(split, &encoding, observer)?
        } else {
            self.grow_in::<f64>(split, &encoding, observer)?
        };
        let mut nodes =
            graph.nodes(&encoding.units, OutputLimits::of(data, &encoding).ranges[0])?;
        Edges::of(data).limit(&mut nodes)?;
        Ok((data.network(nodes).check()?, report))
    }

    /// Grows a network for each class against the rest, or one for two classes.
    fn grow_classifier(
        &self,
        data: &Dataset<'_>,
        split: &Split<'_>,
        observer: Observer<'_>,
    ) -> Result<(Network, GrowReport), Error> {
        rbf_core::Error::require(
            self.config.loss == LossFunction::Squared,
            "censor_target_at",
            "unset for classes",
            "set",
        )?;
        let parts = [data, &split.train, split.judge()];
        let indicators = parts.map(|rows| rows.whole().class_indicators());
        let of_class = |class: usize| {
            let [all, train, dev] = [0, 1, 2].map(|part| {
                parts[part].with_other_targets(vec![Column::new("share", &indicators[part][class])])
            });
            self.grow_on(
                &all?,
                &Split { train: train?, dev: split.dev.as_ref().and(Some(dev?)) },
                observer,
            )
        };
        let (networks, reports): (Vec<_>, Vec<GrowReport>) =
            (0..indicators[0].len()).map(of_class).collect::<Result<_, Error>>()?;
        let report = GrowReport {
            layers: reports.iter().map(|report| report.layers).max().unwrap_or(0),
            neurons: reports.iter().map(|report| report.neurons).sum(),
            dev_error: reports.iter().map(|report| report.dev_error).sum::<f64>()
                / reports.len() as f64,
            finetuning: None,
        };
        Ok((data.network(classifier_from(networks, split.judge())?).check()?, report))
    }

    /// Grows and fine-tunes in precision `T`.
    fn grow_in<T: Real>(
        &self,
        split: &Split<'_>,
        encoding: &Encoding,
        observer: Observer<'_>,
    ) -> Result<(Graph, GrowReport), Error> {
        let signals = |rows: &Dataset<'_>| Signals::<T> { frame: encoding.frame(rows) };
        let (train, judge) = (&split.train.mixed(), split.judge().mixed());
        let judge = signals(&judge.subset(0..judge.len().min(ENOUGH_ROWS)));

        let (graph, report) = Growth::new(self, [signals(train), judge.clone()], observer).run()?;
        if self.config.finetune_steps == 0 {
            return Ok((graph, report));
        }
        let progress = |share| observer(Event::FineTuning(share));
        let (graph, tuning) = self.finetune(
            graph,
            report.dev_error,
            [&signals(train), &judge],
            split.dev.is_some(),
            &progress,
        )?;
        Ok((graph, GrowReport { finetuning: Some(tuning), ..report }))
    }

    /// Whether layers may be fitted to the head's residual, and join the head beside earlier ones.
    pub(crate) fn can_refine(&self) -> bool {
        self.config.selection == Selection::Gain
            && self.config.use_output_projection
            && self.config.max_residual_layers > 0
            && self.families.iter().all(|family| family.activation == Activation::Identity)
    }
}
