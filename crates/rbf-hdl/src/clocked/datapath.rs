//! The pipeline that does what `Machine::run` does: lanes of terms, their sum, and a function of it.

use super::bits::{Bits, constant, join, ones, width_for, zeros};
use super::circuit::{Circuit, Staged, packed, signal, width_of};
use super::program::{Depths, LOAD, Program};
use rbf_codegen::fixed::{Finish, Function, Operand};

/// What the pipeline and the handshakes tell each other.
pub struct Ends {
    /// 1 for the clock in which a row of inputs has been taken in, which starts the program.
    pub start: Bits,
    /// The word of the next input.
    pub input: Bits,
}

/// Whether the next input is taken in this clock.
pub fn loads() -> Bits {
    signal("loads", 1)
}

/// Whether a word is written in this clock, its address and its value.
pub fn written(program: &Program<'_>) -> [Bits; 3] {
    [("writes", 1), ("address", program.address_width()), ("result", 32)]
        .map(|(name, width)| signal(name, width))
}

/// Adds the pipeline to a circuit, and returns the clock, from the start, in which it writes the last output.
pub fn build(c: &mut Circuit, program: &Program<'_>, Ends { start, input }: Ends) -> usize {
    c.comment("The sequencer issues one row of the program a clock, after the pause that the row asks for.");
    let (layout, counter_width) = (program.control_layout(), width_for(program.len() - 1));
    let [running, counter, paused, upcoming] =
        [("running", 1), ("counter", counter_width), ("paused", 6), ("upcoming", counter_width)]
            .map(|(name, width)| signal(name, width));
    let control = c.memory("control", (width_of(layout), program.len()), upcoming.clone(), 0);
    let [pause, first, last, squares, finish, up, down, target] = c.fields(&control, "", layout);
    let issues = c.now("issues", [&pause], |[pause]| running.clone() & paused.equals(pause)).flag();
    let ends = c.wire("ends", issues.bits() & counter.is(program.len() - 1));
    let following =
        issues.bits().choose(counter.clone() + constant(counter_width, 1), counter.clone());
    c.wire(
        "upcoming",
        (super::circuit::reset() | ends.clone()).choose(zeros(counter_width), following),
    );
    c.drive(&counter, upcoming.clone());
    c.drive_from_reset(&running, start | (running.clone() & !ends));
    c.drive(&paused, (issues.bits() | !running).choose(zeros(6), paused.clone() + constant(6, 1)));
    c.wire("loads", issues.bits() & finish.bits().is(LOAD));

    let mut terms: Vec<Staged> =
        (0..program.lanes).map(|at| lane(c, program, at, &upcoming, &squares)).collect();
    c.comment("The terms of a step are added up, shifted by its gain, and saturated to a word.");
    for level in 1..width_for(2 * program.lanes - 1) {
        let pair = |(at, pair): (usize, &[Staged])| match pair {
            [a, b] => c.next(&format!("pair{level}x{at}"), [a, b], |[a, b]| {
                let width = a.width.max(b.width) + 1;
                a.extended(width) + b.extended(width)
            }),
            _ => pair[0].clone(),
        };
        terms = terms.chunks(2).enumerate().map(pair).collect();
    }
    let width = program.sum_width().max(terms[0].width);
    let earlier = Staged::new("sum", width, terms[0].stage + 1).bits();
    let sum = c.next("sum", [&terms[0], &first, &issues], |[term, first, issues]| {
        issues.choose(first.choose(zeros(width), earlier.clone()) + term.extended(width), earlier)
    });
    let lowered = c.next("lowered", [&sum, &down], |[sum, down]| {
        sum.top(1).choose(zeros(width - 1), sum.bottom(width - 1).shifted_down(down))
    });
    let total = c.next("total", [&lowered, &up], |[lowered, up]| {
        let (word, above) = (lowered.bottom(32), lowered.top(width - 33));
        (!above.is(0) | word.overflows(up.clone())).choose(ones(32), word.shifted_up(up))
    });
    let is_done = c.now("done", [&issues, &last, &total], |[issues, last, _]| issues & last).flag();

    let is = |finish: &Bits, kind: Finish| finish.is(kind as usize);
    keep_least(c, &total, &finish, &is_done);

    let is_log = c.now("is_log", [&finish, &total], |[finish, _]| is(&finish, Finish::Log2));
    let is_function = c.now("is_function", [&finish, &is_log], |[finish, is_log]| {
        is(&finish, Finish::Exp2) | is_log
    });
    let value = function(c, program, &total, &is_log);
    let has_value = c
        .now("has_value", [&is_done, &is_function], |[done, is_function]| done & is_function)
        .flag();

    c.comment("One word is written a clock: an input, a total, or a function of one.");
    let sources = [
        [loads(), target.bits(), input],
        [c.at(&has_value, value.stage), c.at(&target, value.stage), value.bits()],
        [is_done.bits() & !is_function.bits(), c.at(&target, total.stage), total.bits()],
    ];
    let [writes, address, result] = written(program);
    c.drive_from_reset(
        &writes,
        sources[0][0].clone() | sources[1][0].clone() | sources[2][0].clone(),
    );
    for (at, register) in [(1, &address), (2, &result)] {
        let later = sources[1][0].choose(sources[1][at].clone(), sources[2][at].clone());
        c.drive(register, sources[0][0].choose(sources[0][at].clone(), later));
    }
    (0..program.lanes).for_each(|at| c.write(&format!("lane{at}_word"), written(program)));

    let (rom, last_write) =
        program.schedule(&Depths { load: 1, store: total.stage + 1, function: value.stage + 1 });
    c.fill("control", rom);
    last_write
}

