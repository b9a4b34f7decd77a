//! Rows with equal or nearly equal inputs, which may be no more than one observation.

use crate::tuning::repeats::*;
use crate::{Dataset, Unit};
use rayon::prelude::*;
use rbf_place::{sample_rows, shuffled_order};
use std::collections::HashMap;

pub struct Repeats {
    /// The inputs, the targets and any weights of each observation, in the order of their first rows.
    pub means: Vec<Vec<f64>>,
    pub first_rows: Vec<usize>,
    /// The observation of each row.
    pub owners: Vec<usize>,
    /// For each target, the root mean square of the rows about their observation.
    pub scatter: Vec<f64>,
}

impl Repeats {
    /// `None` if each row is an observation of its own.
    pub fn of(data: &Dataset<'_>) -> Option<Self> {
        (!data.has_replicates()).then_some(())?;
        let hashes = row_hashes(data);
        let mut keys = near_equals(data, &hashes).unwrap_or(hashes);
        if let Some(groups) = data.groups() {
            keys.iter_mut()
                .zip(&*groups)
                .for_each(|(key, group)| *key = mix(mix(*key) ^ group.to_bits()));
        }
        let mut sorted = keys.clone();
        sorted.par_sort_unstable();
        sorted.dedup();
        if sorted.len() == keys.len() || sorted.len() == 1 {
            return None;
        }
        let (mut numbers, mut first_rows) = (HashMap::new(), Vec::new());
        let number = |(row, key)| {
            *numbers.entry(key).or_insert_with(|| {
                first_rows.push(row);
                first_rows.len() - 1
            })
        };
        let owners: Vec<usize> = keys.into_iter().enumerate().map(number).collect();
        let repeats = Self::merging(data, owners, first_rows);
        (!repeats.are_replicates(data)).then_some(repeats)
    }

    fn merging(data: &Dataset<'_>, owners: Vec<usize>, first_rows: Vec<usize>) -> Self {
        let (weights, target) = (data.weights(), data.target(0));
        // Each observation's rows are summed in order of target, so that rounding does not depend on
        // the table's order.
        let mut rows: Vec<usize> = (0..owners.len()).collect();
        rows.par_sort_by(|&a, &b| owners[a].cmp(&owners[b]).then(target[a].total_cmp(&target[b])));
        let members: Vec<&[usize]> = rows.chunk_by(|&a, &b| owners[a] == owners[b]).collect();
        let weight = |&row: &usize| weights.as_ref().map_or(1.0, |weights| weights[row]);
        let mean = |rows: &[usize], value: &dyn Fn(usize) -> f64| {
            let (first, total) = (value(rows[0]), rows.iter().map(weight).sum::<f64>());
            first + rows.iter().map(|row| weight(row) / total * (value(*row) - first)).sum::<f64>()
        };
        let (inputs, targets) = (data.input_count(), data.target_count());
        let merged = |j: usize| {
            let column = if j < inputs { data.input(j) } else { data.target(j - inputs) };
            members.iter().map(|rows| mean(rows, &|row| column[row])).collect()
        };
        let mut means: Vec<Vec<f64>> = (0..inputs + targets).into_par_iter().map(merged).collect();
        let scatter = |k: usize| {
            let (target, means) = (data.target(k), &means[inputs + k]);
            let scale = Unit::standardizing(means, None).std;
            let square = |row: usize| ((target[row] - means[owners[row]]) / scale).powi(2);
            scale
                * (members.iter().map(|rows| mean(rows, &square)).sum::<f64>()
                    / members.len() as f64)
                    .sqrt()
        };
        let scatter = (0..targets).map(scatter).collect();
        if let Some(weights) = &weights {
            means.push(members.iter().map(|rows| mean(rows, &|row| weights[row])).collect());
        }
        Self { means, first_rows, owners, scatter }
    }

    /// Whether the table comes back to a few set points and measures them afresh. New rows will
    /// then fall on those points too, and each row tells something of its own.
    fn are_replicates(&self, data: &Dataset<'_>) -> bool {
        let count = self.first_rows.len();
        let visits = self.owners.chunk_by(|a, b| a == b).count();
        let differ = |(k, &scatter): (usize, &f64)| {
            scatter > REAL_SCATTER * Unit::standardizing(&data.target(k), None).std
        };
        (count <= FEWEST_OBSERVATIONS || visits >= VISITS * count)
            && self.scatter.iter().enumerate().any(differ)
    }
}

