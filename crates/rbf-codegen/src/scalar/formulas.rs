//! The formulas on single numbers. The unrolled source, the loops and ONNX all print these.

use super::{Builder, T, T1, one, scaled, shifted};
use crate::arrays::Formula;
use crate::program::{Assignment, Expression, Function, Variable};

/// The argument and the result of a formula that is printed on its own.
pub const X: Variable = Variable("x", 0);
/// The constants of a formula that is printed on its own.
pub const CONSTANTS: [Variable; 2] = [Variable("c", 1), Variable("c", 2)];

impl Formula {
    /// The formula's assignments, which replace the argument in `X` by the result.
    pub fn assignments(self) -> Vec<Assignment> {
        let mut builder = Builder::default();
        builder.paragraph(None);
        builder.apply(self, X, X, &CONSTANTS.map(Expression::from));
        builder.paragraphs.remove(0).assignments
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Clamp => "clamp",
            Self::Warp => "warp",
            Self::Scale => "scale",
            Self::Reach(_) => "reach",
            Self::Activate(activation) => activation.name(),
            Self::Fill => "fill",
            Self::IsMissing => "is_missing",
            Self::Row { has_missing: false } => "row",
            Self::Row { has_missing: true } => "row_or_missing",
            Self::IsUnseen => "is_unseen",
        }
    }
}

impl Builder {
    /// Assigns the formula's value at `x` to `y`, which may be `x` itself.
    pub fn apply(&mut self, formula: Formula, y: Variable, x: Variable, constants: &[Expression]) {
        let c = |at: usize| constants[at].clone();
        match formula {
            Formula::Clamp => self.clamp(y, x, [c(0), c(1)]),
            Formula::Reach(reach) => self.clamp(y, x, [-reach, reach].map(Into::into)),
            Formula::Warp => {
                self.set(T, scaled(shifted(x, c(0)), c(1)));
                self.choose(y, [T.into(), 0.0.into()], -T, T);
                self.set(y, Expression::call(Function::Ln, one() + y));
                self.choose(y, [T.into(), 0.0.into()], -y, y);
            }
            Formula::Scale => self.set(y, scaled(shifted(x, c(0)), c(1))),
            Formula::Activate(activation) => {
                self.set(y, x);
                self.activate(activation, y);
            }
            Formula::Fill => {
                self.flag_missing(x);
                self.choose(y, [T.into(), 0.5.into()], x, c(0));
            }
            Formula::IsMissing => {
                self.flag_missing(x);
                self.set(y, T);
            }
            Formula::Row { has_missing } => {
                has_missing.then(|| self.flag_missing(x));
                self.choose(y, [c(0), x.into()], c(0), x);
                self.choose(y, [y.into(), (-0.5).into()], c(0), y);
                has_missing.then(|| self.choose(y, [0.5.into(), T.into()], shifted(c(0), 1.0), y));
            }
            Formula::IsUnseen => {
                self.flag_missing(x);
                self.choose(T1, [x.into(), shifted(c(0), -0.5)], 0.0, 1.0);
                self.choose(T1, [x.into(), (-0.5).into()], 1.0, T1);
                self.choose(y, [0.5.into(), T.into()], 0.0, T1);
            }
        }
    }

    /// Sets `T` to 1 if `x` is missing, and else to 0.
    fn flag_missing(&mut self, x: Variable) {
        if let Some(limit) = self.missing_below {
            return self.choose(T, [x.into(), limit.into()], 1.0, 0.0);
        }
        // Only NaN is neither below 1 nor above 0. Comparisons are used because not every language has `isnan`.
        self.choose(T, [x.into(), 1.0.into()], 0.0, 1.0);
        self.choose(T, [0.0.into(), x.into()], 0.0, T);
    }

    pub fn clamp(&mut self, target: Variable, value: Variable, [low, high]: [Expression; 2]) {
        self.set(target, value);
        self.choose(target, [target.into(), low.clone()], low, target);
        self.choose(target, [high.clone(), target.into()], high, target);
    }
}
