//! Bumps of every scale along one input or two, and the choice of the next one.

use crate::dot;
use crate::tuning::curves::*;
use rayon::prelude::*;
use std::ops::Range;

/// The rows, cut into bins along some inputs, and bumps over those bins.
pub struct Dictionary {
    pub inputs: Vec<usize>,
    bin_of_row: Vec<usize>,
    weights: Vec<f64>,
    pub candidates: Vec<Candidate>,
    /// The chosen bumps, made orthonormal. Each has a value for each bin, and then entries for the ridge.
    basis: Vec<Vec<f64>>,
}

pub struct Candidate {
    /// Its centre and its width along each input.
    pub place: Vec<[f64; 2]>,
    /// Its value on each bin that it reaches.
    values: Vec<(u32, f32)>,
    /// The weighted squared norm of its part that is orthogonal to the basis.
    size: f64,
    /// Its inner product with the residual.
    pull: f64,
}

impl Dictionary {
    /// The bins are the leaves of a tree that halves the rows again and again. Over two
    /// inputs, each of its nodes gives a bump as wide as its rows.
    pub fn new(columns: &[Vec<f64>], inputs: Vec<usize>, row_weights: Option<&[f64]>) -> Self {
        let (columns, rows): (Vec<&[f64]>, _) =
            (inputs.iter().map(|&j| &columns[j][..]).collect(), columns[0].len());
        let (mut order, mut nodes, mut leaves) =
            ((0..rows).collect::<Vec<_>>(), vec![0..rows; 1], Vec::<Range<usize>>::new());
        let (mut places, per_bin) =
            (Vec::new(), rows.div_ceil(BINS * inputs.len()).max(inputs.len().pow(2)));
        while let Some(node) = nodes.pop() {
            let place = moments(&columns, &order[node.clone()]);
            let widest = columns[(0..place.len())
                .max_by(|&a, &b| place[a][1].total_cmp(&place[b][1]))
                .unwrap_or(0)];
            places.push(place);
            match Some(&mut order[node.clone()])
                .filter(|rows| rows.len() > per_bin)
                .and_then(|rows| halve(rows, widest))
            {
                Some(count) => {
                    nodes.extend([node.start + count..node.end, node.start..node.start + count])
                }
                None => leaves.push(node),
            }
        }
        let (mut bin_of_row, mut weights) = (vec![0; rows], vec![0.0; leaves.len()]);
        for (bin, leaf) in leaves.iter().enumerate() {
            for &row in &order[leaf.clone()] {
                bin_of_row[row] = bin;
                weights[bin] += row_weights.map_or(1.0, |weights| weights[row]);
            }
        }
        let middles: Vec<Vec<f64>> = leaves
            .iter()
            .map(|leaf| {
                moments(&columns, &order[leaf.clone()]).iter().map(|place| place[0]).collect()
            })
            .collect();
        let places = if inputs.len() == 1 {
            along_a_line(&middles)
        } else {
            places.into_iter().map(rounded).collect()
        };

        let mut sorted: Vec<usize> = (0..middles.len()).collect();
        sorted.sort_by(|&a, &b| middles[a][0].total_cmp(&middles[b][0]));
        let candidate = |place: Vec<[f64; 2]>| {
            let [first, end] = [-REACH, REACH].map(|widths| {
                sorted.partition_point(|&bin| middles[bin][0] < place[0][0] + widths * place[0][1])
            });
            let value = |&bin: &usize| {
                let square: f64 = middles[bin]
                    .iter()
                    .zip(&place)
                    .map(|(x, [center, width])| ((x - center) / width).powi(2))
                    .sum();
                (square < REACH * REACH).then(|| (bin as u32, (-0.5 * square as f32).exp()))
            };
            let values: Vec<(u32, f32)> = sorted[first..end].iter().filter_map(value).collect();
            let size = values
                .iter()
                .map(|&(bin, value)| weights[bin as usize] * f64::from(value).powi(2))
                .sum();
            Candidate { place, values, size, pull: 0.0 }
        };
        let candidates = places.into_par_iter().map(candidate).collect();
        Self { inputs, bin_of_row, weights, candidates, basis: Vec::new() }
    }

