//! From operations on arrays to steps on words, with the range of every number on the way.

use super::words::{Form, Part, Read, Word, Words, between};
use super::{Finish, Machine, Operand, Port, Step, Term, WordBits};
use crate::arrays::{Arrays, Base, Bumps, Core, Formula, Layer};
use crate::{Error, Precision};
use rbf_core::{Activation, Matrix, Network};
use rbf_proof::Interval;
use std::f64::consts::{LN_2, LOG2_E};

/// The exponential's argument spans `2^5` octaves.
const EXP_BITS: i32 = 5;
/// An exponent of normalized bumps spans at most `2^16` octaves, which leaves 16 bits for its fraction.
const MOST_EXPONENT_BITS: f64 = 16.0;

pub fn lower(network: &Network, bits: WordBits) -> Result<Machine, Error> {
    let arrays = Arrays::new(network, Precision::Fixed, Base::Two)?;
    let inputs = Port::of_inputs(network, bits);
    let scratch = arrays.layers.iter().map(|layer| match &layer.core {
        Core::Sum { bumps: Some(bumps), .. } => bumps.count(),
        Core::Softmax => layer.sources.len(),
        _ => 0,
    });
    let mut lowering =
        Lowering { network, words: Words::new(bits, inputs.len(), scratch.max().unwrap_or(0)) };
    let of_port = |(j, port): (usize, &Port)| {
        let [low, high] = port.span();
        Form::word(j, between(low, high), between(low, high))
    };
    let mut signals: Vec<Form> = inputs.iter().enumerate().map(of_port).collect();
    signals.resize(arrays.signals, Form::constant(0.0));
    for layer in &arrays.layers {
        let sources = layer.sources.iter().map(|&source| signals[source].clone()).collect();
        signals.splice(layer.outputs.clone(), lowering.layer(layer, sources)?);
    }
    let mut words = lowering.words;
    let output = |&signal: &usize| {
        let Form { range, .. } = signals[signal];
        let port = Port::holding([range.low, range.high], bits);
        words.output(&signals[signal], port);
        port
    };
    let outputs = arrays.outputs.iter().map(output).collect();
    Ok(Machine { bits, inputs, outputs, words: words.len(), steps: words.steps })
}

struct Lowering<'a> {
    network: &'a Network,
    words: Words,
}

