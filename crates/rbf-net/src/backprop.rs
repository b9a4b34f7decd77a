//! The loss of a whole network, and its gradient over every parameter.

use crate::graph::Graph;
use crate::signals::Signals;
use rayon::prelude::*;
use rbf_core::{BlockGradient, Kernel, Loss, Real, Rows, Scratch};
use rbf_train::{Error, Trainable, reduce_rows};
use std::ops::Range;

const CELLS_PER_TASK: usize = 8;

pub struct Backprop<'a, T> {
    graph: Graph,
    pub best: Graph,
    train: &'a Signals<T>,
    dev: &'a Signals<T>,
    ridge: f64,
    /// One for each cell, and then the head's.
    kernels: Vec<Kernel<T>>,
}

/// The summed loss of some rows and, if it was asked for, its gradient for each kernel.
type Sums = (f64, Vec<BlockGradient>);

fn merge(mut sums: Sums, other: Sums) -> Result<Sums, rbf_core::Error> {
    sums.1.iter_mut().zip(&other.1).for_each(|(sum, term)| sum.merge(term));
    Ok((sums.0 + other.0, sums.1))
}

impl<'a, T: Real> Backprop<'a, T> {
    pub fn new(graph: Graph, train: &'a Signals<T>, dev: &'a Signals<T>, ridge: f64) -> Self {
        Self { best: graph.clone(), graph, train, dev, ridge, kernels: Vec::new() }
    }

    /// The gradient at `x` of the mean loss over these chunks of the training rows.
    pub fn batch_gradient(&mut self, x: &[f64], batch: &[Range<usize>]) -> Result<Vec<f64>, Error> {
        self.move_to(x)?;
        let parts = batch.par_iter().map(|range| self.chunk(self.train, range.clone(), true));
        let mut parts = parts.collect::<Result<Vec<_>, _>>()?;
        let first = parts.remove(0);
        let sums = parts.into_iter().try_fold(first, merge)?;
        Ok(self.pull_back(&sums.1, batch.iter().map(Range::len).sum())?.1)
    }

    /// The dev error at `x`.
    pub fn error_at(&mut self, x: &[f64]) -> Result<f64, Error> {
        self.move_to(x)?;
        Ok(self.pass(self.dev, false)?.0)
    }

    /// Turns each kernel's gradient, summed over `rows` rows, into the ridge penalty and the gradient
    /// of the mean loss with that penalty.
    fn pull_back(&self, sums: &[BlockGradient], rows: usize) -> Result<(f64, Vec<f64>), Error> {
        let Graph { cells, head, .. } = &self.graph;
        let own = cells.par_iter().zip(sums).with_min_len(CELLS_PER_TASK);
        let own = own.map(|(cell, sums)| cell.neuron.pull_back(&cell.parameters, sums));
        let mut gradient = own.collect::<Result<Vec<_>, _>>()?.concat();
        if let Some(sums) = sums.last().filter(|_| head.projects) {
            gradient.extend(sums.linear_weights.values().iter().chain(&sums.bias));
        }
        gradient.iter_mut().for_each(|slope| *slope /= rows as f64);

        let ridge = self.ridge * self.train.target_weight().to_f64() / cells.len() as f64;
        let (mut first, mut penalty) = (0, 0.0);
        for cell in cells {
            for at in cell.neuron.layout().weights.clone() {
                penalty += ridge * cell.parameters[at].powi(2);
                gradient[first + at] += 2.0 * ridge * cell.parameters[at];
            }
            first += cell.parameters.len();
        }
        Ok((penalty, gradient))
    }

    fn move_to(&mut self, x: &[f64]) -> Result<(), Error> {
        let Graph { cells, head, .. } = &mut self.graph;
        let slots = cells.iter_mut().flat_map(|cell| &mut cell.parameters).chain(&mut head.weights);
        slots.zip(x).for_each(|(slot, &value)| *slot = value);
        let cells = cells.par_iter().with_min_len(CELLS_PER_TASK);
        self.kernels = cells.map(|cell| cell.block()?.kernel()).collect::<Result<_, _>>()?;
        self.kernels.push(head.block()?.kernel()?);
        Ok(())
    }

    /// The mean loss, and the gradients of its sum.
    fn pass(&self, signals: &Signals<T>, backward: bool) -> Result<Sums, rbf_core::Error> {
        let rows = signals.target().len();
        let (loss, gradients) = reduce_rows(
            rows,
            4000 * self.kernels.len(),
            &|range| self.chunk(signals, range, backward),
            &merge,
        )?;
        Ok((loss / rows as f64, gradients))
    }

