//! The steps of a model in integers, and the interpreter that defines them.

use super::functions::{exp2, log2};
use super::{MISSING, Port};
use crate::OperationCount;
use rbf_core::Error;
use std::fmt;

/// The bits of the ports, of the constants and of each multiplier's operands: from 16 to 26.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WordBits(u32);

impl WordBits {
    /// The shortest word length. With it, each product takes one 16 x 16 multiplier instead of three.
    pub const LEAST: Self = Self(16);
    /// The longest word length: the tables of the exponential and the logarithm are too coarse for more.
    pub const MOST: Self = Self(26);

    /// The word length, if `bits` is from 16 to 26.
    pub fn new(bits: u32) -> Option<Self> {
        (Self::LEAST..=Self::MOST).contains(&Self(bits)).then_some(Self(bits))
    }

    /// The number of bits.
    pub fn get(self) -> u32 {
        self.0
    }

    /// Inputs saturate at this code, and at its negative.
    pub fn greatest_code(self) -> i32 {
        (1 << (self.0 - 1)) - 1
    }

    /// The code as a port of this width carries it. Only [`MISSING`] becomes the port's most negative code.
    pub fn saturated(self, code: i32) -> i32 {
        let most = self.greatest_code();
        if code == MISSING { -most - 1 } else { code.clamp(-most, most) }
    }

    /// The bits of a word that are kept.
    pub(super) fn mask(self) -> u32 {
        u32::MAX << (32 - self.0)
    }

    /// Half of the lowest bit that `mask` keeps. Adding it before masking rounds to nearest.
    pub(super) fn half(self) -> u32 {
        1 << (31 - self.0)
    }

    /// The word of a code that is within the port.
    pub(super) fn word_of(self, code: i32) -> u32 {
        (code.cast_unsigned() << (32 - self.0)) ^ (1 << 31)
    }
}

impl std::str::FromStr for WordBits {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.trim()
            .parse()
            .ok()
            .and_then(Self::new)
            .ok_or_else(|| Error::value("word bits", "from 16 to 26", text))
    }
}

impl fmt::Display for WordBits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// What a term makes of its source word `x`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Operand {
    /// The greatest word, whatever `x` is.
    #[default]
    Constant,
    /// `x - center`
    Difference,
    /// `x - center` if that is positive, and else 0.
    Excess,
    /// `x - least`, where `least` is what [`Finish::First`] and [`Finish::Next`] have kept.
    AboveLeast,
}

/// `factor * (operand << shift)`, in sign and magnitude. The shift saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Term {
    /// The address of the word that it reads.
    pub source: usize,
    /// How the operand is formed from the source word.
    pub operand: Operand,
    /// The word that `Difference` and `Excess` subtract. Only its top [`WordBits`] are set.
    pub center: u32,
    /// The left shift of the operand, from 0 to 31.
    pub shift: u32,
    /// The factor's magnitude, as a word with only the same top bits set as `center`.
    pub factor: u32,
    /// Whether the factor is negative.
    pub negative: bool,
}

/// What becomes of a step's total `t` before it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Finish {
    /// Stores `t` as it is.
    Store,
    /// Stores `t`, and starts a running minimum: `least` becomes `t`.
    First,
    /// Stores `t`, and updates the running minimum: `least` becomes `t` if `t` is less.
    Next,
    /// `2^(-32 t)`, cut to the [`WordBits`].
    Exp2,
    /// `(1 - log2 t) / 64`
    Log2,
}

/// Adds up some terms, multiplies by `2^gain`, saturates to a word, finishes that and stores it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The terms to add up: at least one.
    pub terms: Vec<Term>,
    /// Whether the terms' squares are added instead. A term whose shift saturates then counts as
    /// the greatest word.
    pub squares: bool,
    /// The power of two that scales the sum: from -31 to 31, and never negative for squares.
    pub gain: i32,
    /// What becomes of the total.
    pub finish: Finish,
    /// The address that it writes.
    pub target: usize,
}

