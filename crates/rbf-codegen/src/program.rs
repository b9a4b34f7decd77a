//! What every language prints: assignments to scalar variables, in order.

use std::fmt;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A variable: the stem of its name, and a number to append. The number 0 is not printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(pub &'static str, pub usize);

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)?;
        if self.1 > 0 { write!(f, "{}", self.1) } else { Ok(()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Exp,
    Ln,
    /// Used only for a language whose back end has `has_exp2`, or in the layout `tables`.
    Exp2,
}

/// An expression of a handful of operations at most, because long sums break some parsers.
#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Constant(f64),
    Read(Variable),
    Negate(Box<Self>),
    Call(Function, Box<Self>),
    Binary(Operator, Box<[Self; 2]>),
}

/// `target = if left < right { value } else { otherwise }`, or plainly `target = value`.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub target: Variable,
    pub value: Expression,
    pub condition: Option<Condition>,
}

/// A comparison with NaN is false in every language, so NaN takes the `otherwise` branch.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    pub left: Expression,
    pub right: Expression,
    pub otherwise: Expression,
}

/// Whether a new helper should start at some place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    Avoid,
    Allow,
    Force,
}

/// Assignments that belong together, such as those of one centre.
#[derive(Clone, Debug)]
pub struct Paragraph {
    pub cut_before: Cut,
    pub comment: Option<String>,
    pub assignments: Vec<Assignment>,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub inputs: Vec<Variable>,
    pub outputs: Vec<Variable>,
    pub paragraphs: Vec<Paragraph>,
}

impl Expression {
    pub fn call(function: Function, argument: impl Into<Self>) -> Self {
        Self::Call(function, Box::new(argument.into()))
    }

    /// Visits itself and each of its parts.
    pub fn walk(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        match self {
            Self::Constant(_) | Self::Read(_) => {}
            Self::Negate(inner) | Self::Call(_, inner) => inner.walk(visit),
            Self::Binary(_, sides) => sides.iter().for_each(|side| side.walk(visit)),
        }
    }
}

impl Assignment {
    pub fn walk(&self, visit: &mut impl FnMut(&Expression)) {
        self.value.walk(visit);
        if let Some(Condition { left, right, otherwise }) = &self.condition {
            [left, right, otherwise].into_iter().for_each(|part| part.walk(visit));
        }
    }

    pub fn for_each_read(&self, mut visit: impl FnMut(Variable)) {
        self.walk(&mut |part| {
            if let Expression::Read(variable) = part {
                visit(*variable);
            }
        });
    }
}

impl Program {
    pub fn assignments(&self) -> impl Iterator<Item = &Assignment> {
        self.paragraphs.iter().flat_map(|paragraph| &paragraph.assignments)
    }
}

impl From<f64> for Expression {
    fn from(value: f64) -> Self {
        Self::Constant(value)
    }
}

impl From<Variable> for Expression {
    fn from(variable: Variable) -> Self {
        Self::Read(variable)
    }
}

macro_rules! operators {
    ($type:ty: $($trait:ident $method:ident $operator:ident),+) => {
        $(impl<R: Into<Expression>> $trait<R> for $type {
            type Output = Expression;

            fn $method(self, right: R) -> Expression {
                Expression::Binary(Operator::$operator, Box::new([self.into(), right.into()]))
            }
        })+

        impl Neg for $type {
            type Output = Expression;

            fn neg(self) -> Expression {
                Expression::Negate(Box::new(self.into()))
            }
        }
    };
}
operators!(Expression: Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide);
operators!(Variable: Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide);

/// The operations of one call, at most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OperationCount {
    /// Additions and subtractions.
    pub additions: usize,
    /// Multiplications.
    pub multiplications: usize,
    /// Divisions.
    pub divisions: usize,
    /// Comparisons.
    pub comparisons: usize,
    /// Calls of `exp`.
    pub exponentials: usize,
    /// Calls of `ln`.
    pub logarithms: usize,
}

impl OperationCount {
    pub(crate) fn of(program: &Program) -> Self {
        let mut count = Self::default();
        program.assignments().for_each(|assignment| count.add(assignment));
        count
    }

    pub(crate) fn add(&mut self, assignment: &Assignment) {
        self.comparisons += usize::from(assignment.condition.is_some());
        assignment.walk(&mut |part| match part {
            Expression::Binary(Operator::Add | Operator::Subtract, _) => self.additions += 1,
            Expression::Binary(Operator::Multiply, _) => self.multiplications += 1,
            Expression::Binary(Operator::Divide, _) => self.divisions += 1,
            Expression::Call(Function::Exp | Function::Exp2, _) => self.exponentials += 1,
            Expression::Call(Function::Ln, _) => self.logarithms += 1,
            _ => {}
        });
    }
}

impl fmt::Display for OperationCount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { additions, multiplications, divisions, comparisons, exponentials, logarithms } =
            self;
        write!(f, "{additions} add, {multiplications} multiply, {divisions} divide, ")?;
        write!(f, "{comparisons} compare, {exponentials} exp, {logarithms} log")
    }
}
