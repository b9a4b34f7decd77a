//! The steps of a model as rows of a ROM: a term for each lane, and the clocks to wait first.

use super::bits::width_for;
use super::circuit::packed;
use rbf_codegen::fixed::{Finish, Machine, Operand, Step, Term};

/// The `finish` field of a row that only loads the next input into its word. Other rows hold a [`Finish`].
pub const LOAD: usize = 7;

pub struct Program<'a> {
    pub machine: &'a Machine,
    pub lanes: usize,
    rows: Vec<Row<'a>>,
}

enum Row<'a> {
    Load(usize),
    Terms { step: &'a Step, terms: &'a [Term], is_first: bool, is_last: bool },
}

/// The pipeline stage at which each kind of row writes its result.
pub struct Depths {
    pub load: usize,
    pub store: usize,
    pub function: usize,
}

impl<'a> Program<'a> {
    pub fn new(machine: &'a Machine, lanes: usize) -> Self {
        let of_step = |step: &'a Step| {
            let last = step.terms.len().div_ceil(lanes) - 1;
            let row = move |(at, terms)| Row::Terms {
                step,
                terms,
                is_first: at == 0,
                is_last: at == last,
            };
            step.terms.chunks(lanes).enumerate().map(row)
        };
        let loads = (0..machine.inputs().len()).map(Row::Load);
        Self {
            machine,
            lanes,
            rows: loads.chain(machine.steps().iter().flat_map(of_step)).collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn address_width(&self) -> u32 {
        width_for(self.machine.word_count() - 1)
    }

    /// The bits that the longest sum needs, with its sign.
    pub fn sum_width(&self) -> u32 {
        33 + width_for(self.greatest(|step| step.terms.len()))
    }

    fn greatest(&self, of: impl Fn(&Step) -> usize) -> usize {
        self.machine.steps().iter().map(of).max().unwrap_or(0)
    }

    pub fn control_layout(&self) -> [(&'static str, u32); 8] {
        let [up, down] = [0, 1].map(|way| width_for(self.greatest(|step| shifts(step)[way])));
        let target = self.address_width();
        [
            ("pause", 6),
            ("first", 1),
            ("last", 1),
            ("squares", 1),
            ("finish", 3),
            ("up", up),
            ("down", down),
            ("target", target),
        ]
    }

    pub fn term_layout(&self) -> [(&'static str, u32); 6] {
        let bits = self.machine.bits().get();
        [
            ("source", self.address_width()),
            ("kind", 2),
            ("center", bits),
            ("shift", 5),
            ("factor", bits),
            ("negative", 1),
        ]
    }

    /// The ROM of one lane. In a row that has no term for the lane, the factor is zero.
    pub fn terms(&self, lane: usize) -> Vec<u128> {
        let (layout, spare) = (self.term_layout(), 32 - self.machine.bits().get());
        let word = |row: &Row<'_>| {
            let own = if let Row::Terms { terms, .. } = row { terms.get(lane) } else { None };
            let Term { source, operand, center, shift, factor, negative } =
                own.copied().unwrap_or_default();
            let [center, shift, factor] =
                [center >> spare, shift, factor >> spare].map(|field| field as usize);
            packed(layout, [source, operand as usize, center, shift, factor, negative.into()])
        };
        self.rows.iter().map(word).collect()
    }

    /// The ROM that all lanes share, and the clock in which the last output is written.
    ///
    /// The pipeline has no interlocks. Instead a row waits until each word that it reads has been
    /// written, and until its own write would follow all earlier ones.
    pub fn schedule(&self, depths: &Depths) -> (Vec<u128>, usize) {
        let (layout, mut rom) = (self.control_layout(), Vec::new());
        // The first clock in which each word, and `least`, can be read.
        let (mut readable, mut least) = (vec![0; self.machine.word_count()], 0);
        let (mut earliest, mut free) = (0, 0usize);
        for row in &self.rows {
            let (issued, written, fields) = match *row {
                Row::Load(target) => {
                    (earliest, Some((target, depths.load)), [0, 0, 0, LOAD, 0, 0, target])
                }
                Row::Terms { step, terms, is_first, is_last } => {
                    let ready = |term: &Term| match term.operand {
                        Operand::Constant => 0,
                        Operand::AboveLeast => readable[term.source].max(least),
                        Operand::Difference | Operand::Excess => readable[term.source],
                    };
                    let is_function = matches!(step.finish, Finish::Exp2 | Finish::Log2);
                    let depth = if is_function { depths.function } else { depths.store };
                    let in_order = if is_last { free.saturating_sub(depth) } else { 0 };
                    let issued = terms.iter().map(ready).fold(earliest.max(in_order), usize::max);
                    if matches!(step.finish, Finish::First | Finish::Next) {
                        least = issued + depth + 1;
                    }
                    let ([up, down], flags) =
                        (shifts(step), [is_first, is_last, step.squares].map(usize::from));
                    (
                        issued,
                        is_last.then_some((step.target, depth)),
                        [flags[0], flags[1], flags[2], step.finish as usize, up, down, step.target],
                    )
                }
            };
            if let Some((target, depth)) = written {
                free = issued + depth + 1;
                readable[target] = free;
            }
            let [first, last, squares, finish, up, down, target] = fields;
            rom.push(packed(
                layout,
                [issued - earliest, first, last, squares, finish, up, down, target],
            ));
            earliest = issued + 1;
        }
        (rom, free - 1)
    }
}

/// How many bits a step's gain shifts its total up, and how many down.
fn shifts(step: &Step) -> [usize; 2] {
    [step.gain, -step.gain].map(|places| places.max(0) as usize)
}
