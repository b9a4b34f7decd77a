//! The terms of a polynomial in several variables, each of which lies from -1 to 1.

use crate::Interval;
use std::collections::HashMap;

/// The most terms that a polynomial may have: at order 2, then at any higher order. The highest order
/// within these limits is used, since more terms would cost more than the boxes that they save.
const MOST_TERMS: [f64; 2] = [600.0, 220.0];
const HIGHEST_ORDER: usize = 7;

/// One variable of a monomial.
#[derive(Clone, Copy)]
pub struct Factor {
    pub variable: usize,
    pub power: f64,
    /// The index of the monomial in which this variable's power is one less.
    pub lower: usize,
}

/// All monomials up to an order, by rising degree: the constant, then each variable, and so on.
pub struct Monomials {
    pub order: usize,
    /// Each one's variables, in rising order and as often as their powers say.
    pub words: Vec<Vec<usize>>,
    pub factors: Vec<Vec<Factor>>,
    /// For each, the pairs that it is the product of, but for itself times the constant. Empty unless
    /// asked for.
    pub products: Vec<Vec<[u32; 2]>>,
}

impl Monomials {
    pub fn new(dim: usize, with_products: bool) -> Self {
        let count =
            |order: usize| (1..=order).fold(1.0, |count, k| count * (dim + k) as f64 / k as f64);
        let is_cheap = |&order: &usize| count(order) <= MOST_TERMS[usize::from(order > 2)];
        let order = (2..=HIGHEST_ORDER).rfind(is_cheap).unwrap_or(1);
        let (mut words, mut next) = (vec![Vec::new()], 0);
        while words[next].len() < order {
            let word: Vec<usize> = words[next].clone();
            words.extend(
                (word.last().copied().unwrap_or(0)..dim).map(|j| [&word[..], &[j]].concat()),
            );
            next += 1;
        }
        let places: HashMap<&[usize], usize> = words.iter().map(Vec::as_slice).zip(0..).collect();
        let factors = |word: &Vec<usize>| {
            let factor = |run: &[usize]| {
                let mut lower = word.clone();
                lower.remove(word.partition_point(|&j| j < run[0]));
                Factor { variable: run[0], power: run.len() as f64, lower: places[&lower[..]] }
            };
            word.chunk_by(|a, b| a == b).map(factor).collect()
        };
        let mut products = vec![Vec::new(); if with_products { words.len() } else { 0 }];
        for (a, first) in words.iter().enumerate().filter(|_| with_products) {
            let fitting = words.iter().take_while(|second| first.len() + second.len() <= order);
            for (b, second) in fitting.enumerate().skip(1) {
                let mut word = [&first[..], second].concat();
                word.sort_unstable();
                products[places[&word[..]]].push([a as u32, b as u32]);
            }
        }
        Self { order, factors: words.iter().map(factors).collect(), words, products }
    }
}

/// A function over the box, as a polynomial and what that leaves out.
#[derive(Clone)]
pub struct Expansion {
    /// One for each monomial.
    pub coefficients: Vec<f64>,
    /// Encloses the remainder: the function minus the polynomial.
    pub rest: Interval,
    /// Encloses the remainder's slope along each variable.
    pub rest_slopes: Vec<Interval>,
}

impl Expansion {
    pub fn zero(monomials: usize, dim: usize) -> Self {
        Self {
            coefficients: vec![0.0; monomials],
            rest: Interval::ZERO,
            rest_slopes: vec![Interval::ZERO; dim],
        }
    }
}

/// The range of `slope * t + bend * t^2` for `t` from -1 to 1, before rounding.
#[inline]
pub fn parabola(slope: f64, bend: f64) -> [f64; 2] {
    let (slope, has_turn) = (slope.abs(), slope.abs() < 2.0 * bend.abs());
    let turn = -slope / (4.0 * bend) * slope;
    [
        if has_turn && bend > 0.0 { turn } else { bend - slope },
        if has_turn && bend < 0.0 { turn } else { bend + slope },
    ]
}
