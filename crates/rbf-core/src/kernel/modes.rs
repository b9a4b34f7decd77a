//! The operations that have no bumps: imputing missing values, embedding categories, and the softmax.

use super::lanes::{Lanes, Ops};
use super::width::Width;
use super::{Kernel, Real, cast};
use crate::{Error, Operation};
use alloc::vec::Vec;
use core::f64::consts::LOG2_E;

/// What a kernel computes. There is one for each kind of [`Operation`].
#[derive(Clone, Debug)]
pub enum Mode<T> {
    Sum,
    Distance,
    Fill(T),
    /// The first `own` of the `levels` levels each have their own row in `places`. The pooled row
    /// follows, and then the row for NaN if there is one.
    Lookup {
        levels: usize,
        own: usize,
        places: Vec<T>,
    },
    Softmax,
}

impl<T: Real> Mode<T> {
    pub fn of(operation: &Operation) -> Result<Self, Error> {
        Ok(match operation {
            Operation::Block(_) => Self::Sum,
            Operation::Distance(_) => Self::Distance,
            Operation::Fill(value) => Self::Fill(cast("fill", *value)?),
            Operation::Lookup(lookup) => {
                let places = lookup.all_places().flatten().map(|&x| cast("places", x));
                Self::Lookup {
                    levels: lookup.levels,
                    own: lookup.places.rows(),
                    places: places.collect::<Result<_, _>>()?,
                }
            }
            Operation::Softmax(_) => Self::Softmax,
        })
    }
}

impl<S: Width, T: Real, const U: usize> Ops<S, T, U> {
    /// If the kernel has no bumps, writes its outputs from the signal `first` on and returns true.
    #[inline(always)]
    pub fn without_bumps(self, kernel: &Kernel<T>, signals: &mut [T], first: usize) -> bool {
        if let Mode::Sum | Mode::Distance = kernel.mode {
            return false;
        }
        let (read, written) = signals.split_at_mut(first * Self::WIDTH);
        let written = &mut written[..kernel.outputs * Self::WIDTH];
        let sources = &read[kernel.sources[0] * Self::WIDTH..][..Self::WIDTH];
        match &kernel.mode {
            &Mode::Fill(value) => fill(value, sources, written),
            Mode::Lookup { levels, own, places } => {
                look_up([*levels, *own], places, sources, written)
            }
            _ => {
                for (&source, slot) in kernel.sources.iter().zip(self.entries_mut(written)) {
                    self.entry(read, source).store(slot);
                }
                self.softmax(written, false);
            }
        }
        true
    }

    /// Turns logits into probabilities, and returns the logarithm of the sum of their exponentials.
    /// With `beside_zero`, there is one more logit, which is zero.
    #[inline(always)]
    pub fn softmax(self, logits: &mut [T], beside_zero: bool) -> Lanes<S, T, U> {
        let mut greatest = if beside_zero { self.constant(0.0) } else { self.load(logits) };
        for logit in self.entries(logits) {
            greatest = greatest.if_below(self.load(logit), self.load(logit), greatest);
        }
        let base = self.constant(LOG2_E);
        let mut total = if beside_zero {
            self.exp2((self.constant(0.0) - greatest) * base)
        } else {
            self.constant(0.0)
        };
        for slot in self.entries_mut(logits) {
            let below = self.load(slot) - greatest;
            let power = below.nan_or(self.exp2(below * base));
            power.store(slot);
            total = total + power;
        }
        for slot in self.entries_mut(logits) {
            (self.load(slot) / total).store(slot);
        }
        greatest + self.ln(total)
    }
}

fn fill<T: Real>(value: T, sources: &[T], written: &mut [T]) {
    let (values, flags) = written.split_at_mut(sources.len());
    for ((&x, filled), flag) in sources.iter().zip(values).zip(flags) {
        let is_missing = x.to_f64().is_nan();
        (*filled, *flag) = (if is_missing { value } else { x }, T::from_f64(is_missing.into()));
    }
}

fn look_up<T: Real>([levels, own]: [usize; 2], places: &[T], sources: &[T], written: &mut [T]) {
    let (width, dim) = (sources.len(), written.len() / sources.len() - 1);
    for (lane, x) in sources.iter().map(|x| x.to_f64()).enumerate() {
        let is_known = (-0.5..levels as f64 - 0.5).contains(&x);
        let row = match is_known {
            true => own.min(x as usize + usize::from(x - (x as usize) as f64 >= 0.5)),
            false => own + usize::from(x.is_nan()),
        };
        for axis in 0..dim {
            written[axis * width + lane] =
                places.get(row * dim + axis).copied().unwrap_or(T::from_f64(f64::NAN));
        }
        written[dim * width + lane] = T::from_f64((!is_known && !x.is_nan()).into());
    }
}
