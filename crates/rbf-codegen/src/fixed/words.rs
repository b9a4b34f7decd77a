//! Real numbers as linear forms in words, with their ranges, and the steps that store them.

use super::{Finish, Operand, Port, Step, Term, WordBits};
use rbf_proof::Interval;
use std::collections::HashMap;
use std::ops::Range;

/// The fraction that a term reads from a word.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Read {
    /// The word itself.
    Word,
    /// How far the word lies above this threshold, or 0.
    Above(u32),
    /// How far the word lies below this threshold, or 0.
    Below(u32),
    /// 1 if the word lies above this threshold, and else 0.
    IsAbove(u32),
}

#[derive(Clone, Copy)]
pub struct Part {
    pub source: usize,
    pub read: Read,
    pub coefficient: f64,
}

/// A linear form in words: a constant plus the sum of `parts`. Its value stays in `range` for any input.
#[derive(Clone)]
pub struct Form {
    pub constant: f64,
    pub parts: Vec<Part>,
    pub range: Interval,
}

pub fn between(low: f64, high: f64) -> Interval {
    Interval { low, high }
}

impl Form {
    pub fn constant(value: f64) -> Self {
        Self { constant: value, parts: Vec::new(), range: between(value, value) }
    }

    /// The form of the word at `source`, where the word 0 stands for `span.low` and 1 for `span.high`.
    pub fn word(source: usize, span: Interval, range: Interval) -> Self {
        let part = Part { source, read: Read::Word, coefficient: span.high - span.low };
        Self { constant: span.low, parts: vec![part], range }
    }

    pub fn plus(mut self, constant: f64) -> Self {
        self.constant += constant;
        self.range = between(self.range.low + constant, self.range.high + constant);
        self
    }

    pub fn times(mut self, factor: f64) -> Self {
        self.constant *= factor;
        self.parts.iter_mut().for_each(|part| part.coefficient *= factor);
        let [a, b] = [self.range.low, self.range.high].map(|end| end * factor);
        Self { range: between(a.min(b), a.max(b)), ..self }
    }

    pub fn sum(forms: impl IntoIterator<Item = Self>) -> Self {
        forms.into_iter().fold(Self::constant(0.0), |mut sum, form| {
            sum.constant += form.constant;
            sum.parts.extend(form.parts);
            Self {
                range: between(sum.range.low + form.range.low, sum.range.high + form.range.high),
                ..sum
            }
        })
    }

    /// The dot product of `weights` and `forms`. Forms with a weight of zero are left out.
    pub fn dot(weights: &[f64], forms: &[Self]) -> Self {
        let used = weights.iter().zip(forms).filter(|(weight, _)| **weight != 0.0);
        Self::sum(used.map(|(&weight, form)| form.clone().times(weight)))
    }

    /// The form as a single word, if it is a constant plus a positive multiple of one word.
    pub fn as_word(&self) -> Option<Word> {
        let [Part { source, read: Read::Word, coefficient }] = self.parts[..] else { return None };
        (coefficient > 0.0).then_some(Word { source, low: self.constant, width: coefficient })
    }
}

/// The number `low + width * word`.
#[derive(Clone, Copy)]
pub struct Word {
    pub source: usize,
    pub low: f64,
    pub width: f64,
}

impl Word {
    /// The word that would stand for `value`.
    pub fn share(self, value: f64) -> f64 {
        (value - self.low) / self.width
    }
}

type Key = (Vec<(usize, Read, u64)>, u64, Finish);

/// The steps so far, and what is known of each word.
pub struct Words {
    pub bits: WordBits,
    pub steps: Vec<Step>,
    /// The addresses that hold a block's bumps. The next block overwrites them.
    pub scratch: Range<usize>,
    /// The range of each word, within 0 and 1.
    ranges: Vec<Interval>,
    /// The address of each form that is already stored, since many blocks clamp and warp an input alike.
    stored: HashMap<Key, usize>,
}

