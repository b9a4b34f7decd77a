//! Filling in a language's file of routines.

use super::{Routine, Tables};
use crate::module::Module;
use crate::print::{Print, Syntax, filled, section};
use crate::scalar::X;
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// The coefficients of a polynomial for `2^r` from -0.5 to 0.5, from the constant up. The first,
/// for f32, is accurate to 5e-9; the second, for f64, to 2e-17.
const POWER_SERIES: [&[f64]; 2] = [
    &[
        1.0,
        0.6931471880262288,
        0.24022650760568126,
        0.05550357114219078,
        0.009618082557277852,
        0.0013390863364671234,
        0.0001545316294512069,
    ],
    &[
        1.0,
        LN_2,
        0.24022650695910097,
        0.0555041086648216,
        0.009618129107606888,
        0.0013333558146416936,
        0.0001540353044173605,
        1.525273382983612e-05,
        1.321544258792169e-06,
        1.0178062445845774e-07,
        7.072585949269223e-09,
        4.4549605981865186e-10,
    ],
];

pub struct Text<'a, S> {
    pub syntax: &'a S,
    pub tables: &'a Tables,
    file: &'static str,
    pub words: Vec<(&'static str, String)>,
}

impl<'a, S: Syntax> Text<'a, S> {
    /// Prepares the template `file` with the `$WORD` values that every language's template uses.
    pub fn new(module: &Module<'_>, syntax: &'a S, tables: &'a Tables, file: &'static str) -> Self {
        let (mantissa, bias, largest, faint) =
            if module.single { (23, 127.0, 3e38, 1e-12) } else { (52, 1023.0, 1e308, 1e-60) };
        let reals = [
            ("ZERO", 0.0),
            ("HALF", 0.5),
            ("ONE", 1.0),
            ("LARGEST", largest),
            ("FAINT", faint),
            ("BIAS_AND_HALF", bias + 0.5),
            ("BIAS", bias),
            ("ROUNDER", (3u64 << (mantissa - 1)) as f64 + bias),
            ("LOG2_E", LOG2_E),
            ("LN_2", LN_2),
        ];
        let root = if module.single {
            (FRAC_1_SQRT_2 as f32).to_bits().into()
        } else {
            FRAC_1_SQRT_2.to_bits()
        };
        let counts = [
            ("MANTISSA", mantissa),
            ("INPUTS", module.sizes().0),
            ("OUTPUTS", module.sizes().1),
            ("WORK_LEN", tables.work_len),
            ("MOST_SUMS", tables.most_sums),
            ("LIST_BITS", tables.list_bits().unwrap_or(8)),
            ("LIST_LEN", tables.list_len()),
        ];
        let mut words = vec![
            ("NAME", module.name.into()),
            ("ROOT_BITS", format!("{root:#x}")),
            (
                "POWER_SERIES",
                syntax.horner("r", POWER_SERIES[usize::from(!module.single)].iter().copied()),
            ),
            ("LOGARITHM_SERIES", syntax.horner("r", crate::print::logarithm_series(module.single))),
        ];
        words.extend(reals.map(|(word, value)| (word, syntax.literal(value))));
        words.extend(counts.map(|(word, count)| (word, count.to_string())));
        Self { syntax, tables, file, words }
    }

    /// One section of the template, filled in and preceded by an empty line. `words` adds to the common ones.
    pub fn section(&self, name: &str, holds: &[&str], words: &[(&'static str, String)]) -> String {
        let list = self.tables.list_bits().map(|_| "list");
        let holds: Vec<&str> = holds.iter().copied().chain(list).collect();
        format!("\n{}", filled(section(self.file, name), &holds, &[words, &self.words].concat()))
    }

    /// The text of each routine. `prefix` goes before their names.
    pub fn routines(&self, prefix: &str) -> String {
        let routine = |(at, routine): (usize, &Routine)| {
            let ((name, holds), mut words) = (
                routine.section(),
                vec![("ROUTINE", format!("{prefix}{}", self.tables.name_of(at)))],
            );
            if let Routine::Map(formula, constants) = *routine {
                let lines = self.syntax.in_place(&formula.assignments(), X, "at[j]");
                words.extend([
                    ("FORMULA", self.syntax.indented(lines, 2)),
                    ("CONSTANTS", constants.to_string()),
                ]);
            }
            self.section(name, &holds, &words)
        };
        self.tables.routines.iter().enumerate().map(routine).collect()
    }

    /// The values of `$TABLE` and `$LIST`: the lines of the array of constants and of the list of steps.
    pub fn arrays(&self, depth: usize, padding: usize) -> [(&'static str, String); 2] {
        let literal = |value: f64| {
            format!("{}{}", if value < 0.0 { "-" } else { "" }, self.syntax.literal(value.abs()))
        };
        let padding = vec![literal(0.0) + ","; padding].join(" ");
        let constants = self.tables.constant_lines(literal).into_iter().chain([padding]);
        [
            ("TABLE", self.syntax.indented(constants, depth)),
            ("LIST", self.syntax.indented(self.tables.list_lines(), depth)),
        ]
    }
}
