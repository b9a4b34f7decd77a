//! Thinning: finding the fewest terms ("atoms") that give a Gaussian process's mean to well within its
//! own uncertainty.

use super::atoms::{Atom, Expansion};
use super::covariance::Buffers;
use super::likelihood::Process;
use crate::Search;
use crate::tuning::kriging::*;
use faer::linalg::matmul::matmul;
use faer::linalg::solvers::SolveLstsq;
use faer::{Accum, Col, ColRef, Mat, MatMut, MatRef, Par};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

/// This many columns stay in cache between two passes. It is fixed, so that results do not depend on
/// the number of threads.
const COLUMNS_PER_TASK: usize = 64;

/// Atoms in the order that they were chosen in.
pub struct Selection {
    /// The atoms' mean squared error against the whole model, over the variance of the process.
    pub miss: f64,
    inputs: Vec<usize>,
    atoms: Vec<Atom>,
    /// The atoms' weighted values at the probes, above a diagonal block for the ridge.
    columns: Mat<f64>,
    target: Col<f64>,
}

impl Selection {
    pub fn len(&self) -> usize {
        self.atoms.len()
    }

    /// The least-squares fit of the first `count` atoms.
    pub fn first(&self, count: usize) -> Expansion {
        let weights = self.columns.get(.., ..count).qr().solve_lstsq(&self.target);
        Expansion {
            inputs: self.inputs.clone(),
            terms: self.atoms.iter().copied().zip(weights.iter().copied()).collect(),
        }
    }
}

/// Points at which the thinned model must agree with the whole one.
struct Probes {
    x: Vec<Vec<f64>>,
    mean: Col<f64>,
    /// One over the deviation that is allowed at each.
    weights: Vec<f64>,
}

impl Probes {
    /// The rows, and points around each: towards a near row or any row, or a little away from it.
    fn new(process: &Process, buffers: &mut Buffers) -> Self {
        let (rows, covariance, random) =
            (process.points.len(), &process.covariance, &mut Xoshiro256PlusPlus::seed_from_u64(0));
        let mut x = process.points.x.clone();
        for probe in 0..PROBES.min(20 * rows).max((rows as f64 * PROBES_PER_ROW) as usize) {
            let distance = |&other: &usize| {
                x.iter().map(|x| (x[other] - x[probe % rows]).powi(2)).sum::<f64>()
            };
            let draws = if probe / rows % 2 == probe % 2 { 1 } else { NEAR_AMONG };
            let others = (0..draws).map(|_| (probe + random.random_range(1..rows.max(2))) % rows);
            let other = others.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0);
            for x in &mut x {
                let (own, share) = (x[probe % rows], random.random_range(-0.4..0.6));
                x.push(own + share * (x[other] - own));
            }
        }
        let mut cross = cross(process, &x, buffers);
        let mean = &cross * &process.weights;
        process.factor.L().solve_lower_triangular_in_place(cross.as_mut().transpose_mut());
        let variance = |probe: usize| {
            let prior = covariance.signal_variance()
                + covariance.slope_variance() * x.iter().map(|x| x[probe] * x[probe]).sum::<f64>();
            (prior - cross.row(probe).squared_norm_l2()).max(1e-15 * prior)
        };
        let variances: Vec<f64> = (0..mean.nrows()).map(variance).collect();
        // On noise-free data the variance at a row is zero. The floor spares the thinned model from
        // having to be more exact there than nearby.
        let floor = VARIANCE_FLOOR[0] * rbf_place::median(&variances[rows..]).unwrap_or(0.0)
            + VARIANCE_FLOOR[1] * covariance.noise_variance();
        Self {
            weights: variances.iter().map(|variance| (variance + floor).sqrt().recip()).collect(),
            x,
            mean,
        }
    }

    /// The inputs that noticeably change the posterior mean.
    fn needed_inputs(&self, process: &Process, buffers: &mut Buffers) -> Vec<usize> {
        let (dim, from) = (self.x.len(), self.weights.len().saturating_sub(64));
        let is_needed = |&input: &usize| {
            let mut moved: Vec<Vec<f64>> = self.x.iter().map(|x| x[from..].to_vec()).collect();
            moved[input].fill(0.0);
            let change = cross(process, &moved, buffers) * &process.weights - self.mean.get(from..);
            let squares = change
                .iter()
                .zip(&self.weights[from..])
                .map(|(change, weight)| (change * weight).powi(2));
            squares.sum::<f64>() / change.nrows() as f64 > NEEDLESS / dim as f64
        };
        (0..dim).filter(is_needed).collect()
    }
}

