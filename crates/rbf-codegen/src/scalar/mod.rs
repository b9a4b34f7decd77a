//! From operations on arrays to assignments of single numbers.

mod activations;
mod formulas;
mod unroll;

#[cfg(feature = "onnx")]
pub use formulas::CONSTANTS;
pub use formulas::X;
pub use unroll::unroll;

use crate::program::{Assignment, Condition, Cut, Expression, Paragraph, Variable};

const T: Variable = Variable("t", 0);
const T1: Variable = Variable("t", 1);

/// `base + term(factor)`, written as a subtraction if `factor` is negative. The result has the same bits.
fn plus(base: impl Into<Expression>, factor: f64, term: impl Fn(f64) -> Expression) -> Expression {
    if factor.is_sign_negative() { base.into() - term(-factor) } else { base.into() + term(factor) }
}

fn shifted(base: impl Into<Expression>, offset: impl Into<Expression>) -> Expression {
    match (base.into(), offset.into()) {
        (Expression::Constant(base), Expression::Constant(offset)) => (base + offset).into(),
        (base, Expression::Constant(0.0)) => base,
        (base, Expression::Constant(offset)) => plus(base, offset, Expression::from),
        (base, offset) => base + offset,
    }
}

fn scaled(base: Expression, factor: impl Into<Expression>) -> Expression {
    match factor.into() {
        Expression::Constant(1.0) => base,
        factor => base * factor,
    }
}

fn times(factor: f64, variable: Variable) -> Expression {
    Expression::from(factor) * variable
}

fn one() -> Expression {
    1.0.into()
}

#[derive(Default)]
struct Builder {
    paragraphs: Vec<Paragraph>,
    /// In a language without NaN, an input below this threshold counts as missing.
    missing_below: Option<f64>,
}

impl Builder {
    fn accumulate(&mut self, sum: Variable, weight: f64, term: Variable, first: bool) {
        self.set(
            sum,
            if first {
                times(weight, term)
            } else {
                plus(sum, weight, |weight| times(weight, term))
            },
        );
    }

    fn paragraph(&mut self, comment: Option<String>) {
        self.paragraph_after(Cut::Allow, comment);
    }

    fn paragraph_after(&mut self, cut_before: Cut, comment: Option<String>) {
        self.paragraphs.push(Paragraph { cut_before, comment, assignments: Vec::new() });
    }

    fn set(&mut self, target: Variable, value: impl Into<Expression>) {
        let value = value.into();
        if value != Expression::Read(target) {
            self.push(Assignment { target, value, condition: None });
        }
    }

    /// `target = if left < right { value } else { otherwise }`
    fn choose(
        &mut self,
        target: Variable,
        [left, right]: [Expression; 2],
        value: impl Into<Expression>,
        otherwise: impl Into<Expression>,
    ) {
        let condition = Some(Condition { left, right, otherwise: otherwise.into() });
        self.push(Assignment { target, value: value.into(), condition });
    }

    fn push(&mut self, assignment: Assignment) {
        if let Some(paragraph) = self.paragraphs.last_mut() {
            paragraph.assignments.push(assignment);
        }
    }
}
