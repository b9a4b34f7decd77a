//! Every element of every array as a variable of its own.

use super::{Builder, T, one, scaled, shifted, times};
use crate::Precision;
use crate::arrays::{Arrays, Base, Bumps, Core, Layer, Map};
use crate::names::inert;
use crate::program::{Cut, Expression, Function, Paragraph, Program, Variable};
use rbf_core::Matrix;
use std::collections::HashSet;
use std::ops::{Deref, DerefMut};

/// Centres are worked on in groups of this many.
const GROUP: usize = 4;

const LEAST: Variable = Variable("least", 0);
const BUMP: Variable = Variable("bump", 0);
const TOTAL: Variable = Variable("total", 0);

/// The arrays as a program of scalar assignments. In a language without NaN, an input that may be
/// missing counts as missing below `missing_below`.
pub fn unroll(arrays: &Arrays, precision: Precision, missing_below: Option<f64>) -> Program {
    let inputs = numbered("x", arrays.inputs);
    let mut signals = [inputs.clone(), numbered("h", arrays.signals - inputs.len())].concat();
    for (k, &signal) in arrays.outputs.iter().enumerate().rev() {
        signals[signal] = Variable("y", k + 1);
    }
    let mut unroller = Unroller {
        builder: Builder { paragraphs: Vec::new(), missing_below },
        is_single: precision == Precision::F32,
        power: if arrays.base == Base::Two { Function::Exp2 } else { Function::Exp },
    };
    for layer in &arrays.layers {
        let sources: Vec<Variable> = layer.sources.iter().map(|&source| signals[source]).collect();
        unroller.layer(layer, &sources, &signals[layer.outputs.clone()]);
    }
    let outputs = arrays.outputs.iter().map(|&signal| signals[signal]).collect();
    let mut program = Program { inputs, outputs, paragraphs: unroller.builder.paragraphs };
    drop_unused(&mut program);
    program
}

fn numbered(stem: &'static str, count: usize) -> Vec<Variable> {
    (1..=count).map(|number| Variable(stem, number)).collect()
}

/// Removes assignments whose values are never read, because compilers warn of them.
fn drop_unused(program: &mut Program) {
    let mut live: HashSet<Variable> = program.outputs.iter().copied().collect();
    for Paragraph { assignments, .. } in program.paragraphs.iter_mut().rev() {
        assignments.reverse();
        assignments.retain(|assignment| {
            let needed = live.remove(&assignment.target);
            if needed {
                assignment.for_each_read(|variable| _ = live.insert(variable));
            }
            needed
        });
        assignments.reverse();
    }
    program.paragraphs.retain(|paragraph| !paragraph.assignments.is_empty());
}

struct Unroller {
    builder: Builder,
    is_single: bool,
    power: Function,
}

impl Deref for Unroller {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Unroller {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl Unroller {
    fn layer(
        &mut self,
        Layer { name, before, core, after, .. }: &Layer,
        sources: &[Variable],
        outputs: &[Variable],
    ) {
        let name = inert(name);
        self.paragraph(Some(match core {
            Core::Sum { .. } | Core::Nearest(..) => format!("Block {name}: standardized inputs"),
            Core::Pass => format!("Input {name}: {}", before[0].formula.name().replace('_', " ")),
            Core::Gather(_) => format!("Input {name}: the place of its level"),
            Core::Softmax => {
                "The probability of each class, relative to the likeliest so that nothing overflows"
                    .into()
            }
        }));
        let targets =
            if let Core::Pass = core { outputs.into() } else { numbered("u", sources.len()) };
        let u: Vec<Variable> =
            (0..sources.len()).map(|j| self.mapped(before, j, targets[j], sources[j])).collect();
        match core {
            Core::Pass => {}
            Core::Gather(rows) => self.gather(rows, u[0], outputs),
            Core::Softmax => self.softmax(&u, outputs),
            Core::Nearest(bumps, factor) => {
                let v = self.bump_axes(bumps, &u);
                self.coverage(bumps, &v, *factor, outputs[0]);
            }
            Core::Sum { bumps, linear, bias } => {
                if let Some(bumps) = bumps {
                    let v = self.bump_axes(bumps, &u);
                    self.bumps(bumps, &v, outputs);
                }
                for (k, &y) in outputs.iter().enumerate() {
                    self.paragraph(Some(format!("Block {name}: output {}", k + 1)));
                    for (j, (&weight, &u)) in
                        linear.iter().flat_map(|weights| &weights[k]).zip(&u).enumerate()
                    {
                        self.accumulate(y, weight, u, j == 0 && bumps.is_none());
                    }
                    self.set(y, shifted(y, bias[k]));
                    self.mapped(after, k, y, y);
                }
            }
        }
    }

    /// Applies the maps to one element, and returns the variable that holds the result: `target`,
    /// or `x` if no map applies.
    fn mapped<'m>(
        &mut self,
        maps: impl IntoIterator<Item = &'m Map>,
        lane: usize,
        target: Variable,
        mut x: Variable,
    ) -> Variable {
        for Map { formula, lanes } in maps {
            let Some(constants) = &lanes[lane] else { continue };
            self.apply(
                *formula,
                target,
                x,
                &constants.iter().map(|&c| c.into()).collect::<Vec<_>>(),
            );
            x = target;
        }
        x
    }

    /// Scalar code has no arrays to index, so the row is found by comparisons. NaN fails them all
    /// and stays NaN.
    fn gather(&mut self, rows: &Matrix, number: Variable, outputs: &[Variable]) {
        for (column, &y) in outputs.iter().enumerate() {
            self.set(y, number);
            for row in (0..rows.rows())
                .rev()
                .filter(|&row| row + 1 == rows.rows() || rows[row][column] != rows[row + 1][column])
            {
                self.choose(y, [number.into(), (row as f64 + 0.5).into()], rows[row][column], y);
            }
        }
    }

