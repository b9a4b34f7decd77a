use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The seed for sampling rows. It is fixed, so that the user's seed does not change which rows are drawn.
const FIXED_STREAM: u64 = 0x5eed_ca11;

/// At most `most` of the numbers below `rows`, drawn uniformly, in rising order.
/// The draw depends on nothing but the two arguments.
pub fn sample_rows(rows: usize, most: usize) -> Vec<usize> {
    if most >= rows {
        return (0..rows).collect();
    }
    let mut random = Xoshiro256PlusPlus::seed_from_u64(FIXED_STREAM);
    let mut chosen = Vec::with_capacity(most);
    for row in 0..rows {
        if random.random_range(0..(rows - row) as u64) < (most - chosen.len()) as u64 {
            chosen.push(row);
        }
    }
    chosen
}

/// Every number below `rows` once, in an order in which any chunk is spread over all of them.
pub fn mixed_order(rows: usize) -> impl Iterator<Item = usize> {
    let coprime = |&stride: &usize| {
        let (mut a, mut b) = (rows, stride);
        while b > 0 {
            (a, b) = (b, a % b);
        }
        a == 1
    };
    let golden = (rows as f64 * std::f64::consts::GOLDEN_RATIO.fract()) as usize;
    let stride = (golden..rows).find(coprime).unwrap_or(1);
    std::iter::successors(Some(0), move |row| Some((row + stride) % rows.max(1))).take(rows)
}

/// Every number below `rows` once, in a random order that depends on nothing else.
pub fn shuffled_order(rows: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..rows).collect();
    order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(FIXED_STREAM));
    order
}
