//! The exponential and the logarithm of a word, each from a small table of parabolas.

use std::sync::LazyLock;

/// A function that a table holds for arguments from 0 to 1. Both fall from 1 to 1/2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// `2^-f`
    Exp2,
    /// `1 - log2(1 + f) / 2`
    Log2,
}

/// One parabola of a table: `value - (f * (slope - (f * bend >> 16)) >> 7)`, for an `f` of 16 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    /// The word at its start.
    pub value: u32,
    /// The linear coefficient, in 16 bits.
    pub slope: u32,
    /// The quadratic coefficient, in 8 bits.
    pub bend: u32,
}

const SEGMENTS: usize = 128;

impl Function {
    /// The function's 128 segments. They are accurate to 22 bits.
    pub fn table(self) -> &'static [Segment] {
        static TABLES: LazyLock<[[Segment; SEGMENTS]; 2]> = LazyLock::new(|| {
            [Function::Exp2, Function::Log2].map(|own| std::array::from_fn(|at| own.segment(at)))
        });
        &TABLES[self as usize]
    }

    /// The parabola through the ends and the middle of a segment.
    fn segment(self, at: usize) -> Segment {
        let [start, middle, end] = [0.0, 0.5, 1.0].map(|share| {
            let f = (at as f64 + share) / SEGMENTS as f64;
            let value =
                if self == Self::Exp2 { libm::exp2(-f) } else { 1.0 - libm::log2(1.0 + f) / 2.0 };
            libm::ldexp(value, 32)
        });
        let bend = (2.0 * (start - 2.0 * middle + end) / 512.0).round();
        let slope = ((start - end) / 512.0 + bend - 0.5).round();
        Segment { value: start.round() as u32, slope: slope as u32, bend: bend as u32 }
    }

    /// The function's value from its table. Only the top 23 bits of `fraction` count.
    fn at(self, fraction: u32) -> u32 {
        let (Segment { value, slope, bend }, f) =
            (self.table()[(fraction >> 25) as usize], fraction >> 9 & 0xFFFF);
        value - ((f * (slope - ((f * bend) >> 16))) >> 7)
    }
}

/// `2^(-32 word)`
pub fn exp2(word: u32) -> u32 {
    Function::Exp2.at(word << 5) >> (word >> 27)
}

/// `(1 - log2(word)) / 64`. Zero counts as the least positive word.
pub fn log2(word: u32) -> u32 {
    let zeros = word.max(1).leading_zeros();
    (zeros << 26) + (Function::Log2.at(word << zeros << 1) >> 5)
}
