use super::{Point, dot, norm};
use std::collections::VecDeque;

#[derive(Default)]
struct Pair {
    step: Vec<f64>,
    change: Vec<f64>,
    curvature: f64,
    /// Carried between the two loops of the recursion.
    share: f64,
}

/// The recent pairs of step and gradient change, which stand in for the inverse Hessian.
pub(super) struct History {
    pairs: VecDeque<Pair>,
    spare: Pair,
    size: usize,
    curvature_eps: Option<f64>,
}

impl History {
    pub fn new(size: usize, curvature_eps: Option<f64>) -> Self {
        Self { pairs: VecDeque::new(), spare: Pair::default(), size, curvature_eps }
    }

    /// Keeps the pair between two points, unless the curvature test (`curvature_eps`) rejects it.
    pub fn remember(&mut self, from: &Point, to: &Point) -> bool {
        let pair = &mut self.spare;
        pair.step.clear();
        pair.step.extend(to.x.iter().zip(&from.x).map(|(to, from)| to - from));
        pair.change.clear();
        pair.change.extend(to.gradient.iter().zip(&from.gradient).map(|(to, from)| to - from));
        pair.curvature = dot(&pair.step, &pair.change);
        let curved = |eps: f64| pair.curvature > eps * norm(&pair.step) * norm(&pair.change);
        if !self.curvature_eps.is_none_or(curved) {
            return false;
        }
        let oldest = if self.pairs.len() == self.size { self.pairs.pop_front() } else { None };
        self.pairs.push_back(std::mem::replace(&mut self.spare, oldest.unwrap_or_default()));
        true
    }

    /// Drops every pair, and says whether there were any.
    pub fn forget(&mut self) -> bool {
        self.pairs.drain(..).count() > 0
    }

    /// The two-loop recursion. With no pairs the direction is one unit down the gradient.
    pub fn direction(&mut self, gradient: &[f64], direction: &mut [f64]) {
        let add = |to: &mut [f64], factor: f64, term: &[f64]| {
            to.iter_mut().zip(term).for_each(|(sum, term)| *sum += factor * term);
        };
        direction.copy_from_slice(gradient);
        for pair in self.pairs.iter_mut().rev() {
            pair.share = dot(&pair.step, direction) / pair.curvature;
            add(direction, -pair.share, &pair.change);
        }
        let scale = match self.pairs.back() {
            Some(newest) => newest.curvature / dot(&newest.change, &newest.change),
            None => 1.0 / norm(gradient),
        };
        direction.iter_mut().for_each(|d| *d *= scale);
        for pair in &self.pairs {
            add(direction, pair.share - dot(&pair.change, direction) / pair.curvature, &pair.step);
        }
        direction.iter_mut().for_each(|d| *d = -*d);
    }
}