/// Keeps the running minimum `least` for `Finish::First` and `Finish::Next`. Comparing and storing
/// in one clock would be the core's critical path, so they take two. Each total is therefore also
/// compared with the previous one, which may not have reached `least` yet.
fn keep_least(c: &mut Circuit, total: &Staged, finish: &Staged, is_done: &Staged) {
    let (least, before) = (signal("least", 32), c.at(total, total.stage + 1));
    let [under_least, under_before] =
        [("under_least", least.clone()), ("under_before", before.clone())].map(|(name, other)| {
            let margin = c.now(&format!("{name}_by"), [total], |[total]| {
                total.widened(33) - other.widened(33)
            });
            c.next(name, [&margin], |[margin]| margin.top(1))
        });
    let was_kept = signal("was_least", 1);
    let is_kept = c.now(
        "is_least",
        [&under_least, &under_before, finish, is_done],
        |[under_least, under_before, finish, is_done]| {
            let is_lower = was_kept.choose(under_before, under_least);
            is_done
                & (finish.is(Finish::First as usize)
                    | (finish.is(Finish::Next as usize) & is_lower))
        },
    );
    c.drive(&was_kept, is_kept.bits());
    c.drive(&least, is_kept.bits().choose(before, least.clone()));
}

/// Builds one lane, which computes one term per clock as a signed number of 33 bits.
fn lane(
    c: &mut Circuit,
    program: &Program<'_>,
    at: usize,
    upcoming: &Bits,
    squares: &Staged,
) -> Staged {
    c.comment("A lane reads its own copy of the words, and makes factor * ((word - center) << shift), or its square.");
    let (layout, bits) = (program.term_layout(), program.machine.bits().get());
    let name = |own: &str| format!("lane{at}_{own}");
    let row = c.memory(&name("row"), (width_of(layout), program.len()), upcoming.clone(), 0);
    c.fill(&name("row"), program.terms(at));
    let [source, kind, center, shift, factor, negative] = c.fields(&row, &name(""), layout);
    let is = |kind: &Bits, operand: Operand| kind.is(operand as usize);

    let word = c.memory(&name("word"), (32, program.machine.word_count()), source.bits(), 1);
    let origin = c.next(&name("origin"), [&kind, &center], |[kind, center]| {
        is(&kind, Operand::AboveLeast).choose(signal("least", 32), center.padded(32))
    });
    let difference = c.next(&name("difference"), [&word, &origin], |[word, origin]| {
        word.widened(33) - origin.widened(33)
    });
    let magnitude = c.next(&name("magnitude"), [&difference, &kind], |[difference, kind]| {
        let below = is(&kind, Operand::Excess).choose(zeros(32), zeros(32) - difference.bottom(32));
        is(&kind, Operand::Constant)
            .choose(ones(32), difference.top(1).choose(below, difference.bottom(32)))
    });
    let sign =
        c.next(&name("sign"), [&difference, &kind, &negative], |[difference, kind, negative]| {
            is(&kind, Operand::Constant).choose(negative.clone(), negative ^ difference.top(1))
        });
    let shifted = c.next(&name("shifted"), [&magnitude, &shift], |[magnitude, shift]| {
        magnitude.shifted_up(shift)
    });
    let is_far =
        c.next(&name("far"), [&magnitude, &shift], |[magnitude, shift]| magnitude.overflows(shift));
    let operand = c.next(&name("operand"), [&shifted, &is_far], |[shifted, is_far]| {
        is_far.choose(ones(bits), shifted.top(bits))
    });

    // The product of two words is that of their top halves, plus the top of two cross products.
    let low = bits - 16;
    let partial = |c: &mut Circuit, own: &str, [a, b]: [&Staged; 2], is_cross: bool| {
        c.next(&name(own), [a, b], |[a, b]| {
            a.top(16).times(if is_cross { b.bottom(low) } else { b.top(16) })
        })
    };
    let mut product = partial(c, "high", [&operand, &factor], false);
    if low > 0 {
        let crosses = [
            partial(c, "left", [&operand, &factor], true),
            partial(c, "right", [&factor, &operand], true),
        ];
        product =
            c.now(&name("product"), [&product, &crosses[0], &crosses[1]], |[high, left, right]| {
                high + (left.top(16).widened(17) + right.top(16).widened(17)).widened(32)
            });
    }
    let rounded = c.next(&name("rounded"), [&product], |[product]| {
        product.top(bits) + product.slice(31 - bits, 1).widened(bits)
    });
    let kept = c.next(&name("kept"), [&product], |[product]| product);
    let signed = c.next(&name("signed"), [&kept, &sign], |[kept, sign]| {
        sign.choose(zeros(33) - kept.widened(33), kept.widened(33))
    });
    let mut square = partial(c, "high_square", [&rounded, &rounded], false);
    if low > 0 {
        let cross = partial(c, "cross", [&rounded, &rounded], true);
        square = c.now(&name("square"), [&square, &cross], |[high, cross]| {
            high + cross.top(16).padded(17).widened(32)
        });
    }
    c.next(
        &name("term"),
        [&square, &signed, squares, &is_far],
        |[square, signed, squares, is_far]| {
            squares.choose(is_far.choose(ones(32), square).widened(33), signed)
        },
    )
}

