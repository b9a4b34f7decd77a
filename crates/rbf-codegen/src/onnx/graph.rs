//! The operations on arrays as ONNX operators. Every computed value is a matrix with a row per input row.

use super::messages::{Attribute, BOOL, DOUBLE, FLOAT, Graph, INT64, Node, Tensor, ValueInfo};
use crate::arrays::{Arrays, Bumps, Core, Layer, Map, by_column};
use crate::program::{Expression, Function, Operator, Variable};
use crate::scalar::{CONSTANTS, X};
use rbf_core::Matrix;
use std::collections::HashMap;

/// A tensor of the graph. The first is its input.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Value(usize);

impl Value {
    fn name(self) -> String {
        if self.0 == 0 { "u".into() } else { format!("t{}", self.0) }
    }
}

/// `arrays` must be in the natural base.
pub fn graph(arrays: &Arrays, name: &str, single: bool) -> Graph {
    let signals = (0..arrays.signals).map(|column| (Value(0), column)).collect();
    let mut builder = Builder { nodes: Vec::new(), constants: Vec::new(), signals, single };
    arrays.layers.iter().for_each(|layer| builder.layer(layer));
    let outputs = builder.signals(&arrays.outputs);
    builder.nodes.push(Node {
        input: vec![outputs.name()],
        output: "y".into(),
        op_type: "Identity".into(),
        attribute: None,
    });
    let real = if single { FLOAT } else { DOUBLE };
    Graph {
        node: builder.nodes,
        name: name.into(),
        initializer: builder.constants,
        input: ValueInfo::table("u", real, arrays.inputs),
        output: ValueInfo::table("y", real, arrays.outputs.len()),
    }
}

struct Builder {
    nodes: Vec<Node>,
    constants: Vec<Tensor>,
    /// The tensor and the column of each signal.
    signals: Vec<(Value, usize)>,
    single: bool,
}

impl Builder {
    fn layer(&mut self, Layer { sources, before, core, after, outputs, .. }: &Layer) {
        let sources = self.signals(sources);
        let u = before.iter().fold(sources, |x, map| self.map(map, x));
        let y = match core {
            Core::Pass => u,
            Core::Softmax => {
                let (shares, nothing) = (
                    self.apply_with("Softmax", &[u], Attribute::integer("axis", 1)),
                    self.nothing(u),
                );
                self.apply("Add", &[shares, nothing])
            }
            Core::Gather(rows) => self.gather(rows, u),
            Core::Nearest(bumps, _) => {
                let (v, exponents) = self.exponents(bumps, u);
                let (least, squares, nothing) = (
                    self.reduce("ReduceMin", exponents),
                    self.apply("Mul", &[v, v]),
                    self.nothing(v),
                );
                let farthest = self.reduce("ReduceMax", squares);
                let score = self.apply("Max", &[least, farthest]);
                self.apply("Add", &[score, nothing])
            }
            Core::Sum { bumps, linear, bias } => {
                let mut sum = bumps.as_ref().map(|bumps| self.sum(bumps, u));
                if let Some(linear) = linear {
                    let product = self.product(u, linear);
                    sum = Some(sum.map_or(product, |sum| self.apply("Add", &[sum, product])));
                }
                let (sum, bias) =
                    (sum.unwrap_or_else(|| self.nothing(u)), self.row(bias.iter().copied()));
                self.apply("Add", &[sum, bias])
            }
        };
        let y = after.iter().fold(y, |y, map| self.map(map, y));
        outputs.clone().enumerate().for_each(|(column, signal)| self.signals[signal] = (y, column));
    }

    fn sum(&mut self, bumps: &Bumps, u: Value) -> Value {
        let (_, exponents) = self.exponents(bumps, u);
        // Normalized bumps are taken relative to the greatest, so that they cannot all underflow.
        let shift =
            if bumps.normalize { self.reduce("ReduceMin", exponents) } else { self.row([0.0]) };
        let relative = self.apply("Sub", &[shift, exponents]);
        let heights = self.apply("Exp", &[relative]);
        let sums = self.product(heights, &bumps.weights);
        let total = bumps.normalize.then(|| self.total(heights));
        total.map_or(sums, |total| self.apply("Div", &[sums, total]))
    }

