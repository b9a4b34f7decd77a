//! Running a program in f32, to learn how far an f32 export strays.

use crate::program::{Expression, Function, Operator, Program, Variable};
use std::collections::HashMap;

/// Every variable holds one value per row, so each assignment is decoded once for all rows.
pub fn run_in_f32(program: &Program, rows: &[Vec<f64>]) -> Vec<Vec<f32>> {
    let column = |j: usize| rows.iter().map(|row| row[j] as f32).collect();
    let mut values: HashMap<_, _> =
        program.inputs.iter().enumerate().map(|(j, &x)| (x, column(j))).collect();
    for assignment in program.assignments() {
        let evaluate = |expression| evaluate(expression, &values, rows.len());
        let mut result = evaluate(&assignment.value);
        if let Some(condition) = &assignment.condition {
            let [left, right, otherwise] =
                [&condition.left, &condition.right, &condition.otherwise].map(evaluate);
            for (row, value) in result.iter_mut().enumerate() {
                *value = if left[row] < right[row] { *value } else { otherwise[row] };
            }
        }
        values.insert(assignment.target, result);
    }
    program.outputs.iter().map(|output| values[output].clone()).collect()
}

fn evaluate(
    expression: &Expression,
    values: &HashMap<Variable, Vec<f32>>,
    rows: usize,
) -> Vec<f32> {
    let of = |inner| evaluate(inner, values, rows).into_iter();
    match expression {
        Expression::Constant(constant) => vec![*constant as f32; rows],
        Expression::Read(variable) => values[variable].clone(),
        Expression::Negate(inner) => of(inner).map(|x| -x).collect(),
        Expression::Call(Function::Exp, inner) => of(inner).map(libm::expf).collect(),
        Expression::Call(Function::Exp2, inner) => of(inner).map(libm::exp2f).collect(),
        Expression::Call(Function::Ln, inner) => of(inner).map(libm::logf).collect(),
        Expression::Binary(operator, sides) => {
            let pairs = of(&sides[0]).zip(of(&sides[1]));
            match operator {
                Operator::Add => pairs.map(|(a, b)| a + b).collect(),
                Operator::Subtract => pairs.map(|(a, b)| a - b).collect(),
                Operator::Multiply => pairs.map(|(a, b)| a * b).collect(),
                Operator::Divide => pairs.map(|(a, b)| a / b).collect(),
            }
        }
    }
}
