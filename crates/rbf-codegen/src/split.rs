//! Splitting a large program into helper functions that are small enough to compile well.

use crate::program::{Assignment, Cut, Program, Variable};
use std::collections::{HashMap, HashSet};

/// The greatest size of one function, in estimated bytes of JVM bytecode. The JVM does not JIT-compile
/// a method of over 8,000 bytes, and C and Rust compilers slow down steeply on long functions.
const BUDGET: usize = 7000;
/// The estimated bytes for each variable, which may have to be loaded from the shared array and stored back.
const PER_VARIABLE: usize = 18;
/// The estimated bytes for each node of an expression.
const PER_NODE: usize = 3;

#[derive(Clone, Copy)]
pub enum Line<'a> {
    Comment(&'a str),
    Assign(&'a Assignment),
}

/// The body of one function. It fetches `loads`, runs `lines`, and puts back `stores`.
/// Each variable comes with its place: in the inputs or outputs, or else in the shared array.
#[derive(Default)]
pub struct Body<'a> {
    pub loads: Vec<(Variable, usize)>,
    pub lines: Vec<Line<'a>>,
    pub stores: Vec<(Variable, usize)>,
}

/// A program as functions.
pub enum Plan<'a> {
    Single(Body<'a>),
    /// The entry point fills an array, passes it to each helper in turn, and reads it out.
    Helpers {
        helpers: Vec<Body<'a>>,
        shared_len: usize,
        /// Each input that is read, with its place in the array.
        inputs: Vec<(usize, usize)>,
        /// The place of each output.
        outputs: Vec<usize>,
    },
}

impl<'a> Body<'a> {
    pub fn assignments(&self) -> impl Iterator<Item = &'a Assignment> {
        self.lines.iter().filter_map(|line| {
            if let Line::Assign(assignment) = line { Some(*assignment) } else { None }
        })
    }

    /// Its variables, in the order that they first get a value.
    pub fn variables(&self) -> Vec<Variable> {
        let mut seen = HashSet::new();
        let all = self.loads.iter().map(|load| load.0).chain(self.assignments().map(|a| a.target));
        all.filter(|&variable| seen.insert(variable)).collect()
    }

    /// The variables that it reads before it writes them.
    fn needs(&self) -> Vec<Variable> {
        let (mut known, mut needed) = (HashSet::new(), Vec::new());
        for assignment in self.assignments() {
            assignment.for_each_read(|variable| {
                needed.extend(known.insert(variable).then_some(variable))
            });
            known.insert(assignment.target);
        }
        needed
    }
}

pub fn plan(program: &Program) -> Plan<'_> {
    let mut bodies = cut(program);
    let needs: Vec<Vec<Variable>> = bodies.iter().map(Body::needs).collect();
    let mut live: HashSet<Variable> = program.outputs.iter().copied().collect();
    let mut kept: Vec<Vec<Variable>> = Vec::new();
    for (body, needs) in bodies.iter().zip(&needs).rev() {
        kept.push(body.variables().into_iter().filter(|variable| live.remove(variable)).collect());
        live.extend(needs);
    }
    let read = program.inputs.iter().copied().zip(0..).filter(|(input, _)| live.contains(input));
    if bodies.len() == 1 {
        let (loads, stores) = (read.collect(), program.outputs.iter().copied().zip(0..).collect());
        return Plan::Single(Body { loads, stores, ..bodies.remove(0) });
    }

    let mut places = HashMap::new();
    let mut placed = |variable: Variable| {
        let next = places.len();
        (variable, *places.entry(variable).or_insert(next))
    };
    let inputs = read.map(|(variable, input)| (input, placed(variable).1)).collect();
    for ((body, needs), kept) in bodies.iter_mut().zip(needs).zip(kept.into_iter().rev()) {
        body.loads = needs.into_iter().map(&mut placed).collect();
        body.stores = kept.into_iter().map(&mut placed).collect();
    }
    let outputs = program.outputs.iter().map(|&output| placed(output).1).collect();
    Plan::Helpers { helpers: bodies, shared_len: places.len(), inputs, outputs }
}

/// Splits the program into function bodies. It cuts within a run of paragraphs that belong together
/// only if the run alone exceeds the budget.
fn cut(program: &Program) -> Vec<Body<'_>> {
    let (mut bodies, mut body) = (Vec::new(), Body::default());
    let (mut size, mut seen) = (0, HashSet::new());
    for run in program.paragraphs.chunk_by(|_, next| next.cut_before == Cut::Avoid) {
        let assignments = || {
            run.iter().flat_map(|paragraph| {
                (0..).zip(&paragraph.assignments).map(move |(index, a)| (paragraph, index, a))
            })
        };
        let estimate = 6 * PER_NODE * assignments().count();
        let mut fresh =
            run[0].cut_before == Cut::Force || estimate < BUDGET && size + estimate > BUDGET;
        for (paragraph, index, assignment) in assignments() {
            if std::mem::take(&mut fresh) && size > 0 || size > BUDGET {
                bodies.push(std::mem::take(&mut body));
                (size, seen) = (0, HashSet::new());
            }
            body.lines
                .extend(paragraph.comment.as_deref().filter(|_| index == 0).map(Line::Comment));
            body.lines.push(Line::Assign(assignment));
            size += PER_NODE;
            assignment.walk(&mut |_| size += PER_NODE);
            let mut count = |variable| size += PER_VARIABLE * usize::from(seen.insert(variable));
            assignment.for_each_read(&mut count);
            count(assignment.target);
        }
    }
    bodies.push(body);
    bodies
}
