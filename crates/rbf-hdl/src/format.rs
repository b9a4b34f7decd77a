use crate::Error;
use rbf_codegen::PortBits;
use rbf_core::Network;
use std::fmt;

const WIDEST: i32 = 128;
/// A column must span at least this many steps of a port.
const FEWEST_STEPS: f64 = 1024.0;

/// A signed fixed-point format such as `Q16.16`: the bits before the point, with the sign among
/// them, and the bits after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PortFormat(PortBits);

impl Default for PortFormat {
    fn default() -> Self {
        Self(PortBits { integer: 16, fraction: 16 })
    }
}

impl PortFormat {
    /// The format, if it has a sign and from 2 to 128 bits.
    pub fn new(integer: i32, fraction: i32) -> Option<Self> {
        let fits = integer >= 1
            && fraction >= 0
            && (2..=WIDEST).contains(&integer.saturating_add(fraction));
        fits.then_some(Self(PortBits { integer: integer as u8, fraction: fraction as u8 }))
    }

    /// The number of bits.
    pub fn width(self) -> u32 {
        u32::from(self.0.integer + self.0.fraction)
    }

    /// The value of the lowest bit.
    pub fn lsb(self) -> f64 {
        f64::from_bits((1023 - u64::from(self.0.fraction)) << 52)
    }

    /// A port's bits for `value`: rounded to nearest, ties away from zero, and saturated. NaN, a
    /// missing input, is the least value.
    pub fn quantize(self, value: f64) -> i128 {
        let greatest = i128::MAX >> (128 - self.width());
        let value = if value.is_nan() { f64::NEG_INFINITY } else { value };
        ((value / self.lsb()).round() as i128).clamp(-greatest - 1, greatest)
    }

    /// Passes if the range of every column fits the format, and spans at least 1024 steps. An input
    /// that has no fitted range takes the span of its centres.
    pub fn check(self, network: &Network) -> Result<(), Error> {
        // The least value may stand for a missing input, and so must lie outside the range.
        let inputs =
            network.inputs.iter().zip(network.input_ranges()).map(|(input, [low, high])| {
                (
                    &input.name,
                    [
                        if input.may_be_missing {
                            low * (1.0 + f64::from(low < 0.0) / FEWEST_STEPS)
                        } else {
                            low
                        },
                        high,
                    ],
                )
            });
        let outputs =
            network.outputs.iter().filter_map(|output| Some((&output.name, output.range?)));
        let columns: Vec<_> =
            inputs.chain(outputs).map(|(name, range)| (name, range, bits_needed(range))).collect();
        let [integer, fraction] = [self.0.integer, self.0.fraction].map(i32::from);
        let misfit =
            columns.iter().find(|(_, _, needed)| needed[0] > integer || needed[1] > fraction);
        let Some(&(column, range, needed)) = misfit else { return Ok(()) };

        let [least_integer, least_fraction] =
            [0, 1].map(|part| columns.iter().map(|c| c.2[part]).fold(0, i32::max));
        // Room for inputs beyond the fitted ranges, and finer steps, if there are bits to spare.
        let roomy = Self::new(integer.max(least_integer + 2), fraction.max(least_fraction + 6));
        let suggestion = roomy.or(Self::new(least_integer, least_fraction));
        let problem = if needed[0] > integer { "cannot hold" } else { "are too coarse for" };
        Err(Error::Ports { format: self, problem, column: column.clone(), range, suggestion })
    }

    pub(crate) fn bits(self) -> PortBits {
        self.0
    }
}

/// The fewest bits before and after the point.
fn bits_needed([low, high]: [f64; 2]) -> [i32; 2] {
    let integer = (-low).max(high.next_up()).max(1.0).log2().ceil() + 1.0;
    let fraction = if high > low { (FEWEST_STEPS / (high - low)).log2().ceil() } else { 0.0 };
    [integer, fraction].map(|bits| bits.clamp(0.0, 4096.0) as i32)
}

impl std::str::FromStr for PortFormat {
    type Err = rbf_core::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.trim().trim_start_matches(['Q', 'q']).split_once('.');
        let format = parts.and_then(|(integer, fraction)| {
            Self::new(integer.parse().ok()?, fraction.parse().ok()?)
        });
        format.ok_or_else(|| {
            Self::Err::value(
                "port format",
                "like Q16.16, with a sign bit and 2 to 128 bits in all",
                text,
            )
        })
    }
}

impl fmt::Display for PortFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Q{}.{}", self.0.integer, self.0.fraction)
    }
}
