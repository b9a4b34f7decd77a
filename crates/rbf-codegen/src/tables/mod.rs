//! The layout `tables`: one array of constants, and a list of steps that each loop over a piece of it.
//!
//! All steps work in one array, which holds the signals and then room for a layer's inputs. Each
//! takes its constants from where the last one stopped, so it needs no address of its own.

pub mod c;
mod footprint;
pub mod rust;
mod text;

pub use footprint::Footprint;

use crate::arrays::{Arrays, Bumps, Core, Formula, Layer, Map, by_column};
use crate::names::inert;
use rbf_core::Matrix;

/// The most centres that are worked on at once. A step may read this many values past its
/// constants, and ignores them.
pub const MOST_LANES: usize = 16;
/// Up to this many steps are written as direct calls, which a compiler can specialize. More steps
/// are encoded as numbers in a list, which is smaller.
const MOST_CALLS: usize = 12;

/// A function that steps call. Each variant's comment lists the operands of a step, where `from`,
/// `to` and `at` are places in the work array.
#[derive(Clone, Copy, PartialEq)]
pub enum Routine {
    /// `from, to, count`
    Copy,
    /// `at, count`. The variant holds the formula and the number of its constants per element.
    Map(Formula, usize),
    /// `from, to, inputs, outputs, mode`. Bit 0 of `mode` adds to what is at `to`, and bit 1 adds a bias.
    Product,
    /// `from, to, inputs, outputs, centers, shared`. `shared` is 1 if all centres have the same sharpness.
    Bumps { reduction: Reduction, is_per_axis: bool },
    /// `from, to, columns, rows`
    Gather,
    /// `from, to, count`
    Softmax,
}

/// How a layer's bumps are combined: a weighted sum, a weighted mean, or the coverage score.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reduction {
    Sum,
    Mean,
    Nearest,
}

impl Routine {
    /// The name of the routine's kind. Two `Reach` maps with different limits have the same kind.
    pub fn kind(self) -> String {
        match self {
            Self::Map(formula, _) => format!("map_{}", formula.name()),
            Self::Bumps { .. } => self.section().1.join("_"),
            _ => self.section().0.into(),
        }
    }

    /// How many of its operands are places in the work array, and how many there are in all.
    pub fn operands(self) -> [usize; 2] {
        match self {
            Self::Copy | Self::Softmax => [2, 3],
            Self::Map(..) => [1, 2],
            Self::Product => [2, 5],
            Self::Bumps { .. } => [2, 6],
            Self::Gather => [2, 4],
        }
    }
}

pub struct Step {
    /// The index of its routine in `Tables::routines`.
    pub routine: usize,
    pub operands: Vec<usize>,
    pub constants: Vec<f64>,
    /// The layer's name, if this is the first step of a layer.
    pub layer: Option<String>,
}

pub struct Tables {
    pub routines: Vec<Routine>,
    pub steps: Vec<Step>,
    pub work_len: usize,
    /// The most outputs that one layer's bumps have.
    pub most_sums: usize,
    /// The place of each output in the work array. The inputs come first there.
    pub outputs: Vec<usize>,
}

impl Tables {
    /// `arrays` must be in base two.
    pub fn new(arrays: &Arrays) -> Self {
        let mut tables = Self {
            routines: vec![Routine::Copy],
            steps: Vec::new(),
            work_len: arrays.signals,
            most_sums: 1,
            outputs: arrays.outputs.clone(),
        };
        for layer in &arrays.layers {
            let first = tables.steps.len();
            tables.add_layer(layer, arrays.signals);
            tables.steps[first].layer = Some(inert(&layer.name));
        }
        tables
    }