impl Words {
    pub fn new(bits: WordBits, inputs: usize, scratch: usize) -> Self {
        let ranges = vec![between(0.0, 1.0); inputs + scratch];
        Self {
            bits,
            steps: Vec::new(),
            scratch: inputs..inputs + scratch,
            ranges,
            stored: HashMap::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.ranges.len()
    }

    /// The word nearest to `share` that has only its top `bits` bits set.
    pub fn rounded(&self, share: f64) -> u32 {
        let bits = self.bits.get();
        (libm::ldexp(share, bits as i32).round() as u32).min((1 << bits) - 1) << (32 - bits)
    }

    /// Stores a form, which saturates at the ends of `span`.
    pub fn store(&mut self, form: &Form, span: Interval) -> Form {
        let range = between(
            form.range.low.max(span.low).min(span.high),
            form.range.high.min(span.high).max(span.low),
        );
        if span.high <= span.low {
            return Form::constant(span.low);
        }
        let share = |form: Form| form.plus(-span.low).times(1.0 / (span.high - span.low));
        let known = share(Form { range, ..Form::constant(0.0) }).range;
        Form::word(self.write(&share(form.clone()), Finish::Store, known), span, range)
    }

    /// `2^form`, where the form saturates at `top`.
    pub fn exp2(&mut self, form: &Form, top: f64) -> Form {
        let word = self.write(
            &form.clone().plus(-top).times(-1.0 / 32.0),
            Finish::Exp2,
            between(0.0, 1.0),
        );
        let [low, high] = [form.range.low.min(top), top].map(libm::exp2);
        Form::word(word, between(0.0, high), between(low, high))
    }

    /// The base-2 logarithm of a form that is never negative. It saturates 32 below its greatest value.
    pub fn log2(&mut self, form: &Form) -> Form {
        let top = libm::log2(form.range.high);
        let octaves = (top - libm::log2(form.range.low)).min(32.0);
        let known = between(1.0 / 64.0, (1.0 + octaves) / 64.0);
        let word = self.write(&form.clone().times(1.0 / form.range.high), Finish::Log2, known);
        Form::word(word, between(top + 1.0, top - 63.0), between(top - octaves, top))
    }

    /// Stores a form in the next word, as an output port reads it.
    pub fn output(&mut self, form: &Form, port: Port) {
        let ([low, high], target) = (port.span(), self.len());
        // The port truncates to its top bits, so adding half of its lowest bit rounds to nearest.
        let share =
            form.clone().plus(-low).times(1.0 / (high - low)).plus(fraction(self.bits.half()));
        self.ranges.push(between(0.0, 1.0));
        self.add_up(&share, Finish::Store, target);
    }

    fn write(&mut self, share: &Form, finish: Finish, known: Interval) -> usize {
        let parts =
            share.parts.iter().map(|part| (part.source, part.read, part.coefficient.to_bits()));
        let (key, next) = ((parts.collect(), share.constant.to_bits(), finish), self.len());
        let lasts = share.parts.iter().all(|part| !self.scratch.contains(&part.source));
        let target = if lasts { *self.stored.entry(key).or_insert(next) } else { next };
        if target == next {
            self.ranges.push(known);
            self.add_up(share, finish, target);
        }
        target
    }

    /// Appends the step whose total is `share`. For precision, each operand is shifted up as far as
    /// its range allows, and the gain is chosen so that the greatest factor uses all of its bits.
    pub fn add_up(&mut self, share: &Form, finish: Finish, target: usize) {
        let (mut constant, mut terms, one) =
            (share.constant, Vec::new(), fraction(self.bits.mask()));
        for &Part { source, read, coefficient } in &share.parts {
            let Interval { low, high } = self.ranges[source];
            let mut add = |operand, center, reach: f64, coefficient: f64| {
                let shift = (-libm::log2(reach)).floor().clamp(0.0, 31.0) as u32;
                let term = Term { source, operand, center, shift, ..Term::default() };
                terms.push((term, libm::ldexp(coefficient, -(shift as i32))));
            };
            match read {
                // Bumps are not centred: most of them are zero, and a zero operand adds no rounding error.
                Read::Word if self.scratch.contains(&source) => {
                    add(Operand::Difference, 0, 1.0, coefficient)
                }
                Read::Word => {
                    let center = self.rounded(low / 2.0 + high / 2.0);
                    constant += coefficient * fraction(center);
                    add(
                        Operand::Difference,
                        center,
                        (high - fraction(center)).max(fraction(center) - low),
                        coefficient,
                    );
                }
                Read::Above(center) => {
                    add(Operand::Excess, center, high - fraction(center), coefficient)
                }
                Read::Below(center) => {
                    add(Operand::Excess, center, fraction(center) - low, coefficient);
                    add(Operand::Difference, center, fraction(center) - low, -coefficient);
                }
                // With the greatest shift, any excess above 0 saturates to 1, which makes a step function.
                Read::IsAbove(center) => {
                    add(Operand::Excess, center, 0.0, libm::ldexp(coefficient / one, 31))
                }
            }
        }
        if constant != 0.0 || terms.is_empty() {
            terms.push((Term::default(), constant / one));
        }
        let greatest = terms.iter().map(|term| term.1.abs()).fold(0.0, f64::max);
        let gain = libm::log2(greatest / one).ceil().clamp(-31.0, 31.0) as i32;
        let with_factor = |&(term, weight): &(Term, f64)| Term {
            factor: self.rounded(libm::ldexp(weight.abs(), -gain)),
            negative: weight < 0.0,
            ..term
        };
        let terms = terms.iter().map(with_factor).collect();
        self.steps.push(Step { terms, squares: false, gain, finish, target });
    }
}

pub fn fraction(word: u32) -> f64 {
    libm::ldexp(word.into(), -32)
}