    /// The coordinates, and the exponents with a column for each centre. Expanding the squares into
    /// one matrix product would be faster, but a narrow bump would lose its digits to cancellation.
    fn exponents(&mut self, bumps: &Bumps, u: Value) -> (Value, Value) {
        let v = bumps.reach.as_ref().map_or(u, |reach| self.map(reach, u));
        let v = bumps.rotation.as_ref().map_or(v, |rotation| self.product(v, rotation));
        let weighted = |builder: &mut Self, squares: Value, axis: usize| {
            let sharpness =
                builder.row((0..bumps.count()).map(|center| bumps.sharpness(center, axis)));
            builder.apply("Mul", &[squares, sharpness])
        };
        let mut sum = None;
        for axis in 0..bumps.centers.columns() {
            let (own, centers) = (
                self.columns(v, [axis]),
                self.row(bumps.centers.iter().map(|center| center[axis])),
            );
            let offsets = self.apply("Sub", &[centers, own]);
            let squares = self.apply("Mul", &[offsets, offsets]);
            let term = if bumps.is_per_axis() { weighted(self, squares, axis) } else { squares };
            sum = Some(sum.map_or(term, |sum| self.apply("Add", &[sum, term])));
        }
        let sum = sum.unwrap_or(v);
        (v, if bumps.is_per_axis() { sum } else { weighted(self, sum, 0) })
    }

    fn gather(&mut self, rows: &Matrix, number: Value) -> Value {
        let (zero, half) = (self.row([0.0]), self.row([0.5]));
        let place = self.apply("Add", &[number, half]);
        let is_number = self.apply("Less", &[zero, place]);
        let place = self.apply("Where", &[is_number, place, zero]);
        let place = self.apply_with("Cast", &[place], Attribute::integer("to", INT64.into()));
        let table = self.reals([rows.rows(), rows.columns()], rows.values().iter().copied());
        let found = self.apply("Gather", &[table, place]);
        let (found, nothing) = (self.apply("Flatten", &[found]), self.nothing(number));
        self.apply("Add", &[found, nothing])
    }

    fn map(&mut self, Map { formula, lanes }: &Map, x: Value) -> Value {
        let mut values = HashMap::from([(X, x)]);
        let count = lanes.iter().flatten().next().map_or(0, Vec::len);
        for (at, &constant) in CONSTANTS.iter().enumerate().take(count) {
            values.insert(
                constant,
                self.row(lanes.iter().map(|lane| lane.as_ref().map_or(0.0, |own| own[at]))),
            );
        }
        for assignment in formula.assignments() {
            let mut value = self.expression(&assignment.value, &values);
            if let Some(condition) = &assignment.condition {
                let [left, right, otherwise] =
                    [&condition.left, &condition.right, &condition.otherwise]
                        .map(|part| self.expression(part, &values));
                let holds = self.apply("Less", &[left, right]);
                value = self.apply("Where", &[holds, value, otherwise]);
            }
            values.insert(assignment.target, value);
        }
        if lanes.iter().all(Option::is_some) {
            return values[&X];
        }
        let is_mapped = self.constant(
            &[1, lanes.len()],
            BOOL,
            lanes.iter().map(|lane| lane.is_some().into()).collect(),
        );
        self.apply("Where", &[is_mapped, values[&X], x])
    }

    fn expression(&mut self, expression: &Expression, values: &HashMap<Variable, Value>) -> Value {
        let (operator, operands) = match expression {
            &Expression::Constant(value) => return self.row([value]),
            Expression::Read(variable) => return values[variable],
            Expression::Negate(inner) => ("Neg", std::slice::from_ref(&**inner)),
            Expression::Call(function, inner) => (
                if *function == Function::Ln { "Log" } else { "Exp" },
                std::slice::from_ref(&**inner),
            ),
            Expression::Binary(Operator::Add, both) => ("Add", &both[..]),
            Expression::Binary(Operator::Subtract, both) => ("Sub", &both[..]),
            Expression::Binary(Operator::Multiply, both) => ("Mul", &both[..]),
            Expression::Binary(Operator::Divide, both) => ("Div", &both[..]),
        };
        let operands: Vec<_> =
            operands.iter().map(|operand| self.expression(operand, values)).collect();
        self.apply(operator, &operands)
    }