    /// Starts a round. `left` is each row's residual times its weight.
    pub fn aim_at(&mut self, left: &[f64]) {
        let mut sums = vec![0.0; self.weights.len()];
        self.bin_of_row.iter().zip(left).for_each(|(&bin, value)| sums[bin] += value);
        self.candidates.iter_mut().for_each(|candidate| candidate.pull = candidate.product(&sums));
    }

    /// The largest fall in squared error that any candidate gives, and that candidate's index.
    pub fn best(&self, penalty: f64) -> (f64, usize) {
        let gains = self
            .candidates
            .iter()
            .map(|candidate| candidate.pull.powi(2) / (candidate.size + penalty));
        gains.zip(0..).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, 0))
    }

    /// One step of orthogonal least squares: projects a candidate out of the residual and out of the
    /// other candidates. Returns its weight.
    pub fn take(&mut self, at: usize, penalty: f64) -> f64 {
        let (taken, bins) = (&self.candidates[at], self.weights.len());
        let mut direction = vec![0.0; bins + self.basis.len() + 1];
        taken.values.iter().for_each(|&(bin, value)| direction[bin as usize] = f64::from(value));
        direction[bins + self.basis.len()] = penalty.sqrt();
        let weighted = |values: &[f64]| {
            values
                .iter()
                .zip(self.weights.iter().chain(std::iter::repeat(&1.0)))
                .map(|(value, weight)| value * weight)
                .collect::<Vec<f64>>()
        };
        // Most bumps reach few bins, so their products with the basis are quick.
        let own = |&(bin, value): &(u32, f32)| {
            (bin as usize, self.weights[bin as usize] * f64::from(value))
        };
        let own: Vec<(usize, f64)> = taken.values.iter().map(own).collect();
        for earlier in &self.basis {
            let along: f64 = own.iter().map(|&(bin, value)| earlier[bin] * value).sum();
            direction
                .iter_mut()
                .zip(earlier)
                .for_each(|(value, earlier)| *value -= along * earlier);
        }
        let length = dot(&direction, &weighted(&direction)).sqrt();
        direction.iter_mut().for_each(|value| *value /= length);
        let (along, overlaps) = (taken.pull / length, weighted(&direction));
        self.candidates.par_iter_mut().with_min_len(256).for_each(|candidate| {
            let overlap = candidate.product(&overlaps);
            candidate.size = (candidate.size - overlap * overlap).max(0.0);
            candidate.pull -= along * overlap;
        });
        self.candidates[at].size = f64::INFINITY;
        self.basis.push(direction);
        along / length
    }
}

impl Candidate {
    fn product(&self, sums: &[f64]) -> f64 {
        // Four independent sums let the CPU overlap the additions.
        let (fours, rest) = self.values.as_chunks::<4>();
        let term = |&(bin, value): &(u32, f32)| sums[bin as usize] * f64::from(value);
        let lanes = fours
            .iter()
            .fold([0.0; 4], |lanes, four| std::array::from_fn(|k| lanes[k] + term(&four[k])));
        lanes.iter().sum::<f64>() + rest.iter().map(term).sum::<f64>()
    }
}

/// The mean and the deviation of some rows along each column.
fn moments(columns: &[&[f64]], rows: &[usize]) -> Vec<[f64; 2]> {
    let of_column = |column: &&[f64]| {
        let mean = rows.iter().map(|&row| column[row]).sum::<f64>() / rows.len() as f64;
        [
            mean,
            (rows.iter().map(|&row| (column[row] - mean).powi(2)).sum::<f64>() / rows.len() as f64)
                .sqrt(),
        ]
    };
    columns.iter().map(of_column).collect()
}