    fn chunk(
        &self,
        signals: &Signals<T>,
        range: Range<usize>,
        backward: bool,
    ) -> Result<Sums, rbf_core::Error> {
        let (Graph { inputs, cells, head }, len, scratch) =
            (&self.graph, range.len(), &mut Scratch::new());
        let wiring = || {
            cells
                .iter()
                .map(|cell| &cell.sources)
                .chain([&head.sources])
                .zip(&self.kernels)
                .enumerate()
        };
        let mut values = vec![T::default(); len * self.kernels.len()];
        let raw = |source: usize| &signals.frame.inputs[source][range.clone()];
        for (at, (sources, kernel)) in wiring() {
            let (earlier, own) = values.split_at_mut(at * len);
            let column = |&source: &usize| {
                source
                    .checked_sub(*inputs)
                    .map_or_else(|| raw(source), |cell| &earlier[cell * len..][..len])
            };
            kernel.predict(
                Rows::by_column(&sources.iter().map(column).collect::<Vec<_>>())?,
                &mut own[..len],
                scratch,
            )?;
        }

        let (function, target_weight, mut loss) =
            (signals.frame.function, signals.target_weight(), 0.0);
        let mut slopes = vec![T::default(); values.len()];
        for ((row, &output), slope) in
            range.clone().zip(&values[cells.len() * len..]).zip(&mut slopes[cells.len() * len..])
        {
            let weight = signals
                .frame
                .weights
                .as_ref()
                .map_or(target_weight, |weights| weights[row] * target_weight);
            loss += weight.to_f64() * function.value(output, signals.target()[row]);
            *slope = weight * function.gradient(output, signals.target()[row]);
        }
        if !backward {
            return Ok((loss, Vec::new()));
        }

        let (mut gradients, mut passed) = (Vec::new(), Vec::new());
        for (at, (sources, kernel)) in wiring().collect::<Vec<_>>().into_iter().rev() {
            let column = |&source: &usize| {
                source
                    .checked_sub(*inputs)
                    .map_or_else(|| raw(source), |cell| &values[cell * len..][..len])
            };
            let (earlier, own) = slopes.split_at_mut(at * len);
            passed.resize(len * sources.len(), T::default());
            let wanted = sources.iter().any(|source| source >= inputs).then_some(&mut passed[..]);
            let (x, own) = (sources.iter().map(column).collect::<Vec<_>>(), [&own[..len]]);
            gradients.push(kernel.gradient(
                Rows::by_column(&x)?,
                Loss::Slopes(Rows::by_column(&own)?),
                wanted,
                scratch,
            )?);
            for (input, cell) in sources
                .iter()
                .enumerate()
                .filter_map(|(input, source)| Some((input, source.checked_sub(*inputs)?)))
            {
                let rows =
                    earlier[cell * len..][..len].iter_mut().zip(passed.chunks_exact(sources.len()));
                rows.for_each(|(sum, slopes)| *sum += slopes[input]);
            }
        }
        gradients.reverse();
        Ok((loss, gradients))
    }
}

impl<T: Real> Trainable for Backprop<'_, T> {
    fn loss(&mut self, x: &[f64]) -> Result<(f64, Vec<f64>), Error> {
        self.move_to(x)?;
        let (loss, sums) = self.pass(self.train, true)?;
        let (penalty, gradient) = self.pull_back(&sums, self.train.target().len())?;
        Ok((loss + penalty, gradient))
    }

    fn dev_error(&mut self) -> Result<Option<f64>, Error> {
        Ok(Some(self.pass(self.dev, false)?.0))
    }

    fn keep(&mut self) {
        for (best, cell) in self.best.cells.iter_mut().zip(&self.graph.cells) {
            best.parameters.clone_from(&cell.parameters);
        }
        self.best.head.clone_from(&self.graph.head);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rbf_fixtures::{Random, assert_close, finite_differences};
    use rbf_train::Frame;

    #[test]
    fn the_gradient_matches_finite_differences() {
        let random = &mut Random::new(2);
        let mut inputs = random.table(2500, 3, 0.5, |x| x[0] * x[1]);
        let frame = Frame {
            targets: inputs.split_off(3),
            inputs,
            weights: Some(random.vector(2500, 0.5, 1.5)),
            target_weights: Some(vec![1.7]),
            function: rbf_core::LossFunction::Censored { at: 0.3 },
        };
        let rows = Signals { frame };
        let mut tuning =
            Backprop::new(crate::graph::tests::random_graph(random), &rows, &rows, 0.01);
        let start = tuning.best.parameters();
        let expected = finite_differences(&start, |x| tuning.loss(x).unwrap().0);
        assert_close(&tuning.loss(&start).unwrap().1, &expected, 1e-7, "gradient");

        let batched = tuning.batch_gradient(&start, &[0..900, 900..2500]).unwrap();
        assert_close(&batched, &expected, 1e-7, "gradient by batches");
    }
}