    /// A tensor with these signals as its columns.
    fn signals(&mut self, signals: &[usize]) -> Value {
        let places: Vec<_> = signals.iter().map(|&signal| self.signals[signal]).collect();
        let runs: Vec<_> = places
            .chunk_by(|a, b| a.0 == b.0)
            .map(|run| self.columns(run[0].0, run.iter().map(|place| place.1)))
            .collect();
        if let [only] = runs[..] {
            only
        } else {
            self.apply_with("Concat", &runs, Attribute::integer("axis", 1))
        }
    }

    fn columns(&mut self, table: Value, columns: impl IntoIterator<Item = usize>) -> Value {
        let columns = self.integers(columns);
        self.apply_with("Gather", &[table, columns], Attribute::integer("axis", 1))
    }

    /// `matrix` times each row.
    fn product(&mut self, rows: Value, matrix: &Matrix) -> Value {
        let transposed = self.reals([matrix.columns(), matrix.rows()], by_column(matrix));
        self.apply("MatMul", &[rows, transposed])
    }

    /// A column that is NaN for each row with a NaN, and else zero. Adding it to a result
    /// propagates NaN, which ONNX does not promise for a minimum or a maximum.
    fn nothing(&mut self, table: Value) -> Value {
        let zero = self.row([0.0]);
        let zeros = self.apply("Mul", &[table, zero]);
        self.total(zeros)
    }

    fn total(&mut self, table: Value) -> Value {
        let axes = self.integers([1]);
        self.apply("ReduceSum", &[table, axes])
    }

    fn reduce(&mut self, operator: &str, table: Value) -> Value {
        self.apply_with(operator, &[table], Attribute::integers("axes", &[1]))
    }

    fn apply(&mut self, operator: &str, operands: &[Value]) -> Value {
        self.apply_with(operator, operands, None)
    }

    fn apply_with(
        &mut self,
        operator: &str,
        operands: &[Value],
        attribute: impl Into<Option<Attribute>>,
    ) -> Value {
        let (value, input) = (self.next(), operands.iter().map(|operand| operand.name()).collect());
        self.nodes.push(Node {
            input,
            output: value.name(),
            op_type: operator.into(),
            attribute: attribute.into(),
        });
        value
    }

    fn row(&mut self, values: impl IntoIterator<Item = f64>) -> Value {
        let values: Vec<_> = values.into_iter().collect();
        self.reals([1, values.len()], values.into_iter())
    }

    fn reals(&mut self, shape: [usize; 2], values: impl Iterator<Item = f64>) -> Value {
        if self.single {
            self.constant(
                &shape,
                FLOAT,
                values.flat_map(|value| (value as f32).to_le_bytes()).collect(),
            )
        } else {
            self.constant(&shape, DOUBLE, values.flat_map(f64::to_le_bytes).collect())
        }
    }

    fn integers(&mut self, values: impl IntoIterator<Item = usize>) -> Value {
        let bytes: Vec<_> =
            values.into_iter().flat_map(|value| (value as i64).to_le_bytes()).collect();
        self.constant(&[bytes.len() / 8], INT64, bytes)
    }

    fn constant(&mut self, shape: &[usize], data_type: i32, raw_data: Vec<u8>) -> Value {
        let (value, dims) = (self.next(), shape.iter().map(|&len| len as i64).collect());
        self.constants.push(Tensor { dims, data_type, name: value.name(), raw_data });
        value
    }

    fn next(&self) -> Value {
        Value(1 + self.nodes.len() + self.constants.len())
    }
}
