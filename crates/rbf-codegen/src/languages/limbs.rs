//! How the HDLs convert between a port's bits and `real`. Their integers have 32 bits, so a port of
//! any width is converted in 16-bit pieces, called limbs, and every step is exact.

use crate::PortBits;
use crate::header::Constant;
use crate::module::Module;
use crate::print::digits;

pub struct Limbs {
    /// The bits of a port.
    pub width: usize,
    /// The value of the lowest bit, as a literal. `per_unit` is its inverse.
    pub lsb: String,
    pub per_unit: String,
    /// From this many LSB up, a magnitude rounds to beyond the greatest value.
    pub overflow: String,
}

/// A run of a port's bits.
pub struct Limb {
    pub high: usize,
    pub low: usize,
    /// `2^low`, as a literal. `inverse` is `2^-low`.
    pub weight: String,
    pub inverse: String,
}

fn power(exponent: i32) -> String {
    digits(libm::ldexp(1.0, exponent), false)
}

impl Limbs {
    pub fn of(PortBits { integer, fraction }: PortBits) -> Self {
        let width = usize::from(integer) + usize::from(fraction);
        let overflow = digits(libm::ldexp(1.0, width as i32 - 1) - 0.5, false);
        Self { width, lsb: power(-i32::from(fraction)), per_unit: power(fraction.into()), overflow }
    }

    /// The limbs, from the most significant down.
    pub fn each(&self) -> impl Iterator<Item = Limb> {
        (0..self.width).step_by(16).rev().map(|low| Limb {
            high: (low + 15).min(self.width - 1),
            low,
            weight: power(low as i32),
            inverse: power(-(low as i32)),
        })
    }
}

/// The constants for each level and for a missing input, and a function that spells one as a port's
/// bits, most significant first.
pub fn constants(module: &Module<'_>) -> (Vec<Constant>, impl Fn(&Constant) -> String) {
    let (PortBits { integer, fraction }, mut constants) = (module.ports, module.constants(None));
    let full_name = format!("{}_NO_VALUE", module.name.to_uppercase());
    constants.extend(module.has_gaps().then(|| Constant {
        name: String::new(),
        full_name,
        value: usize::MAX,
        meaning: "a missing input".into(),
    }));
    let bits = move |constant: &Constant| {
        let [integer, fraction] = [integer, fraction].map(usize::from);
        let whole =
            if constant.name.is_empty() { 1 << (integer - 1) } else { constant.value as u128 };
        format!("{whole:0integer$b}{}", "0".repeat(fraction))
    };
    (constants, bits)
}

pub fn header(module: &Module<'_>) -> Vec<String> {
    let PortBits { integer, fraction } = module.ports;
    let mut lines =
        module.header(|j| module.input_ports[j].clone(), |k| module.output_ports[k].clone());
    lines.extend([
        String::new(),
        "For simulation, not synthesis: it computes in real, and quantizes only at its ports.".into(),
        format!("Ports are signed Q{integer}.{fraction}. Outputs round to nearest, ties away from zero, and saturate."),
    ]);
    lines
}
