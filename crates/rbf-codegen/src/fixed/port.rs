//! The integers that go in and come out.

use super::WordBits;
use rbf_core::Network;
use std::fmt;

/// The code of a missing input. For an input that cannot be missing, it just acts as the lowest value.
pub const MISSING: i32 = i32::MIN;

/// How a signed integer stands for a number: `value = offset + code / 2^fraction`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Port {
    /// The value of the code 0.
    pub offset: f64,
    /// The bits after the point. If negative, a code counts steps of more than 1.
    pub fraction: i32,
    /// Its width.
    pub bits: WordBits,
}

impl Port {
    /// The port with the finest steps that holds a range. It has an offset only if that gains more
    /// than one bit.
    pub(super) fn holding([low, high]: [f64; 2], bits: WordBits) -> Self {
        let about = |offset: f64| {
            let reach = (high - offset).max(offset - low);
            let reach = if reach > 0.0 { reach } else { 1.0 };
            let fraction = libm::log2(f64::from(bits.greatest_code()) / reach).floor();
            Self { offset, fraction: fraction.clamp(-1000.0, 1000.0) as i32, bits }
        };
        // An offset of few binary digits is exact in a caller's own integers.
        let grain = libm::exp2(libm::log2(high - low).floor() - 4.0);
        let middle = low / 2.0 + high / 2.0;
        let (plain, centered) = (about(0.0), about((middle / grain).round() * grain));
        if centered.offset.is_finite() && centered.fraction > plain.fraction + 1 {
            centered
        } else {
            plain
        }
    }

    /// A port for each input. It covers the input's range plus half of that range on either side, but
    /// does not go beyond the limits that the blocks clamp the input to, where nothing would change.
    pub(super) fn of_inputs(network: &Network, bits: WordBits) -> Vec<Self> {
        let ranges = network.input_ranges();
        let mut needed = ranges.clone();
        for (node, block, _) in network.blocks() {
            for (j, &source) in node.sources.iter().enumerate() {
                let Some(input) = network.number_behind(source) else { continue };
                let ([low, high], [least, greatest]) = (ranges[input], &mut needed[input]);
                let (margin, limits) = (high / 2.0 - low / 2.0, block.limits_of(j));
                let [floor, ceiling] = limits.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
                *least = least.min(floor.max(low - margin));
                *greatest = greatest.max(ceiling.min(high + margin));
            }
        }
        let port = |(input, range): (&rbf_core::Input, [f64; 2])| match input.levels() {
            Some(_) => Self { offset: 0.0, fraction: 0, bits },
            None => Self::holding(range, bits),
        };
        network.inputs.iter().zip(needed).map(port).collect()
    }

    /// The nearest code within the port. NaN gives [`MISSING`].
    pub fn code(self, value: f64) -> i32 {
        let (code, most) =
            (libm::ldexp(value - self.offset, self.fraction), self.bits.greatest_code());
        if value.is_nan() { MISSING } else { (code.round() as i32).clamp(-most, most) }
    }

    /// The number that a code stands for.
    pub fn value(self, code: i32) -> f64 {
        self.offset + libm::ldexp(code.into(), -self.fraction)
    }

    /// The values of the words 0 and 1.
    pub(super) fn span(self) -> [f64; 2] {
        [-1, 1].map(|sign| self.value(sign * (self.bits.greatest_code() + 1)))
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("value = ")?;
        if self.offset != 0.0 {
            write!(f, "{:?} + ", self.offset)?;
        }
        match self.fraction {
            0 => f.write_str("code"),
            1.. => write!(f, "code / 2^{}", self.fraction),
            _ => write!(f, "code * 2^{}", -self.fraction),
        }
    }
}
