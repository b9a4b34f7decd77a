//! The learner of bumps along one input or two: steps, waves and maps that bumps over all inputs cannot
//! afford. They are fitted to the residual of the best linear model, and to that of the best neuron.

mod dictionary;

use super::choice::best;
use super::problem::{Problem, Trial};
use super::{Heuristic, Learner};
use crate::model::Model;
use crate::tuning::curves::*;
use crate::tuning::moving::PATIENCE;
use crate::{Dataset, Error, Frame, RowSource, Unit, Units, solve_readout};
use dictionary::{Dictionary, telling_pairs};
use rayon::prelude::*;
use rbf_core::{BlockSpec, Matrix};

/// Along the other inputs a bump is so wide that it is flat.
const FLAT: f64 = 1e12;

pub fn trials<'a>(
    problem: &'a Problem<'a>,
    earlier: &[Trial<'a>],
) -> Result<Vec<Trial<'a>>, Error> {
    let search = problem.search;
    if !search.is_wholly_free()
        || !search.uses(Heuristic::Curves)
        || problem.all.len() < FEWEST_ROWS
        || problem.all.target_count() > 1
    {
        return Ok(Vec::new());
    }
    let is_base = |trial: &Trial<'_>, on_plane: bool| match trial.attempt.learner {
        Learner::Linear => on_plane,
        Learner::Neuron { .. } => !on_plane,
        _ => false,
    };
    let to_beat =
        earlier.iter().map(|trial| trial.errors.mean_square).fold(f64::INFINITY, f64::min);
    let grow = |on_plane: bool| {
        let base = best(problem, earlier.iter().filter(|trial| is_base(trial, on_plane)));
        base.map_or(Ok(Vec::new()), |base| {
            on_top_of(problem, base, Learner::Curves { on_plane }, to_beat)
        })
    };
    let (on_plane, on_neurons) = rayon::join(|| grow(true), || grow(false));
    Ok([on_plane?, on_neurons?].concat())
}

/// One trial for each round of added bumps.
fn on_top_of<'a>(
    problem: &'a Problem<'a>,
    base: &Trial<'a>,
    learner: Learner,
    to_beat: f64,
) -> Result<Vec<Trial<'a>>, Error> {
    let folds = problem.judge.folds.par_iter().zip(&*base.models);
    let mut folds = folds
        .map(|(fold, model)| Curves::new(problem, &fold.train, model.clone()))
        .collect::<Result<Vec<_>, _>>()?;
    let (mut trials, mut least, mut failures) = (Vec::new(), base.errors.mean_square, 0);
    for rounds in 1.. {
        problem.monitor.silent().advance(0.0)?;
        let gains = folds.par_iter_mut().map(Curves::add_bumps).collect::<Result<Vec<_>, _>>()?;
        let gain = gains.iter().sum::<f64>() / gains.len() as f64;
        if gain == 0.0 {
            break;
        }
        let finish_base = base.finish.clone();
        let finish = move || {
            let mut curves = Curves::new(problem, &problem.all, finish_base()?)?;
            (0..rounds).try_for_each(|_| curves.add_bumps().map(drop))?;
            curves.model()
        };
        let mut trial = problem.trial(
            learner,
            folds.iter().map(Curves::model).collect::<Result<_, _>>()?,
            finish,
        )?;
        if problem.search.config.max_parameters.is_some() {
            // On all rows, the bumps may fall on other inputs, each of which costs a block.
            trial.attempt.parameters += 12 * problem.inputs.len();
        }
        failures =
            if trial.errors.mean_square < least || gain > CERTAIN { 0 } else { failures + 1 };
        least = least.min(trial.errors.mean_square);
        let is_too_large = !problem.search.allows(trial.attempt.parameters);
        let is_hopeless = rounds >= ABORT_AT.0 && least > ABORT_AT.1 * to_beat;
        trials.push(trial);
        if failures >= PATIENCE || is_too_large || is_hopeless {
            break;
        }
    }
    Ok(trials)
}

/// Each round adds the bumps that explain most of what is left, and then solves all weights again.
struct Curves<'a> {
    problem: &'a Problem<'a>,
    base: Model,
    /// The inputs in working units. The target is the residual of `base`.
    frame: Frame<f64>,
    dictionaries: Vec<Dictionary>,
    /// The dictionary of each bump, and its index among that dictionary's candidates.
    bumps: Vec<(usize, usize)>,
    /// One for each bump, then each input, then the constant.
    weights: Vec<f64>,
    left: Vec<f64>,
    /// The factor of the squared weights in the summed loss.
    penalty: f64,
}

impl<'a> Curves<'a> {
    fn new(problem: &'a Problem<'a>, rows: &Dataset<'_>, base: Model) -> Result<Self, Error> {
        let rows = rows.sample(MOST_ROWS);
        let mut frame: Frame<f64> = problem.encoding.frame(&rows.with_inputs(&problem.inputs));
        let unit = problem.encoding.units.targets[0];
        frame.targets[0]
            .iter_mut()
            .zip(rows.predict(&base.network()?)?)
            .for_each(|(y, output)| *y -= unit.apply(output));
        let pairs = if problem.search.uses(Heuristic::Pairs)
            && frame.inputs.len() <= MOST_INPUTS_FOR_PAIRS
        {
            telling_pairs(&frame.inputs, &frame.targets[0])
        } else {
            Vec::new()
        };
        let sets = (0..frame.inputs.len()).into_par_iter().map(|input| vec![input]).chain(pairs);
        let dictionaries = sets
            .map(|inputs| Dictionary::new(&frame.inputs, inputs, frame.weights.as_deref()))
            .collect();
        Ok(Self {
            problem,
            base,
            left: frame.targets[0].clone(),
            frame,
            dictionaries,
            bumps: Vec::new(),
            weights: Vec::new(),
            penalty: 1.0,
        })
    }