/// `Finish::Exp2` or `Finish::Log2` of a total.
fn function(c: &mut Circuit, program: &Program<'_>, total: &Staged, is_log: &Staged) -> Staged {
    c.comment("The exponential and the logarithm: a whole number of octaves, and a parabola from a table for the rest.");
    let has_log = program.machine.uses(Finish::Log2);
    let mut fraction = c.now("fraction", [total], |[total]| total.slice(4, 23));
    let mut octaves = c.now("octaves", [total], |[total]| total.top(5));
    if has_log {
        // Count leading zeros by binary search: shift the word up until its top bit is set. Each
        // shift gives one bit of the count.
        let (mut word, mut moves) = (total.clone(), Vec::new());
        for places in [16, 8, 4, 2, 1] {
            let is_empty =
                c.now(&format!("empty{places}"), [&word], |[word]| word.top(places).is(0));
            let moved = |[word, is_empty]: [Bits; 2]| {
                is_empty.choose(word.bottom(32 - places).padded(32), word)
            };
            let name = format!("moved{places}");
            word = if [8, 2].contains(&places) {
                c.next(&name, [&word, &is_empty], moved)
            } else {
                c.now(&name, [&word, &is_empty], moved)
            };
            moves.push(is_empty);
        }
        fraction =
            c.now("either_fraction", [is_log, &word, &fraction], |[is_log, word, fraction]| {
                is_log.choose(word.slice(8, 23), fraction)
            });
        let count = join(moves.iter().map(|own| c.at(own, word.stage)).collect::<Vec<_>>());
        octaves = c.now("either_octaves", [is_log, &octaves, &word], |[is_log, octaves, _]| {
            is_log.choose(count, octaves)
        });
    }
    let layout = [("bend", 8), ("slope", 16), ("value", 32)];
    let functions = &[Function::Exp2, Function::Log2][..1 + usize::from(has_log)];
    let content: Vec<u128> = functions
        .iter()
        .flat_map(|function| function.table())
        .map(|own| packed(layout, [own.bend, own.slope, own.value].map(|field| field as usize)))
        .collect();
    let which = if has_log { c.at(is_log, fraction.stage) } else { zeros(0) };
    let segment = c.memory(
        "segment",
        (width_of(layout), content.len()),
        join([which, fraction.bits().top(7)]),
        fraction.stage + 1,
    );
    c.fill("segment", content);
    let [bend, slope, value] = c.fields(&segment, "segment_", layout);
    let within = c.now("inner", [&fraction], |[fraction]| fraction.bottom(16));
    let bent = c.next("bent", [&within, &bend], |[within, bend]| within.times(bend));
    let chord = c.next("chord", [&slope, &bent], |[slope, bent]| slope - bent.top(8).widened(16));
    let drop = c.next("drop", [&within, &chord], |[within, chord]| within.times(chord));
    let curve = c.next("curve", [&value, &drop], |[value, drop]| value - drop.top(25).widened(32));
    let power = c.now("power", [&curve, &octaves], |[curve, octaves]| {
        curve.top(program.machine.bits().get()).shifted_down(octaves)
    });
    c.next("function", [&power, &curve, &octaves, is_log], |[power, curve, octaves, is_log]| {
        let logarithm = join([octaves.widened(6) + curve.top(1).widened(6), curve.slice(5, 26)]);
        if has_log { is_log.choose(logarithm, power.padded(32)) } else { power.padded(32) }
    })
}