impl Lowering<'_> {
    /// Lowers one layer, given the forms of its sources. Each output is one word, or a constant.
    fn layer(&mut self, layer: &Layer, mut forms: Vec<Form>) -> Result<Vec<Form>, Error> {
        if let Core::Gather(places) = &layer.core {
            return Ok(self.gather(layer.sources[0], places));
        }
        for map in &layer.before {
            for (j, constants) in map.lanes.iter().enumerate() {
                let Some(constants) = constants else { continue };
                forms[j] = self.apply(map.formula, constants, &forms[j], layer.sources[j]);
            }
        }
        let mut forms = match &layer.core {
            Core::Sum { bumps, linear, bias } => {
                let sums = bumps.as_ref().map(|bumps| self.bumps(bumps, &forms));
                let output = |(k, &bias): (usize, &f64)| {
                    let plane = linear.as_ref().map(|weights| Form::dot(&weights[k], &forms));
                    Form::sum(sums.as_ref().map(|sums| sums[k].clone()).into_iter().chain(plane))
                        .plus(bias)
                };
                bias.iter().enumerate().map(output).collect()
            }
            Core::Softmax => self.softmax(&forms),
            Core::Nearest(..) => {
                return Err(Error::NotInIntegers(
                    "the distance behind intervals and the coverage score".into(),
                ));
            }
            Core::Pass | Core::Gather(_) => forms,
        };
        let clip = layer.after.iter().find(|map| map.formula == Formula::Clamp);
        for (k, form) in forms.iter_mut().enumerate() {
            let limits = clip
                .and_then(|map| map.lanes[k].as_deref())
                .unwrap_or(&[f64::NEG_INFINITY, f64::INFINITY]);
            match layer.after.first().map(|map| map.formula) {
                Some(Formula::Activate(Activation::Exp)) => {
                    let top = form
                        .range
                        .high
                        .min(Activation::GREATEST_EXPONENT)
                        .min(libm::log(limits[1]));
                    *form = self.words.exp2(&form.clone().times(LOG2_E), top * LOG2_E);
                }
                Some(Formula::Activate(Activation::Relu)) => {
                    *form = self.clamp(form, &[0.0, f64::INFINITY])
                }
                Some(Formula::Activate(other)) => {
                    return Err(Error::NotInIntegers(format!("the activation {other}")));
                }
                _ => {}
            }
            *form = self.clamp(form, limits);
        }
        Ok(forms)
    }

    /// Clamps a form to `limits`, and gives it as one word outside the scratch words, which get overwritten.
    fn clamp(&mut self, form: &Form, limits: &[f64]) -> Form {
        let [low, high] =
            [form.range.low, form.range.high].map(|end| end.max(limits[0]).min(limits[1]));
        let lasts = form.as_word().is_some_and(|word| !self.words.scratch.contains(&word.source));
        if lasts && [low, high] == [form.range.low, form.range.high] {
            return form.clone();
        }
        self.words.store(form, between(low, high))
    }

    /// Applies a formula to `form`. Those for missing values and levels read the input word `source` directly.
    fn apply(&mut self, formula: Formula, constants: &[f64], form: &Form, source: usize) -> Form {
        let scaled = || form.clone().plus(constants[0]).times(constants[1]);
        let missing = -self.words.bits.greatest_code() - 1;
        match formula {
            Formula::Clamp => self.clamp(form, constants),
            Formula::Scale => scaled(),
            Formula::Warp => self.warp(scaled()),
            Formula::IsMissing => self.stairs(source, 1.0, [(missing + 1, 0.0)]),
            Formula::Fill => {
                let gap = self.stairs(source, constants[0] - form.range.low, [(missing + 1, 0.0)]);
                Form { range: hull(form.range, [constants[0]]), ..Form::sum([form.clone(), gap]) }
            }
            Formula::IsUnseen => {
                let for_missing = f64::from(!self.network.inputs[source].may_be_missing);
                self.stairs(
                    source,
                    for_missing,
                    [(missing + 1, 1.0), (0, 0.0), (constants[0] as i32, 1.0)],
                )
            }
            // Saturation does the work of `Reach`. `layer` handles `Activate`, and `gather` handles `Row`.
            Formula::Reach(_) | Formula::Activate(_) | Formula::Row { .. } => form.clone(),
        }
    }

    /// A step function of an input's code. It starts at `first`, and takes each `(code, value)` of
    /// `changes` from that code on.
    fn stairs(
        &self,
        source: usize,
        first: f64,
        changes: impl IntoIterator<Item = (i32, f64)>,
    ) -> Form {
        let (mut form, mut last, bits) = (Form::constant(first), first, self.words.bits);
        for (code, value) in
            changes.into_iter().take_while(|change| change.0 <= bits.greatest_code())
        {
            let part = Part {
                source,
                read: Read::IsAbove(bits.word_of(code - 1)),
                coefficient: value - last,
            };
            form.parts.extend((value != last).then_some(part));
            (form.range, last) = (hull(form.range, [value]), value);
        }
        form
    }

    /// Looks up a category's place. `places` has a row for each level with its own place, then the
    /// pooled row, and then any row for a missing input.
    fn gather(&mut self, source: usize, places: &Matrix) -> Vec<Form> {
        let pooled = places.rows() - 1 - usize::from(self.network.inputs[source].may_be_missing);
        let least = -self.words.bits.greatest_code();
        let column = |k: usize| {
            let levels = (0..=pooled).map(|row| (row as i32, places[row][k]));
            let form = self.stairs(
                source,
                places[places.rows() - 1][k],
                [(least, places[pooled][k])].into_iter().chain(levels),
            );
            self.words.store(&form, form.range)
        };
        (0..places.columns()).map(column).collect()
    }

    /// `ln(1 + max(z, 0)) - ln(1 + max(-z, 0))`
    fn warp(&mut self, z: Form) -> Form {
        let Interval { low, high } = z.range;
        let sides = match z.as_word() {
            Some(word) if low < 0.0 && 0.0 < high => {
                let zero = self.words.rounded(word.share(0.0));
                let side = |read, most| Form {
                    constant: 0.0,
                    parts: vec![Part { source: word.source, read, coefficient: word.width }],
                    range: between(0.0, most),
                };
                vec![(side(Read::Above(zero), high), LN_2), (side(Read::Below(zero), -low), -LN_2)]
            }
            _ if low < 0.0 => vec![(z.times(-1.0), -LN_2)],
            _ => vec![(z, LN_2)],
        };
        Form::sum(
            sides.into_iter().map(|(side, unit)| self.words.log2(&side.plus(1.0)).times(unit)),
        )
    }

    /// The weighted sum of the bumps for each output.
    fn bumps(&mut self, bumps: &Bumps, inputs: &[Form]) -> Vec<Form> {
        let coordinates: Vec<Form> = match &bumps.rotation {
            Some(rotation) => rotation.iter().map(|row| Form::dot(row, inputs)).collect(),
            None => inputs.to_vec(),
        };
        let axes: Vec<Word> = (0..inputs.len())
            .map(|j| self.axis(&coordinates[j], bumps.centers.iter().map(|center| center[j])))
            .collect();
        let exponent_bits = self.exponent_bits(bumps, &coordinates);
        for (i, center) in bumps.centers.iter().enumerate() {
            let term = |(j, axis): (usize, &Word)| {
                let slope = axis.width * libm::ldexp(bumps.sharpness(i, j), -exponent_bits).sqrt();
                let shift = libm::log2(slope).ceil().clamp(0.0, 31.0) as u32;
                let [center, factor] = [axis.share(center[j]), libm::ldexp(slope, -(shift as i32))]
                    .map(|share| self.words.rounded(share));
                Term {
                    source: axis.source,
                    operand: Operand::Difference,
                    center,
                    shift,
                    factor,
                    negative: false,
                }
            };
            let (gain, finish) = if bumps.normalize {
                (0, competing(i))
            } else {
                (exponent_bits - EXP_BITS, Finish::Exp2)
            };
            let (terms, target) =
                (axes.iter().enumerate().map(term).collect(), self.words.scratch.start + i);
            self.words.steps.push(Step { terms, squares: true, gain, finish, target });
        }
        if !bumps.normalize {
            return bumps
                .weights
                .iter()
                .map(|weights| self.weighted(weights.iter().copied()))
                .collect();
        }
        // The division is done by subtracting logarithms, so the weights are shifted to be non-negative.
        let ranges: Vec<_> = bumps
            .weights
            .iter()
            .map(|row| hull(between(row[0], row[0]), row.iter().copied()))
            .collect();
        let sums = bumps.weights.iter().zip(&ranges).map(|(row, range)| {
            (self.weighted(row.iter().map(|weight| weight - range.low)), range.high - range.low)
        });
        let means = self.over_total(bumps.count(), exponent_bits, sums.collect());
        means.into_iter().zip(ranges).map(|(mean, range)| mean.plus(range.low)).collect()
    }

    /// A coordinate as one word, whose span holds every centre.
    fn axis(&mut self, form: &Form, centers: impl Iterator<Item = f64>) -> Word {
        let span = hull(form.range, centers);
        let holds =
            |word: &Word| word.share(span.low) > -1e-12 && word.share(span.high) < 1.0 + 1e-12;
        let word = form.as_word().filter(holds).or_else(|| self.words.store(form, span).as_word());
        // If the span is empty, the coordinate equals that of every centre, and adds nothing to any distance.
        word.unwrap_or(Word { source: 0, low: span.low, width: 0.0 })
    }

    /// The number of integer bits of a bump's exponent. A term saturates from a quarter of the
    /// exponent's span on. That must only happen to a bump that is negligible against 1, or against
    /// the greatest bump if they are normalized.
    fn exponent_bits(&self, bumps: &Bumps, coordinates: &[Form]) -> i32 {
        let greatest = |(i, center): (usize, &[f64])| {
            let along = |(j, Form { range, .. }): (usize, &Form)| {
                let distance = (range.high - center[j]).max(center[j] - range.low);
                bumps.sharpness(i, j) * distance * distance
            };
            coordinates.iter().enumerate().map(along).sum::<f64>()
        };
        let all = hull(between(f64::INFINITY, 0.0), bumps.centers.iter().enumerate().map(greatest));
        let nearest = if bumps.normalize { all.low } else { 0.0 };
        let octaves = all.high.min(nearest + f64::from(self.words.bits.get()));
        libm::log2(4.0 * octaves).ceil().max(EXP_BITS.into()).min(MOST_EXPONENT_BITS) as i32
    }

    fn softmax(&mut self, logits: &[Form]) -> Vec<Form> {
        let all = hull(
            logits[0].range,
            logits.iter().flat_map(|logit| [logit.range.low, logit.range.high]),
        );
        let exponent_bits =
            libm::log2((all.high - all.low) * LOG2_E).ceil().max(EXP_BITS.into()).min(32.0) as i32;
        for (k, logit) in logits.iter().enumerate() {
            let share = logit.clone().plus(-all.high).times(libm::ldexp(-LOG2_E, -exponent_bits));
            self.words.add_up(&share, competing(k), self.words.scratch.start + k);
        }
        let unit = between(0.0, 1.0);
        let bumps = self
            .words
            .scratch
            .clone()
            .take(logits.len())
            .map(|at| (Form::word(at, unit, unit), 1.0));
        self.over_total(logits.len(), exponent_bits, bumps.collect())
    }

    /// Turns the exponents in the scratch words into bumps, scaled so that the greatest is 1, and
    /// divides each of `sums` by their total. Each sum is paired with an upper bound on its quotient.
    fn over_total(
        &mut self,
        count: usize,
        exponent_bits: i32,
        sums: Vec<(Form, f64)>,
    ) -> Vec<Form> {
        for target in self.words.scratch.clone().take(count) {
            let (shift, factor) = ((exponent_bits - EXP_BITS) as u32, self.words.bits.mask());
            let term = Term {
                source: target,
                operand: Operand::AboveLeast,
                shift,
                factor,
                ..Term::default()
            };
            self.words.steps.push(Step {
                terms: vec![term],
                squares: false,
                gain: 0,
                finish: Finish::Exp2,
                target,
            });
        }
        let total =
            Form { range: between(0.5, count as f64), ..self.weighted((0..count).map(|_| 1.0)) };
        let below = self.words.log2(&total).times(-1.0);
        // All logarithms come first, so that a pipeline need not wait for each.
        let above: Vec<_> = sums
            .iter()
            .map(|(sum, most)| (*most > 0.0).then(|| (self.words.log2(sum), *most)))
            .collect();
        let mut quotient = |(above, most): (Form, f64)| {
            self.words.exp2(&Form::sum([above, below.clone()]), libm::log2(most))
        };

        above.into_iter().map(|above| above.map_or(Form::constant(0.0), &mut quotient)).collect()
    }

    /// A weighted sum of the bumps in the scratch words.
    fn weighted(&self, weights: impl Iterator<Item = f64>) -> Form {
        let unit = between(0.0, 1.0);
        Form::sum(
            self.words
                .scratch
                .clone()
                .zip(weights)
                .map(|(at, weight)| Form::word(at, unit, unit).times(weight)),
        )
    }
}

fn competing(index: usize) -> Finish {
    if index == 0 { Finish::First } else { Finish::Next }
}

fn hull(range: Interval, values: impl IntoIterator<Item = f64>) -> Interval {
    values
        .into_iter()
        .fold(range, |range, value| between(range.low.min(value), range.high.max(value)))
}
