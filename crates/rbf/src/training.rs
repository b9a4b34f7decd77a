//! From a table and options to a model and a report.

use crate::rows::{Reader, Rows};
use crate::{
    Cancel, Category, Error, LongTable, Method, Model, Note, Options, OutputError, Report,
    SearchOptions, Table, Weights,
};
use rbf_core::{Network, NetworkSpec, Node, Operation, Provenance, ValidationRecord};
use rbf_data::{ClassScore, Dataset, Dev, Importance, Score};
use rbf_net::LayerReport;
use rbf_place::PlacementReport;
use rbf_train::{Constraints, Features, HeldOut, Monitor, Study, StudyReport, calibrate_coverage};

/// Fits one model over all inputs, choosing its size and shape.
pub fn fit(table: &Table<'_>, options: &Options) -> Result<(Model, Report), Error> {
    Training::new(table, options).fit()
}

/// Grows a self-organizing network of small neurons, layer by layer.
pub fn grow(table: &Table<'_>, options: &Options) -> Result<(Model, Report), Error> {
    Training::new(table, options).grow()
}

/// Something that happened while a model was trained.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// There is something to know of a table. The report has it too.
    Note(&'a Note),
    /// A stage of the work has got this far.
    Progress {
        /// What is being done, such as `fitting`.
        stage: &'static str,
        /// From 0 to 1.
        share: f64,
    },
    /// A layer's input pass has placed a family.
    Placed(&'a PlacementReport),
    /// A layer's survivors are chosen.
    Layer(&'a LayerReport),
}

/// A call of [`fit`] or [`grow`] that may have dev rows, an observer, and a way to be cancelled.
#[derive(Clone)]
pub struct Training<'a> {
    table: &'a Table<'a>,
    options: &'a Options,
    dev: Option<&'a Table<'a>>,
    observer: &'a (dyn Fn(Event<'_>) + Sync),
    cancel: Cancel,
}

impl<'a> Training<'a> {
    /// With no dev table, no observer, and nothing to cancel it.
    pub fn new(table: &'a Table<'a>, options: &'a Options) -> Self {
        Self { table, options, dev: None, observer: &|_| {}, cancel: Cancel::default() }
    }

    /// These rows stop training and choose among models, and are never fitted.
    pub fn with_dev(self, dev: &'a Table<'a>) -> Self {
        Self { dev: Some(dev), ..self }
    }

