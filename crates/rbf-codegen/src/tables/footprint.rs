//! The flash and the stack that the loops take on a Cortex-M4.

use super::{Routine, Tables};
use crate::Precision;
use crate::arrays::{Arrays, Base};
use rbf_core::Network;

/// The bytes of each routine in f32 and in f64, as `cargo xtask sizes` has measured them.
const SIZES: &str = include_str!("sizes.txt");
/// A safety factor on the code size, since other releases of the compiler differ by a little.
const MARGIN: f64 = 1.03;

/// The memory that integer C, or C in the layout `tables`, takes on a Cortex-M4 with a
/// floating-point unit, under `gcc -O2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint {
    /// The bytes of its code and constants, with the library routines that it needs.
    pub flash: usize,
    /// The most bytes of stack.
    pub stack: usize,
}

impl Footprint {
    /// The footprint of a model, without writing its source.
    pub fn of(network: &Network, precision: Precision) -> Result<Self, crate::Error> {
        if precision == Precision::Fixed {
            return crate::fixed::footprint_of(network);
        }
        Ok(Self::of_tables(
            &Tables::new(&Arrays::new(network, precision, Base::Two)?),
            precision == Precision::F32,
        ))
    }

    pub(crate) fn of_tables(tables: &Tables, single: bool) -> Self {
        let (real, column) = if single { (4, 1) } else { (8, 2) };
        let size = |name: &str| {
            let line = SIZES.lines().find(|line| line.split(' ').next() == Some(name));
            line.and_then(|line| line.split(' ').nth(column)?.parse().ok()).unwrap_or(0)
        };
        let of_routine = |routine: &Routine| match routine {
            Routine::Bumps { .. } if tables.most_sums > 1 => {
                size(&format!("{}_several", routine.kind()))
            }
            _ => size(&routine.kind()),
        };
        let helpers = ["exp2", "exp", "ln", "division"]
            .into_iter()
            .zip(tables.needs())
            .filter(|helper| helper.1);
        let routines: usize = tables
            .routines
            .iter()
            .map(of_routine)
            .chain(helpers.map(|helper| size(helper.0)))
            .sum();
        // The bytes of one call. A large offset or count takes a 4-byte instruction instead of a
        // 2-byte one, and each operand past the third goes on the stack.
        let call = |operands: &[usize], places: usize| {
            let load = |(at, &operand): (usize, &usize)| {
                if operand > 255 || at < places && operand * real > 1000 { 4 } else { 2 }
            };
            4 + operands.iter().enumerate().map(load).sum::<usize>()
                + 2 * operands.len().saturating_sub(3)
        };
        let (steps, list) = match tables.list_bits() {
            None => (
                tables
                    .steps
                    .iter()
                    .map(|step| call(&step.operands, tables.routines[step.routine].operands()[0]))
                    .sum(),
                0,
            ),
            Some(bits) => {
                let case = |routine: &Routine| 14 + 4 * routine.operands().iter().sum::<usize>();
                (40 + tables.routines.iter().map(case).sum::<usize>(), tables.list_len() * bits / 8)
            }
        };
        let own = routines + steps + 14 * tables.output_runs().len() + size("batch") + 40;
        let code = (own + size("library")) as f64 * MARGIN;
        Self {
            flash: code as usize + real * (tables.constant_count() + 1) + list + 8,
            stack: real * (tables.work_len + tables.most_sums) + if single { 208 } else { 304 },
        }
    }
}

impl std::fmt::Display for Footprint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "at most {} bytes of flash and {} of stack on a Cortex-M4",
            self.flash, self.stack
        )
    }
}