    /// One round. Returns what its best bump explained, over the mean squared error of one row, or 0 if
    /// it added none.
    fn add_bumps(&mut self) -> Result<f64, Error> {
        let (rows, count) = (self.left.len(), self.bumps.len());
        let weighted: Vec<f64> = (0..rows)
            .map(|row| {
                self.left[row] * self.frame.weights.as_ref().map_or(1.0, |weights| weights[row])
            })
            .collect();
        let noise =
            weighted.iter().zip(&self.left).map(|(a, b)| a * b).sum::<f64>() / rows as f64 + 1e-20;
        self.dictionaries.iter_mut().for_each(|dictionary| dictionary.aim_at(&weighted));
        let mut leaders: Vec<_> =
            self.dictionaries.iter().map(|dictionary| dictionary.best(self.penalty)).collect();
        let (mut first_gain, mut heights) = (0.0, self.weights[..count].to_vec());
        for _ in 0..(count / 2).max(FIRST_BUMPS).min(MOST_BUMPS.min(rows / 4).saturating_sub(count))
        {
            let Some((which, &(gain, at))) =
                leaders.iter().enumerate().max_by(|a, b| a.1.0.total_cmp(&b.1.0))
            else {
                break;
            };
            if gain.is_nan() || gain < WORTH_TRYING * noise {
                break;
            }
            let dictionary = &mut self.dictionaries[which];
            heights.push(dictionary.take(at, self.penalty));
            leaders[which] = dictionary.best(self.penalty);
            self.bumps.push((which, at));
            first_gain = f64::max(first_gain, gain / noise);
        }
        if self.bumps.len() > count {
            // The ridge of a Gaussian prior whose variance is the mean square of the bumps' weights.
            self.penalty =
                noise / (heights.iter().map(|h| h * h).sum::<f64>() / heights.len() as f64);
            self.solve()?;
        }
        Ok(first_gain)
    }

    fn solve(&mut self) -> Result<(), Error> {
        let (bumps, dim, rows) = (&self.bumps, self.frame.inputs.len(), self.frame.samples());
        let place = |i: usize, j: usize| {
            let Dictionary { inputs, candidates, .. } = &self.dictionaries[bumps[i].0];
            inputs
                .iter()
                .position(|&input| input == j)
                .map_or([0.0, FLAT], |axis| candidates[bumps[i].1].place[axis])
        };
        let spec = BlockSpec {
            centers: Matrix::from_fn(bumps.len(), dim, |i, j| place(i, j)[0]),
            widths: Matrix::from_fn(bumps.len(), dim, |i, j| place(i, j)[1]),
            output_weights: Matrix::zeros(1, bumps.len()),
            ..BlockSpec::linear(Matrix::zeros(1, dim), vec![0.0])
        };
        let block = spec.check()?;
        let weights = solve_readout(&rows.normal_equations(&block)?, self.penalty)?;
        let outputs = rows.outputs(&block.with_readout(&weights)?)?;
        self.left =
            rows.targets[0].iter().zip(outputs).map(|(target, output)| target - output).collect();
        self.weights = weights.values().to_vec();
        Ok(())
    }

    /// The base, a plane, and a block for each dictionary that has given a bump.
    fn model(&self) -> Result<Model, Error> {
        let Problem { inputs: sources, encoding, all, .. } = self.problem;
        let term = |name: String, spec: BlockSpec, inputs: &[usize]| {
            let targets = vec![Unit { mean: 0.0, ..encoding.units.targets[0] }];
            let units = Units {
                inputs: inputs.iter().map(|&j| encoding.units.inputs[j]).collect(),
                targets,
            };
            Model::of(
                name,
                units.restore(spec.check()?)?,
                &inputs.iter().map(|&j| sources[j]).collect::<Vec<_>>(),
                all.input_count(),
            )
        };
        let mut terms = vec![self.base.clone()];
        let (heights, plane) = self.weights.split_at(self.bumps.len());
        if let Some((&constant, slopes)) = plane.split_last() {
            let spec =
                BlockSpec::linear(Matrix::new(1, slopes.len(), slopes.into())?, vec![constant]);
            terms.push(term("linear".into(), spec, &(0..slopes.len()).collect::<Vec<_>>())?);
        }
        for (which, Dictionary { inputs, candidates, .. }) in self.dictionaries.iter().enumerate() {
            let own = self.bumps.iter().zip(heights).filter(|(bump, _)| bump.0 == which);
            let (places, heights): (Vec<_>, Vec<f64>) =
                own.map(|(bump, height)| (&candidates[bump.1].place, height)).unzip();
            let [centers, widths] = [0, 1]
                .map(|part| Matrix::from_fn(places.len(), inputs.len(), |i, j| places[i][j][part]));
            let spec = BlockSpec {
                centers,
                widths,
                output_weights: Matrix::new(1, places.len(), heights)?,
                bias: vec![0.0],
                ..BlockSpec::default()
            };
            let names: Vec<&str> = inputs.iter().map(|&j| all.input_name(sources[j])).collect();
            terms.extend(
                (!places.is_empty())
                    .then(|| term(format!("bumps along {}", names.join(" and ")), spec, inputs))
                    .transpose()?,
            );
        }
        Model::sum(terms, 1.0)
    }
}