    /// `observer` is told of each event. It may be called from any thread.
    pub fn observed_by(self, observer: &'a (dyn Fn(Event<'_>) + Sync)) -> Self {
        Self { observer, ..self }
    }

    /// Once `cancel` is thrown, the work ends with [`Error::Cancelled`].
    pub fn cancelled_by(self, cancel: Cancel) -> Self {
        Self { cancel, ..self }
    }

    /// See [`fit`].
    pub fn fit(&self) -> Result<(Model, Report), Error> {
        self.options.search(self.options.search.max_parameters, 0)?;
        self.run(&self.options.search, &|data, dev, features, constraints, most| {
            let search = self.options.search(most, features.parameter_count())?;
            if let Some(dim) = self.options.families[0].dim {
                let rule = format_args!("the number of inputs, {}", data.input_count());
                rbf_core::Error::require(dim == data.input_count(), "dim", rule, dim)?;
            }
            let progress = |share| (self.observer)(Event::Progress { stage: "fitting", share });
            let monitor = Monitor { progress: Some(&progress), cancel: Some(&self.cancel) };
            let (network, report) = search.run_under(constraints, data, dev.as_ref(), monitor)?;
            let (study, held_out) = (report.study.clone(), report.held_out.clone());
            Ok(Trained { network, method: Method::Search(report.into()), study, held_out })
        })
    }

    /// See [`grow`].
    pub fn grow(&self) -> Result<(Model, Report), Error> {
        self.options.check()?;
        let observer = |event: rbf_net::Event<'_>| {
            (self.observer)(match event {
                rbf_net::Event::Placed(report) => Event::Placed(report),
                rbf_net::Event::Layer(report) => Event::Layer(report),
                rbf_net::Event::Fitting(share) => {
                    Event::Progress { stage: "fitting candidates", share }
                }
                rbf_net::Event::FineTuning(share) => {
                    Event::Progress { stage: "fine-tuning", share }
                }
            })
        };
        let Options { rises, falls, limits, .. } = self.options;
        let is_free = rises.is_empty() && falls.is_empty() && *limits == [None; 2];
        rbf_core::Error::require(
            is_free,
            "rises",
            "unset for `grow`, like `falls` and `limits`; `fit` takes them",
            "set",
        )?;
        // Of what `fit` may spend, only this concerns growth: it limits the features of categories and gaps.
        let max_parameters = self.options.search.max_parameters;
        self.run(
            &SearchOptions { max_parameters, ..SearchOptions::default() },
            &|data, dev, _, _, _| {
                let grower =
                    self.options.grower(data.input_count())?.cancelled_by(self.cancel.clone());
                let study = Study::new(data, self.options.validation(), usize::MAX)?;
                let (network, report, held_out) =
                    grower.grow_by_plan(&study, dev.as_ref(), &observer)?;
                Ok(Trained {
                    network,
                    method: Method::Growth(report),
                    study: study.report.clone(),
                    held_out,
                })
            },
        )
    }

    fn run(&self, budget: &SearchOptions, train: &Train<'_>) -> Result<(Model, Report), Error> {
        let (model, mut report) = self.run_in_memory(budget, train)?;
        let (rows, pass) = match report.long_table.clone() {
            Some(LongTable { rows, weights: Weights::Pending(pass) })
                if self.table.drawn_from.is_none() =>
            {
                (rows, pass)
            }
            _ => return Ok((model, report)),
        };
        let progress =
            |share| (self.observer)(Event::Progress { stage: "fitting all rows", share });
        let monitor = Monitor { progress: Some(&progress), cancel: Some(&self.cancel) };
        Ok((pass.finish(&pass.sum_watched(self.table, rows, monitor)?, &mut report)?, report))
    }

    fn run_in_memory(
        &self,
        budget: &SearchOptions,
        train: &Train<'_>,
    ) -> Result<(Model, Report), Error> {
        let reader = Reader {
            options: self.options,
            cancel: &self.cancel,
            on_note: &|note| (self.observer)(Event::Note(note)),
        };
        // A cancelled read fails as a file does.
        let rows = reader
            .read(self.table, self.dev)
            .map_err(|error| self.cancel.check().map_or(Error::Cancelled, |()| error))?;
        let (table, dev) = (rows.training_set()?, rows.dev_set()?);
        let trained = |most| {
            let (features, columns) = Features::learn(&table, rows.inputs.clone(), most)?;
            let (data, dev_columns) = (
                features.dataset(&table, &columns)?,
                dev.as_ref().map(|dev| features.columns(dev)).transpose()?,
            );
            let dev = dev
                .as_ref()
                .zip(dev_columns.as_ref())
                .map(|(dev, columns)| features.dataset(dev, columns))
                .transpose()?;
            let numbers = |names: &[String]| {
                let named = (0..rows.inputs.len())
                    .filter(|&input| names.contains(&rows.inputs[input].name));
                named.filter_map(|input| features.number_of(input)).collect()
            };
            let Options { rises, falls, limits, .. } = &rows.options;
            let mut trained = train(
                &data,
                dev.map(Dev::Rows).or(self.options.dev_fraction.map(Dev::Fraction)),
                &features,
                &Constraints { rises: numbers(rises), falls: numbers(falls), limits: *limits },
                most,
            )?;
            let covered =
                calibrate_coverage(trained.network, &data.without(&trained.study.suspects))?;
            trained.network = features.restore(covered)?;
            trained.study.few_levels.retain_mut(|(at, _)| {
                features.number_behind(*at).map(|input| *at = input).is_some()
            });
            self.report(trained, &rows, &table)
        };
        let (network, mut report) = crate::budget::fit_within(budget, |most| {
            trained(most).map_err(|cause| Error::in_rows(&rows.train.table, cause))
        })?;

        let options = serde_json::to_string(&rows.options).unwrap_or_default();
        let validation = report.held_out.as_ref().map(|held| ValidationRecord {
            plan: report.plan(held),
            errors: held
                .rmse
                .iter()
                .zip(&held.spread)
                .map(|(&rmse, &spread)| [rmse, spread])
                .collect(),
            suspects: report.suspect_lines.len() as u64,
        });
        let fitted = table.without(&report.study.suspects);
        let typical = Some(fitted.typical_row(&rows.inputs));
        let (version, tables) = (env!("CARGO_PKG_VERSION").into(), rows.records.clone());
        let provenance = Some(Provenance { version, options, tables, validation });
        let mut spec = NetworkSpec { provenance, typical, ..network.into_spec() };
        if let Some((classes, names)) = spec.classes.as_mut().zip(rows.classes.clone()) {
            spec.outputs
                .iter_mut()
                .zip(&names)
                .for_each(|(output, name)| output.name = format!("p_{name}"));
            classes.names = names;
        }
        report.guarantees = spec.guarantees.iter().map(|own| own.describe(&spec)).collect();
        let network = spec.check()?;
        crate::budget::measure_rounding(&network, budget.settled_precision(), &mut report)?;
        if !rows.train.draw.is_whole() {
            let weights = Weights::due(&network, self.table, &fitted, &rows.options, dev.is_some())
                .map_err(|cause| Error::in_rows(&rows.train.table, cause))?;
            report.long_table = Some(LongTable { rows: rows.train.table_rows, weights });
        }
        Ok((network.into(), report))
    }

    fn report(
        &self,
        trained: Trained,
        rows: &Rows<'_>,
        table: &Dataset<'_>,
    ) -> Result<(Network, Report), rbf_train::Error> {
        let Trained { network, method, study, held_out } = trained;
        let fitted = table.without(&study.suspects);
        let errors = match &held_out {
            Some(held_out) => held_out.rmse.clone(),
            None => match ClassScore::of(&network, &fitted)? {
                Some(score) => vec![score.log_loss()],
                None => Score::under(self.options.loss(), &network, &fitted)?
                    .iter()
                    .map(Score::rmse)
                    .collect(),
            },
        };
        let share = |(at, share): (usize, f64)| {
            (network.inputs[at].name.clone(), (share > 0.0 || network.reads(at)).then_some(share))
        };
        let category = |node: &Node| match &node.operation {
            Operation::Lookup(lookup) => Some(Category {
                name: node.name.clone(),
                levels: lookup.levels,
                pooled: lookup.levels - lookup.places.rows(),
            }),
            _ => None,
        };
        let gaps = network.inputs.iter().enumerate().filter(|(_, input)| input.may_be_missing);
        let classes = rows.classes.iter().flatten().zip(0..);
        let (count, target) = (
            |values: &[f64], holds: &dyn Fn(f64) -> bool| {
                values.iter().filter(|&&x| holds(x)).count()
            },
            table.target(0),
        );
        let report = Report {
            notes: rows.notes().cloned().collect(),
            rows: table.len(),
            long_table: None,
            categories: network.nodes.iter().filter_map(category).collect(),
            gaps: gaps
                .map(|(at, input)| (input.name.clone(), count(&table.input(at), &f64::is_nan)))
                .collect(),
            classes: classes
                .map(|(name, class)| (name.clone(), count(&target, &|y| y == f64::from(class))))
                .collect(),
            suspect_lines: study
                .suspects
                .iter()
                .map(|&row| rows.train.lines[table.source_row(row)])
                .collect(),
            parameters: network.parameter_count(),
            errors: rows
                .options
                .targets
                .iter()
                .zip(errors)
                .map(|(name, rmse)| OutputError { name: name.clone(), rmse })
                .collect(),
            goal_rmse: self
                .options
                .search
                .goal_rmse
                .filter(|_| matches!(method, Method::Search(_))),
            importance: Importance::of(&network, &fitted)?
                .shares()
                .into_iter()
                .enumerate()
                .map(share)
                .collect(),
            guarantees: Vec::new(),
            footprint: None,
            f32_errors: None,
            fixed_errors: None,
            one_hot_sets: fitted.one_hot_sets(),
            study,
            held_out,
            method,
        };
        Ok((network, report))
    }
}

/// What `fit` and `grow` each do with the rows, the dev rows, their features, the constraints and the most parameters.
type Train<'a> = dyn Fn(
        &Dataset<'_>,
        Option<Dev<'_>>,
        &Features,
        &Constraints,
        Option<usize>,
    ) -> Result<Trained, rbf_train::Error>
    + 'a;

/// What `fit` and `grow` each make of the rows.
struct Trained {
    network: Network,
    method: Method,
    study: StudyReport,
    held_out: Option<HeldOut>,
}
