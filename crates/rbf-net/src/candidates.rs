//! Which tuples of a layer's inputs get a candidate.

use crate::config::MOST_CANDIDATES;
use rand::seq::index;
use rand_xoshiro::Xoshiro256PlusPlus;
use rbf_core::Error;
use std::collections::BTreeSet;

/// Every rising `dim`-tuple of the numbers below `inputs`, or `most` of them at random. A tuple
/// of numbers that are all below `stale` has been fitted to the same target before, and is left out.
pub fn tuples(
    inputs: usize,
    stale: usize,
    dim: usize,
    most: Option<usize>,
    random: &mut Xoshiro256PlusPlus,
) -> Result<Vec<Vec<usize>>, Error> {
    let count = combinations(inputs, dim) - combinations(stale, dim);
    let rule = format_args!("set, as a layer has over {MOST_CANDIDATES} tuples");
    Error::require(
        most.is_some() || count <= MOST_CANDIDATES as f64,
        "max_neuron_models",
        rule,
        "null",
    )?;
    let most = most.unwrap_or(MOST_CANDIDATES);
    if count <= 2.0 * most as f64 {
        let all = all_tuples(inputs, stale, dim);
        let mut kept = index::sample(random, all.len(), most.min(all.len())).into_vec();
        kept.sort_unstable();
        return Ok(kept.into_iter().map(|at| all[at].clone()).collect());
    }
    // At most half of the tuples are taken, so random draws seldom repeat.
    let mut drawn = BTreeSet::new();
    while drawn.len() < most {
        let mut tuple = index::sample(random, inputs, dim).into_vec();
        tuple.sort_unstable();
        if tuple[dim - 1] >= stale {
            drawn.insert(tuple);
        }
    }
    Ok(drawn.into_iter().collect())
}

/// Whether every `dim`-tuple of `inputs` inputs gets a candidate, and not just a random sample of them.
pub fn takes_all(inputs: usize, dim: usize, most: Option<usize>) -> bool {
    most.is_none_or(|most| combinations(inputs, dim) <= most as f64)
}

fn combinations(of: usize, take: usize) -> f64 {
    let Some(left) = of.checked_sub(take) else { return 0.0 };
    (0..take.min(left))
        .fold(1.0, |count, i| (count * (of - i) as f64 / (i + 1) as f64).min(of as f64 * 1e200))
}

fn all_tuples(inputs: usize, stale: usize, dim: usize) -> Vec<Vec<usize>> {
    let mut all = Vec::new();
    for last in stale.max(dim - 1)..inputs {
        let mut tuple: Vec<usize> = (0..dim - 1).chain([last]).collect();
        all.push(tuple.clone());
        while let Some(at) = (0..dim - 1).find(|&at| tuple[at] + 1 < tuple[at + 1]) {
            tuple[at] += 1;
            (0..at).for_each(|earlier| tuple[earlier] = earlier);
            all.push(tuple.clone());
        }
    }
    all.sort_unstable();
    all
}