/// The covariance of each point with each row.
fn cross(process: &Process, points: &[Vec<f64>], buffers: &mut Buffers) -> Mat<f64> {
    let mut cross = Mat::zeros(points[0].len(), process.points.len());
    for row in 0..cross.ncols() {
        process.covariance.column(
            points,
            &process.points.x,
            row,
            cross.col_as_slice_mut(row),
            buffers,
        );
    }
    cross
}

/// The atoms to choose from, the constant first. Curves that nearly coincide count once.
fn candidates(process: &Process, inputs: &[usize]) -> Vec<Atom> {
    let (covariance, x) = (&process.covariance, &process.points.x);
    let mut atoms: Vec<Atom> = [Atom::Constant]
        .into_iter()
        .chain(inputs.iter().map(|&input| Atom::Slope { input }))
        .collect();
    for copy in (0..covariance.copies).filter(|_| !inputs.is_empty()) {
        atoms.extend((0..process.points.len()).map(|row| Atom::Bump { copy, row }));
    }
    for &input in inputs.iter().filter(|_| covariance.curves > 0) {
        let (x, mut rows) = (&x[input], (0..process.points.len()).collect::<Vec<_>>());
        rows.sort_by(|&a, &b| x[a].total_cmp(&x[b]));
        let step = covariance.curve_width(input).min(1.0) / 5.0;
        rows.dedup_by(|later, kept| x[*later] - x[*kept] < step);
        atoms.extend(rows.into_iter().map(|row| Atom::Curve { input, row }));
    }
    atoms
}

/// The atoms that give the least penalized loss, or `None` if the unthinned model is better.
pub fn select(process: &Process, search: &Search) -> Option<Selection> {
    let buffers = &mut Buffers::new();
    let probes = Probes::new(process, buffers);
    let inputs = probes.needed_inputs(process, buffers);
    let (atoms, all, whole) = (candidates(process, &inputs), probes.weights.len(), process.atoms());
    let mut values = Mat::zeros(all, atoms.len());
    for (at, &atom) in atoms.iter().enumerate() {
        let column = values.col_as_slice_mut(at);
        process.atom_values(atom, &inputs, &probes.x, column, buffers);
        column.iter_mut().zip(&probes.weights).for_each(|(value, weight)| *value *= weight);
    }
    // Large weights that cancel lose digits, so the ridge charges them their rounding error in f32.
    // Where the mean is known far better than f32 could give it and f64 may be used, it charges for a
    // finer precision. Fixed point is charged more.
    let size = values.col(0).norm_l2();
    let for_rounding = (1e-4 * (all as f64).sqrt())
        .min(1e-7 * size)
        .max(search.config.arithmetic.rounding() * size);
    let whole_square: f64 = whole.terms.iter().map(|term| term.1 * term.1).sum();
    let thinning = Thinning {
        search,
        root_ridge: for_rounding.max((WEIGHT_PRICE * all as f64 / whole_square).sqrt().min(size)),
        target: Col::from_fn(all, |at| probes.mean[at] * probes.weights[at]),
        seen: all - (all - process.points.len()) / 4,
        most: 2 * process.points.len() + 10 * inputs.len() + 1,
        values,
        inputs,
        atoms,
    };

    // Atoms are ranked by gain per parameter, which favours curves. That can fail where the widest
    // bumps hold nearly all of the mean, so a poor result is retried with those bumps favoured.
    let mut best = thinning.cut(thinning.order(|atom| thinning.cost(atom)));
    if best.miss > POOR_THINNING && best.chosen.len() < MOST_ATOMS_TO_RETRY {
        let other = thinning.cut(
            thinning.order(|atom| if let Atom::Bump { copy: 0, .. } = atom { 1.0 } else { 100.0 }),
        );
        best = if other.loss < best.loss { other } else { best };
    }
    let whole_size: f64 = whole.terms.iter().map(|term| thinning.cost(term.0)).sum();
    let is_better =
        best.loss < search.penalized_loss(1.0, whole_size as usize) || search.thins_folds();
    is_better.then(|| {
        let (columns, target) = thinning.system(&best.chosen, all);
        Selection {
            miss: best.miss,
            atoms: best.chosen.iter().map(|&at| thinning.atoms[at]).collect(),
            inputs: thinning.inputs,
            columns,
            target,
        }
    })
}