    fn softmax(&mut self, logits: &[Variable], outputs: &[Variable]) {
        self.set(T, logits[0]);
        logits[1..].iter().for_each(|&logit| self.choose(T, [T.into(), logit.into()], logit, T));
        for (k, (&logit, &y)) in logits.iter().zip(outputs).enumerate() {
            self.set(y, Expression::call(Function::Exp, logit - T));
            self.set(TOTAL, if k == 0 { y.into() } else { TOTAL + y });
        }
        self.set(T, one() / TOTAL);
        outputs.iter().for_each(|&y| self.set(y, y * T));
    }

    /// The coordinates that distances are taken in.
    fn bump_axes(&mut self, bumps: &Bumps, u: &[Variable]) -> Vec<Variable> {
        self.paragraph(Some("Keep distances finite for any input".into()));
        let v: Vec<Variable> = (0..u.len())
            .map(|j| self.mapped(&bumps.reach, j, Variable("v", j + 1), u[j]))
            .collect();
        let Some(rotation) = &bumps.rotation else { return v };
        let rotated = numbered("r", u.len());
        for (row, &r) in rotation.iter().zip(&rotated) {
            self.paragraph((r.1 == 1).then(|| "Rotate to the axes of the bumps".into()));
            row.iter()
                .zip(&v)
                .enumerate()
                .for_each(|(j, (&entry, &v))| self.accumulate(r, entry, v, j == 0));
        }
        rotated
    }

    /// Leaves the weighted sums of the bumps in `outputs`.
    fn bumps(&mut self, bumps: &Bumps, v: &[Variable], outputs: &[Variable]) {
        let weigh = |builder: &mut Self, i: usize, bump: Variable| {
            for (weights, &y) in bumps.weights.iter().zip(outputs) {
                builder.accumulate(y, weights[i], bump, i == 0);
            }
        };
        if !bumps.normalize {
            let d = Variable("d", 0);
            for (i, center) in bumps.centers.iter().enumerate() {
                self.distance(d, bumps, i, center, v);
                let bump = Expression::call(self.power, -d);
                self.set(BUMP, bump);
                weigh(self, i, BUMP);
            }
            return;
        }
        let distances = self.distances(bumps, v);
        for (group, distances) in distances.chunks(GROUP).enumerate() {
            self.paragraph(
                (group == 0).then(|| "Weighted mean of the bumps, each relative to the greatest so that they cannot all vanish".into()),
            );
            let heights = numbered(BUMP.0, distances.len());
            // A group's `exp` calls come together, because the sums would be spilled and reloaded
            // around each call that stood between them.
            for (&bump, &d) in heights.iter().zip(distances) {
                let height = Expression::call(self.power, LEAST - d);
                self.set(bump, height);
            }
            for (i, &bump) in (group * GROUP..).zip(&heights) {
                weigh(self, i, bump);
                self.set(TOTAL, if i == 0 { bump.into() } else { TOTAL + bump });
            }
        }
        self.set(T, one() / TOTAL);
        outputs.iter().for_each(|&y| self.set(y, y * T));
    }

    fn coverage(&mut self, bumps: &Bumps, v: &[Variable], factor: f64, score: Variable) {
        self.distances(bumps, v);
        self.paragraph(Some("Coverage: above 1, the input is outside the fitted data".into()));
        self.set(score, scaled(LEAST.into(), factor));
        for &v in v {
            self.set(T, v * v);
            self.choose(score, [score.into(), T.into()], T, score);
        }
    }

    /// The distance to every centre, with the least in `LEAST`.
    fn distances(&mut self, bumps: &Bumps, v: &[Variable]) -> Vec<Variable> {
        let distances = numbered("d", bumps.count());
        // Compilers vectorize the distances if they are in helpers of their own. In f32 that pays
        // for smaller blocks.
        let large = distances.len() * v.len() >= 200;
        let apart = large || self.is_single && distances.len() >= 8;
        let first = self.paragraphs.len();
        for (i, center) in bumps.centers.iter().enumerate() {
            self.distance(distances[i], bumps, i, center, v);
        }
        self.paragraphs[first].cut_before = if large { Cut::Force } else { Cut::Allow };
        let comment = "The distance to the nearest centre";
        self.paragraph_after(if apart { Cut::Force } else { Cut::Allow }, Some(comment.into()));
        self.set(LEAST, distances[0]);
        distances[1..].iter().for_each(|&d| self.choose(LEAST, [d.into(), LEAST.into()], d, LEAST));
        distances
    }

    /// `d = |v - center|^2 / (2 width^2)`
    fn distance(&mut self, d: Variable, bumps: &Bumps, i: usize, center: &[f64], v: &[Variable]) {
        let sharpness = |axis| bumps.sharpness(i, axis);
        // GCC vectorizes four distances if they have exactly the same operations, and if a helper ends by
        // storing them side by side. Hence `center - v` whatever the centre's sign, and cuts between groups.
        let cut = if i.is_multiple_of(GROUP) { Cut::Allow } else { Cut::Avoid };
        self.paragraph_after(cut, Some(format!("Centre {}", i + 1)));
        for (axis, (&c, &v)) in center.iter().zip(v).enumerate() {
            self.set(T, Expression::from(c) - v);
            let term = if bumps.is_per_axis() { times(sharpness(axis), T) * T } else { T * T };
            self.set(d, if axis == 0 { term } else { d + term });
        }
        if !bumps.is_per_axis() {
            self.set(d, d * sharpness(0));
        }
    }
}
