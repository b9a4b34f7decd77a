//! What each input contributes to an output against a typical row: its Shapley value.
//!
//! The inputs go from their typical values to the row's one at a time, and each is credited with
//! the change that it brings. The mean over the orders adds up to the whole change, as each order does.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rbf_core::{Error, Evaluator, Matrix, Network, Rows};

/// Up to this many inputs, the Shapley values are exact. That evaluates every *mix*: each way to
/// take some inputs from the row and the others from the typical row.
const MOST_FOR_ALL_ORDERS: usize = 8;
/// With more inputs, about this many mixes are evaluated, along seeded random orders and their
/// reverses. An order with its reverse is exact for main effects and for interactions of two inputs.
const MIXES: usize = 256;

#[derive(Clone, Debug)]
pub struct Contributions {
    evaluator: Evaluator<f64>,
    typical: Vec<f64>,
    /// The inputs that the model reads.
    read: Vec<usize>,
    /// Empty if all orders are taken.
    orders: Vec<Vec<usize>>,
    /// The outputs at the typical row.
    pub baselines: Vec<f64>,
}

impl Contributions {
    pub fn new(network: &Network) -> Result<Self, Error> {
        let (mut evaluator, typical) = (network.evaluator()?, network.typical_row());
        let mut baselines = vec![0.0; network.outputs.len()];
        evaluator.predict_row(&typical, &mut baselines)?;
        let read: Vec<usize> = (0..typical.len()).filter(|&input| network.reads(input)).collect();
        let (random, mut orders) = (&mut Xoshiro256PlusPlus::seed_from_u64(0), Vec::new());
        while read.len() > MOST_FOR_ALL_ORDERS && orders.len() * read.len() < MIXES {
            let mut order = read.clone();
            order.shuffle(random);
            orders.extend([order.iter().rev().copied().collect(), order]);
        }
        Ok(Self { evaluator, typical, read, orders, baselines })
    }

    /// For each output, each input's contribution.
    pub fn of(&mut self, row: &[f64]) -> Result<Vec<Vec<f64>>, Error> {
        let mut all = vec![vec![0.0; row.len()]; self.baselines.len()];
        if self.orders.is_empty() {
            self.over_all_orders(row, &mut all)?;
        }
        let share = 1.0 / self.orders.len() as f64;
        for order in &self.orders {
            let (mut mix, mut before) = (self.typical.clone(), self.baselines.clone());
            for inputs in order.chunks(MIXES) {
                let mut mixes = Vec::with_capacity(inputs.len() * row.len());
                for &input in inputs {
                    mix[input] = row[input];
                    mixes.extend_from_slice(&mix);
                }
                let outputs = predicted(&mut self.evaluator, &mixes, row.len())?;
                for (&input, after) in inputs.iter().zip(outputs.iter()) {
                    all.iter_mut()
                        .zip(after)
                        .zip(&before)
                        .for_each(|((own, after), before)| own[input] += share * (after - before));
                    before.copy_from_slice(after);
                }
            }
        }
        Ok(all)
    }

    /// The exact Shapley values. A mix's index has a bit set for each input that it takes from the row.
    fn over_all_orders(&mut self, row: &[f64], all: &mut [Vec<f64>]) -> Result<(), Error> {
        let (count, mut mixes) = (self.read.len(), self.typical.clone());
        for &input in &self.read {
            let first = mixes.len();
            mixes.extend_from_within(..);
            mixes[first + input..].iter_mut().step_by(row.len()).for_each(|x| *x = row[input]);
        }
        let outputs = predicted(&mut self.evaluator, &mixes, row.len())?;
        // The Shapley weight: the share of the orders in which an input comes right after a given
        // set of `others` inputs.
        let share = |others: usize| {
            (1..=others).fold(1.0 / count as f64, |share, k| share * k as f64 / (count - k) as f64)
        };
        let shares: Vec<f64> = (0..count).map(share).collect();
        for (k, own) in all.iter_mut().enumerate() {
            for (bit, &input) in self.read.iter().enumerate() {
                let change = |mix: usize| {
                    shares[mix.count_ones() as usize]
                        * (outputs[mix | 1 << bit][k] - outputs[mix][k])
                };
                own[input] =
                    (0..outputs.rows()).filter(|mix| mix & 1 << bit == 0).map(change).sum();
            }
        }
        Ok(())
    }
}

fn predicted(evaluator: &mut Evaluator<f64>, rows: &[f64], width: usize) -> Result<Matrix, Error> {
    let mut outputs = Matrix::zeros(rows.len() / width, evaluator.output_count());
    evaluator.predict(Rows::by_row(rows, width)?, outputs.values_mut())?;
    Ok(outputs)
}