/// Puts the lower half of the rows first, and returns their number. Equal values stay together.
fn halve(rows: &mut [usize], column: &[f64]) -> Option<usize> {
    let middle = column
        [*rows.select_nth_unstable_by(rows.len() / 2, |&a, &b| column[a].total_cmp(&column[b])).1];
    let any_below = rows.iter().any(|&row| column[row] < middle);
    let (lower, upper): (Vec<usize>, Vec<usize>) =
        rows.iter().partition(|&&row| column[row] < middle || !any_below && column[row] == middle);
    rows.copy_from_slice(&[&lower[..], &upper].concat());
    (!upper.is_empty()).then_some(lower.len())
}

/// On a line the bins are in order, so bumps of each scale can overlap evenly.
fn along_a_line(middles: &[Vec<f64>]) -> Vec<Vec<[f64; 2]>> {
    let (last, mut places) = (middles.len() - 1, Vec::new());
    for reach in (0..).map(|level| 1usize << level).take_while(|&reach| reach <= last) {
        for bin in (0..=last).step_by(reach.div_ceil(2)) {
            let (below, above) = (bin.saturating_sub(reach), (bin + reach).min(last));
            let spacing = (middles[above][0] - middles[below][0]) / (above - below) as f64;
            places.push(vec![[middles[bin][0], WIDTH * spacing * reach as f64 + 1e-9]]);
        }
    }
    places
}

/// A bump over a tree node's rows. No width is below half the widest, even where the rows lie on one line.
fn rounded(place: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
    let widest = place.iter().map(|place| place[1]).fold(0.0, f64::max).max(1e-3);
    place
        .iter()
        .map(|&[center, deviation]| [center, PAIR_WIDTH * deviation.max(widest / 2.0)])
        .collect()
}

/// The pairs of inputs over which the residual `left` has clearly more structure than over either
/// alone, the best first.
pub fn telling_pairs(columns: &[Vec<f64>], left: &[f64]) -> Vec<Vec<usize>> {
    let side = ((left.len() as f64 / ROWS_PER_CELL).sqrt() as usize).clamp(2, 64);
    let ranked = |column: &Vec<f64>| {
        let mut sorted = column[..column.len().min(4096)].to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let cuts: Vec<f64> = (1..side).map(|at| sorted[at * sorted.len() / side]).collect();
        column.iter().map(|x| cuts.partition_point(|cut| cut <= x)).collect()
    };
    let cells: Vec<Vec<usize>> = columns.par_iter().map(ranked).collect();
    // Sums the products of different rows' residuals within each cell, and gives that sum's variance
    // too. For pure noise, the sum is zero on average.
    let alikeness = |cell: &dyn Fn(usize) -> usize| {
        let mut sums = vec![[0.0; 4]; side * side];
        for (row, miss) in left.iter().enumerate() {
            let (sums, square) = (&mut sums[cell(row)], miss * miss);
            *sums = [sums[0] + 1.0, sums[1] + miss, sums[2] + square, sums[3] + square * square];
        }
        let terms =
            sums.iter().filter(|sums| sums[0] > 1.0).map(|[count, sum, squares, fourths]| {
                [
                    (sum * sum - squares) / count,
                    2.0 * (squares * squares - fourths) / (count * count),
                ]
            });
        terms.fold([0.0; 2], |all, term| [all[0] + term[0], all[1] + term[1]])
    };
    let alone: Vec<f64> =
        cells.iter().map(|cells| alikeness(&|row| cells[row])[0].max(0.0)).collect();
    let pairs: Vec<[usize; 2]> =
        (0..columns.len()).flat_map(|a| (0..a).map(move |b| [b, a])).collect();
    let score = |&[a, b]: &[usize; 2]| {
        let [sum, variance] = alikeness(&|row| cells[a][row] * side + cells[b][row]);
        ((sum - alone[a] - alone[b]) / variance.sqrt(), vec![a, b])
    };
    let mut scored: Vec<_> =
        pairs.par_iter().map(score).filter(|pair| pair.0 > PAIR_DEVIATIONS).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(MOST_PAIRS).map(|pair| pair.1).collect()
}