    fn add_layer(
        &mut self,
        Layer { sources, before, core, after, outputs, .. }: &Layer,
        mut free: usize,
    ) {
        let (dim, y) = (sources.len(), outputs.start);
        let is_in_place =
            before.is_empty() && sources.windows(2).all(|pair| pair[0] + 1 == pair[1]);
        let u = match core {
            Core::Pass => y,
            _ if is_in_place => sources[0],
            _ => self.claim(&mut free, dim),
        };
        let mut to = u;
        for run in sources.chunk_by(|a, b| a + 1 == *b).filter(|_| u != sources[0]) {
            self.push(Routine::Copy, vec![run[0], to, run.len()], Vec::new());
            to += run.len();
        }
        before.iter().for_each(|map| self.add_map(map, u));
        match core {
            Core::Pass => {}
            Core::Gather(rows) => self.push(
                Routine::Gather,
                vec![u, y, rows.columns(), rows.rows()],
                rows.values().into(),
            ),
            Core::Softmax => self.push(Routine::Softmax, vec![u, y, dim], Vec::new()),
            Core::Nearest(bumps, _) => self.add_bumps(bumps, Reduction::Nearest, [u, y], free),
            Core::Sum { bumps, linear, bias } => {
                if let Some(bumps) = bumps {
                    self.add_bumps(
                        bumps,
                        if bumps.normalize { Reduction::Mean } else { Reduction::Sum },
                        [u, y],
                        free,
                    );
                }
                let none = Matrix::zeros(bias.len(), 0);
                self.add_product(linear.as_ref().unwrap_or(&none), [u, y], bumps.is_some(), bias);
            }
        }
        after.iter().for_each(|map| self.add_map(map, y));
    }

    /// Reserves `len` places of the work array from `free` on, and returns the first.
    fn claim(&mut self, free: &mut usize, len: usize) -> usize {
        self.work_len = self.work_len.max(*free + len);
        std::mem::replace(free, *free + len)
    }

    fn add_map(&mut self, Map { formula, lanes }: &Map, mut at: usize) {
        for run in lanes.chunk_by(|a, b| a.is_some() == b.is_some()) {
            if let Some(first) = &run[0] {
                self.push(
                    Routine::Map(*formula, first.len()),
                    vec![at, run.len()],
                    run.iter().flatten().flatten().copied().collect(),
                );
            }
            at += run.len();
        }
    }

    fn add_product(&mut self, matrix: &Matrix, [from, to]: [usize; 2], adds: bool, bias: &[f64]) {
        let bias = if bias.iter().all(|&bias| bias == 0.0) { &[] } else { bias };
        let constants =
            matrix.iter().enumerate().flat_map(|(k, row)| row.iter().chain(bias.get(k)));
        let (constants, mode): (Vec<f64>, _) =
            (constants.copied().collect(), usize::from(adds) + 2 * usize::from(!bias.is_empty()));
        if !constants.is_empty() {
            self.push(
                Routine::Product,
                vec![from, to, matrix.columns(), matrix.rows(), mode],
                constants,
            );
        }
    }

    /// Centres and sharpnesses are stored input by input, so that a loop over the centres vectorizes.
    fn add_bumps(
        &mut self,
        bumps: &Bumps,
        reduction: Reduction,
        [mut v, y]: [usize; 2],
        mut free: usize,
    ) {
        let dim = bumps.centers.columns();
        if let Some(reach) = &bumps.reach {
            let kept = self.claim(&mut free, dim);
            self.push(Routine::Copy, vec![std::mem::replace(&mut v, kept), kept, dim], Vec::new());
            self.add_map(reach, v);
        }
        if let Some(rotation) = &bumps.rotation {
            let rotated = self.claim(&mut free, dim);
            self.add_product(rotation, [std::mem::replace(&mut v, rotated), rotated], false, &[]);
        }
        let outputs = if reduction == Reduction::Nearest { 0 } else { bumps.weights.rows() };
        let weights = bumps.weights.values()[..outputs * bumps.count()].iter().copied();
        let constants =
            by_column(&bumps.centers).chain(by_column(&bumps.sharpness)).chain(weights).collect();
        self.most_sums = self.most_sums.max(outputs);
        let is_shared = usize::from(bumps.sharpness.values().len() == 1);
        self.push(
            Routine::Bumps { reduction, is_per_axis: bumps.is_per_axis() },
            vec![v, y, dim, outputs, bumps.count(), is_shared],
            constants,
        );
    }

    fn push(&mut self, routine: Routine, operands: Vec<usize>, constants: Vec<f64>) {
        let known = self.routines.iter().position(|&own| own == routine);
        self.routines.extend(known.is_none().then_some(routine));
        self.steps.push(Step {
            routine: known.unwrap_or(self.routines.len() - 1),
            operands,
            constants,
            layer: None,
        });
    }