struct Thinning<'a> {
    search: &'a Search,
    inputs: Vec<usize>,
    atoms: Vec<Atom>,
    /// Each atom at each probe, and the mean there, in units of the deviation that is allowed.
    values: Mat<f64>,
    target: Col<f64>,
    /// The first `seen` probes choose the atoms. The others are held out, to tell how many atoms to keep.
    seen: usize,
    most: usize,
    root_ridge: f64,
}

/// Some atoms, their mean squared miss, and their penalized loss.
struct Cut {
    chosen: Vec<usize>,
    miss: f64,
    loss: f64,
}

impl Thinning<'_> {
    /// The numbers that an atom adds to a model.
    fn cost(&self, atom: Atom) -> f64 {
        if let Atom::Bump { .. } = atom { self.inputs.len() as f64 + 2.0 } else { 2.0 }
    }

    /// Orthogonal least squares: takes in turn the atom that explains most of what is left, for its price.
    fn order(&self, price: impl Fn(Atom) -> f64) -> Vec<usize> {
        let (len, count) = (self.seen, self.atoms.len());
        let most = self.most.min(count).min(2 * len / 3);
        // Below the probes, each chosen atom gets a row for its share of the ridge.
        let mut rest =
            Mat::from_fn(
                len + most,
                count,
                |i, at| if i < len { self.values[(i, at)] } else { 0.0 },
            );
        let mut left = Col::from_fn(len + most, |i| if i < len { self.target[i] } else { 0.0 });
        let (mut chosen, mut is_taken, mut size, mut best) =
            (Vec::new(), vec![false; count], 0.0, (f64::INFINITY, 0));
        let mut measured = measures(rest.as_ref(), left.as_ref());
        while chosen.len() < most.min(best.1 + best.1 / 8 + 5) {
            let (first, rows) = (chosen.len(), len + most.min(chosen.len() + SHORTLIST / 4));
            let gains = |measured: &[[f64; 2]], places: &[usize]| -> Vec<f64> {
                let gain = |(&[product, size], &place): (&[f64; 2], &usize)| match place {
                    0 => f64::INFINITY,
                    _ => {
                        product * product
                            / (size + self.root_ridge.powi(2))
                            / price(self.atoms[place])
                    }
                };
                measured.iter().zip(places).map(gain).collect()
            };
            let mut places: Vec<usize> = (0..count).collect();
            let all_gains = gains(&measured, &places);
            places.retain(|&place| !is_taken[place]);
            places.sort_by(|&a, &b| all_gains[b].total_cmp(&all_gains[a]));
            let runner_up = places.get(SHORTLIST).map_or(0.0, |&place| all_gains[place]);
            places.truncate(SHORTLIST);

            let mut short = Mat::from_fn(rows, places.len(), |i, at| rest[(i, places[at])]);
            let mut directions = Mat::zeros(rows, rows - len - first);
            while len + chosen.len() < rows {
                let gains = gains(&measures(short.as_ref(), left.get(..rows)), &places);
                let open = (0..places.len()).filter(|&at| !is_taken[places[at]]);
                let Some(at) = open.max_by(|&a, &b| gains[a].total_cmp(&gains[b])) else { break };
                // An atom that is not on the list may by now be far better.
                if chosen.len() > first && gains[at] < 0.1 * runner_up {
                    break;
                }
                let mut direction = short.col(at).to_owned();
                direction[len + chosen.len()] = self.root_ridge;
                direction /= direction.norm_l2();
                project_out(direction.as_mat(), short.as_mut());
                project_out(direction.as_mat(), left.get_mut(..rows).as_mat_mut());
                directions.col_mut(chosen.len() - first).copy_from(direction);
                is_taken[places[at]] = true;
                chosen.push(places[at]);
                size += self.cost(self.atoms[places[at]]);
                let loss = self.search.penalized_loss(
                    1.0 + CAUTION * left.get(..len).squared_norm_l2() / len as f64,
                    size as usize,
                );
                best = if loss < best.0 { (loss, chosen.len()) } else { best };
            }
            let chunks = in_chunks(rest.get_mut(..rows, ..));
            let project = |mut chunk: MatMut<'_, f64>| {
                project_out(directions.get(.., ..chosen.len() - first), chunk.as_mut());
                measures(chunk.as_ref(), left.get(..rows))
            };
            measured = chunks.into_par_iter().flat_map_iter(project).collect();
        }
        chosen
    }

    /// The least-squares problem of these atoms on the first `len` probes, with its ridge.
    fn system(&self, chosen: &[usize], len: usize) -> (Mat<f64>, Col<f64>) {
        let entry = |i: usize, at: usize| {
            if i < len {
                self.values[(i, chosen[at])]
            } else {
                self.root_ridge * f64::from(i - len == at)
            }
        };
        let rows = len + chosen.len();
        (
            Mat::from_fn(rows, chosen.len(), entry),
            Col::from_fn(rows, |i| if i < len { self.target[i] } else { 0.0 }),
        )
    }

    /// Keeps the prefix of `chosen` with the least penalized loss. Its error is the worse of those on
    /// the seen and the held-out probes.
    fn cut(&self, mut chosen: Vec<usize>) -> Cut {
        let ((columns, mut left), len) = (self.system(&chosen, self.seen), self.seen);
        let (qr, mut unseen_left) = (columns.qr(), self.target.get(len..).to_owned());
        let mut unseen = Mat::from_fn(unseen_left.nrows(), chosen.len(), |i, at| {
            self.values[(len + i, chosen[at])]
        });
        qr.thin_R().transpose().solve_lower_triangular_in_place(unseen.as_mut().transpose_mut());
        let (basis, mut size, mut best) =
            (qr.compute_thin_Q(), 0.0, (f64::INFINITY, f64::INFINITY, 1));
        for (at, &place) in chosen.iter().enumerate() {
            let along = basis.col(at).transpose() * &left;
            left -= along * basis.col(at);
            unseen_left -= along * unseen.col(at);
            size += self.cost(self.atoms[place]);
            let miss = (left.get(..len).squared_norm_l2() / len as f64)
                .max(unseen_left.squared_norm_l2() / unseen.nrows() as f64);
            let loss = self.search.penalized_loss(1.0 + CAUTION * miss, size as usize);
            best = if loss < best.0 { (loss, miss, at + 1) } else { best };
        }
        chosen.truncate(best.2);
        Cut { chosen, miss: best.1, loss: best.0 }
    }
}

/// Takes from each column its part along these orthonormal directions.
fn project_out(directions: MatRef<'_, f64>, columns: MatMut<'_, f64>) {
    let along = directions.transpose() * &columns;
    matmul(columns, Accum::Add, directions, along, -1.0, Par::Seq);
}

/// Each column's product with `left`, and with itself.
fn measures(columns: MatRef<'_, f64>, left: ColRef<'_, f64>) -> Vec<[f64; 2]> {
    let products = columns.transpose() * left;
    products
        .iter()
        .zip(columns.col_iter())
        .map(|(&product, column)| [product, column.squared_norm_l2()])
        .collect()
}

fn in_chunks(mut columns: MatMut<'_, f64>) -> Vec<MatMut<'_, f64>> {
    let mut chunks = Vec::new();
    while columns.ncols() > COLUMNS_PER_TASK {
        let (chunk, rest) = columns.split_at_col_mut(COLUMNS_PER_TASK);
        chunks.push(chunk);
        columns = rest;
    }
    chunks.push(columns);
    chunks
}