/// A hash of each row's inputs that does not depend on the order of the columns.
pub fn row_hashes(data: &Dataset<'_>) -> Vec<u64> {
    let mut hashes = vec![0u64; data.len()];
    for j in 0..data.input_count() {
        let name = data.input_name(j).bytes().fold(0, |hash, byte| mix(hash ^ u64::from(byte)));
        for (hash, x) in hashes.iter_mut().zip(&*data.input(j)) {
            // Adding 0 makes -0 equal to 0.
            *hash = hash.wrapping_add(mix((x + 0.0).to_bits() ^ name));
        }
    }
    hashes
}

/// The finalizer of SplitMix64.
pub fn mix(x: u64) -> u64 {
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    (x ^ x >> 31).wrapping_add(1)
}

/// If rows lie in tight clusters with empty space around them, the first row of each one's cluster.
fn near_equals(data: &Dataset<'_>, hashes: &[u64]) -> Option<Vec<u64>> {
    let standardized = |j| {
        let input = data.input(j);
        Unit::standardizing(&input, None).apply_all(&input)
    };
    let columns: Vec<Vec<f32>> =
        (0..data.input_count().min(MOST_INPUTS)).into_par_iter().map(standardized).collect();
    let radius = cluster_radius(&columns, hashes)?;

    // Rows within the radius are also within it along any weighted mean of the inputs.
    let shares: Vec<f32> =
        shuffled_order(columns.len()).iter().map(|&rank| (rank as f32 + 2.0).sqrt()).collect();
    let total: f32 = shares.iter().sum();
    let along = |row: usize| {
        columns.iter().zip(&shares).map(|(column, share)| column[row] * share / total).sum()
    };
    let mut sorted: Vec<(f32, usize)> = (0..data.len()).map(|row| (along(row), row)).collect();
    sorted.par_sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut leaders, mut keys) = (Vec::<(f32, usize)>::new(), vec![0; data.len()]);
    for (place, row) in sorted {
        let mut near = leaders
            .iter()
            .rev()
            .take(MOST_COMPARED)
            .take_while(|leader| place - leader.0 <= radius);
        let found = near
            .find(|leader| {
                columns.iter().all(|column| (column[leader.1] - column[row]).abs() <= radius)
            })
            .copied();
        keys[row] = found.map_or(row, |leader| leader.1) as u64;
        leaders.extend(found.is_none().then_some((place, row)));
    }
    Some(keys)
}

/// The widest radius within which rows have many neighbours, and just beyond which they have few.
fn cluster_radius(columns: &[Vec<f32>], hashes: &[u64]) -> Option<f32> {
    let rows = hashes.len();
    let probes =
        sample_rows(rows, (PROBE_WORK / (rows * columns.len())).clamp(PROBES[0], PROBES[1]));
    let neighbours = |&probe: &usize| {
        let mut distances = vec![0f32; rows];
        for column in columns {
            let own = column[probe];
            for (distance, x) in distances.iter_mut().zip(column) {
                *distance = if *distance < (x - own).abs() { (x - own).abs() } else { *distance };
            }
        }
        let near = distances.iter().zip(hashes).filter(|&(&distance, &hash)| {
            distance <= RADII[RADII.len() - 1] && hash != hashes[probe]
        });
        let near: Vec<f32> = near.map(|(&distance, _)| distance).collect();
        RADII.map(|radius| near.iter().filter(|&&distance| distance <= radius).count())
    };
    let counts: Vec<_> = probes.par_iter().map(neighbours).collect();
    let is_plateau = |&at: &usize| {
        let with_neighbours = counts.iter().filter(|counts| counts[at] > 0).count();
        let [within, beyond] =
            [at, at + 1].map(|at| counts.iter().map(|counts| counts[at]).sum::<usize>());
        with_neighbours >= FEWEST_PROBES_WITH_NEIGHBOURS
            && beyond as f64 <= PLATEAU * within as f64
            && within * (FEWEST_OBSERVATIONS + 1) <= rows * probes.len()
    };
    (0..RADII.len() - 1).rev().find(is_plateau).map(|at| RADII[at])
}

/// Each input that has few levels and many rows on each, with the number of its levels.
pub fn few_levels(data: &Dataset<'_>) -> Vec<(usize, usize)> {
    let levels = |j: usize| {
        let mut levels = Vec::new();
        for &x in &*data.input(j) {
            levels.extend((!levels.contains(&x)).then_some(x));
            (levels.len() <= FEW_LEVELS).then_some(())?;
        }
        // Two levels are a flag, with nothing between them.
        (levels.len() > 2 && data.len() >= 2 * levels.len()).then_some((j, levels.len()))
    };
    (0..data.input_count()).into_par_iter().filter_map(levels).collect()
}