    /// What a routine is called, after the model's name and an underscore.
    pub fn name_of(&self, routine: usize) -> String {
        let kind = self.routines[routine].kind();
        match self.routines[..routine].iter().filter(|earlier| earlier.kind() == kind).count() {
            0 => kind,
            earlier => format!("{kind}{}", earlier + 1),
        }
    }

    /// The bits of each number in the list of steps, or `None` if the steps are direct calls.
    pub fn list_bits(&self) -> Option<usize> {
        let greatest = self
            .steps
            .iter()
            .flat_map(|step| &step.operands)
            .max()
            .map_or(0, |&own| own.max(self.routines.len()));
        (self.steps.len() > MOST_CALLS)
            .then(|| [8, 16].into_iter().find(|bits| greatest >> bits == 0).unwrap_or(32))
    }

    /// How many numbers the list of steps has.
    pub fn list_len(&self) -> usize {
        self.steps.iter().map(|step| 1 + step.operands.len()).sum()
    }

    /// The lines of the list of steps: each step's routine and operands.
    pub fn list_lines(&self) -> Vec<String> {
        let line = |step: &Step| {
            let numbers: String = [step.routine]
                .iter()
                .chain(&step.operands)
                .map(|number| format!("{number}, "))
                .collect();
            format!("{numbers}// {}", self.title(step))
        };
        self.steps.iter().map(line).collect()
    }

    pub fn constant_count(&self) -> usize {
        self.steps.iter().map(|step| step.constants.len()).sum()
    }

    /// The lines of the array of constants. The array must be declared with padding, as steps read
    /// past its end.
    pub fn constant_lines(&self, literal: impl Fn(f64) -> String) -> Vec<String> {
        let (mut lines, mut layer) = (Vec::new(), "");
        for step in &self.steps {
            layer = step.layer.as_deref().unwrap_or(layer);
            lines.extend(
                (!step.constants.is_empty())
                    .then(|| format!("// {layer}: {}", self.name_of(step.routine))),
            );
            lines.extend(
                step.constants.chunks(6).map(|line| {
                    line.iter().map(|&c| literal(c) + ",").collect::<Vec<_>>().join(" ")
                }),
            );
        }
        lines
    }

    fn title(&self, step: &Step) -> String {
        let layer = step.layer.as_ref().map(|layer| format!(", the first step of {layer}"));
        self.name_of(step.routine) + &layer.unwrap_or_default()
    }

    /// Each run of outputs that lie side by side, as
    /// `[place in the work array, index of first output, length]`.
    pub fn output_runs(&self) -> Vec<[usize; 3]> {
        let runs = self.outputs.chunk_by(|a, b| a + 1 == *b);
        runs.scan(0, |next, run| {
            Some([run[0], std::mem::replace(next, *next + run.len()), run.len()])
        })
        .collect()
    }

    /// Whether the routines need `exp2`, `exp`, `ln` and division, in that order.
    pub fn needs(&self) -> [bool; 4] {
        let mut all = crate::OperationCount::default();
        for routine in &self.routines {
            match routine {
                Routine::Map(formula, _) => {
                    formula.assignments().iter().for_each(|assignment| all.add(assignment))
                }
                Routine::Softmax => (all.exponentials, all.divisions) = (1, 1),
                Routine::Bumps { reduction: Reduction::Mean, .. } => all.divisions += 1,
                _ => {}
            }
        }
        let has_bumps = self.routines.iter().any(|own| matches!(own, Routine::Bumps { reduction, .. } if *reduction != Reduction::Nearest));
        [
            has_bumps || all.exponentials > 0,
            all.exponentials > 0,
            all.logarithms > 0,
            all.logarithms + all.divisions > 0,
        ]
    }
}

impl Routine {
    /// The name of the routine's section in the template, and the template conditions that hold for it.
    pub fn section(self) -> (&'static str, Vec<&'static str>) {
        match self {
            Self::Copy => ("copy", Vec::new()),
            Self::Map(_, constants) => ("map", ["first", "second"][..constants].into()),
            Self::Product => ("product", Vec::new()),
            Self::Bumps { reduction, is_per_axis } => (
                "bumps",
                vec![
                    ["sum", "mean", "nearest"][reduction as usize],
                    if is_per_axis { "axes" } else { "round" },
                ],
            ),
            Self::Gather => ("gather", Vec::new()),
            Self::Softmax => ("softmax", Vec::new()),
        }
    }
}