/// A model as steps over an array of words. The inputs are its first words, and the outputs its
/// last, which the last steps write in order. Every sum is wide enough for all of its terms, and
/// all else saturates, so nothing overflows for any input.
#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    pub(super) bits: WordBits,
    pub(super) inputs: Vec<Port>,
    pub(super) outputs: Vec<Port>,
    pub(super) words: usize,
    pub(super) steps: Vec<Step>,
}

impl Machine {
    /// The word length.
    pub fn bits(&self) -> WordBits {
        self.bits
    }

    /// The scale of each input. A category's scale is 1, so its code is the number of its level.
    pub fn inputs(&self) -> &[Port] {
        &self.inputs
    }

    /// The scale of each output.
    pub fn outputs(&self) -> &[Port] {
        &self.outputs
    }

    /// The length of the array of words.
    pub fn word_count(&self) -> usize {
        self.words
    }

    /// The steps, in the order that they run.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Whether any step ends in this way.
    pub fn uses(&self, finish: Finish) -> bool {
        self.steps.iter().any(|step| step.finish == finish)
    }

    /// Computes the output codes from the input codes of one row.
    pub fn run(&self, codes: &[i32]) -> Result<Vec<i32>, Error> {
        Error::require_size("inputs", self.inputs.len(), codes.len())?;
        let bits = self.bits;
        let mut words: Vec<u32> =
            codes.iter().map(|&code| bits.word_of(bits.saturated(code))).collect();
        words.resize(self.words, 0);
        let mut least = 0;
        for step in &self.steps {
            let value = |term: &Term| self.term(term, words[term.source], least, step.squares);
            let sum = i128::from(step.terms.iter().map(value).sum::<i64>());
            let total = ((sum << 31) >> (31 - step.gain)).clamp(0, u32::MAX.into()) as u32;
            least = match step.finish {
                Finish::First => total,
                Finish::Next => total.min(least),
                _ => least,
            };
            words[step.target] = match step.finish {
                Finish::Exp2 => exp2(total) & bits.mask(),
                Finish::Log2 => log2(total),
                _ => total,
            };
        }
        let code = |word: &u32| (word ^ (1 << 31)).cast_signed() >> (32 - bits.0);
        Ok(words[self.words - self.outputs.len()..].iter().map(code).collect())
    }

    fn term(&self, term: &Term, x: u32, least: u32, squares: bool) -> i64 {
        let difference = match term.operand {
            Operand::Constant => u32::MAX.into(),
            Operand::Difference => i64::from(x) - i64::from(term.center),
            Operand::Excess => x.saturating_sub(term.center).into(),
            Operand::AboveLeast => i64::from(x) - i64::from(least),
        };
        let (shifted, mask) =
            (u32::try_from(difference.unsigned_abs() << term.shift).ok(), self.bits.mask());
        let magnitude = product(shifted.unwrap_or(u32::MAX) & mask, term.factor);
        if squares {
            let rounded = (magnitude + self.bits.half()) & mask;
            return shifted.map_or(u32::MAX, |_| product(rounded, rounded)).into();
        }
        if (difference < 0) == term.negative { magnitude.into() } else { -i64::from(magnitude) }
    }

    /// What one row costs, at most.
    pub fn operations(&self) -> OperationCount {
        let terms = |step: &Step| step.terms.len();
        let count = |finish| self.steps.iter().filter(|step| step.finish == finish).count();
        OperationCount {
            additions: 2 * self.steps.iter().map(terms).sum::<usize>(),
            multiplications: self
                .steps
                .iter()
                .map(|step| terms(step) << u8::from(step.squares))
                .sum(),
            divisions: 0,
            comparisons: self.steps.len() + count(Finish::Next),
            exponentials: count(Finish::Exp2),
            logarithms: count(Finish::Log2),
        }
    }
}

/// The product of two words, from three products of their 16-bit halves. Small processors and
/// FPGAs have no wider multiplier, and the fourth product would only reach the last bit.
fn product(a: u32, b: u32) -> u32 {
    let [(a_high, a_low), (b_high, b_low)] = [a, b].map(|word| (word >> 16, word & 0xFFFF));
    a_high * b_high + ((a_high * b_low) >> 16) + ((a_low * b_high) >> 16)
}
