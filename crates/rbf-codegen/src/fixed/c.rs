//! The integer C: three routines that work through one constant table.

use super::lower::lower;
use super::{Design, Finish, Function, Machine, Operand, Step, Term, Vector, WordBits};
use crate::header::constants;
use crate::languages::c::interface;
use crate::languages::c_family::CFamily;
use crate::print::{Print, filled, section};
use crate::{Error, Export, Footprint, Language, Options, Testbench};
use rbf_core::Network;

const TEXT: &str = include_str!("routines.c.txt");
/// The flash that all routines take on a Cortex-M0 or M4, and the stack for their frames, in bytes.
/// `cargo xtask bench cortex` checks them.
const CODE: Footprint = Footprint { flash: 1600, stack: 184 };

/// The C routine that carries out a step. One call of `Bumps` or `Rebase` does a whole run of steps.
#[derive(Clone, Copy, PartialEq)]
enum Routine {
    Sum,
    Bumps,
    Rebase,
}

impl Routine {
    fn of(step: &Step) -> Self {
        match step.terms[0].operand {
            _ if step.squares => Self::Bumps,
            Operand::AboveLeast => Self::Rebase,
            _ => Self::Sum,
        }
    }
}

/// The words that the routines read, laid out as `routines.c.txt` says.
fn table(machine: &Machine) -> Vec<u32> {
    let factor = |term: &Term| term.factor | u32::from(term.negative) << 5 | term.shift;
    let is_same_call = |a: &Step, b: &Step| {
        Routine::of(a) != Routine::Sum
            && Routine::of(a) == Routine::of(b)
            && b.target == a.target + 1
    };
    let mut table = Vec::new();
    for steps in machine.steps.chunk_by(is_same_call) {
        let (Step { terms, gain, finish, target, .. }, routine) =
            (&steps[0], Routine::of(&steps[0]));
        let function = [Finish::Exp2, Finish::Log2]
            .iter()
            .position(|own| own == finish)
            .map_or(0, |at| at + 1);
        let up =
            if routine == Routine::Rebase { terms[0].shift } else { gain.max(&0).unsigned_abs() };
        table.push(
            routine as u32 | (function as u32) << 2 | up << 8 | gain.min(&0).unsigned_abs() << 16,
        );
        match routine {
            Routine::Sum => {
                let is_bump = |(term, at): &(&Term, usize)| {
                    (term.source, term.operand, term.center, term.shift)
                        == (*at, Operand::Difference, 0, 0)
                };
                let (bumps, others) = terms
                    .split_at(terms.iter().zip(machine.inputs.len()..).take_while(is_bump).count());
                table.extend([*target, bumps.len(), others.len()].map(|count| count as u32));
                table.extend(bumps.iter().map(factor));
                table.extend(others.iter().flat_map(|term| {
                    [term.source as u32, term.center | term.operand as u32, factor(term)]
                }));
            }
            Routine::Bumps => {
                table.extend(
                    [steps.len(), terms.len()]
                        .into_iter()
                        .chain(terms.iter().map(|term| term.source))
                        .map(|at| at as u32),
                );
                table.extend(
                    steps
                        .iter()
                        .flat_map(|step| &step.terms)
                        .flat_map(|term| [term.center, factor(term)]),
                );
            }
            Routine::Rebase => table.push(steps.len() as u32),
        }
    }
    table
}

fn segments(machine: &Machine, function: Function) -> Vec<u32> {
    let finish = if function == Function::Exp2 { Finish::Exp2 } else { Finish::Log2 };
    let used = function.table().iter().filter(|_| machine.uses(finish));
    used.flat_map(|own| [own.value, own.slope << 16 | own.bend]).collect()
}

/// The footprint of a model's integer C, which is the same for every word length.
pub fn footprint_of(network: &Network) -> Result<Footprint, Error> {
    Ok(footprint(&lower(network, WordBits::MOST)?))
}

fn footprint(machine: &Machine) -> Footprint {
    let words = table(machine).len()
        + segments(machine, Function::Exp2).len()
        + segments(machine, Function::Log2).len();
    Footprint { flash: CODE.flash + 4 * words, stack: CODE.stack + 4 * machine.words }
}

pub fn export(network: &Network, language: Language, options: &Options) -> Result<Export, Error> {
    let design = Design::new(network, language, options)?;
    let (machine, name) = (design.machine(), design.name());
    let (bits, m, p) = (machine.bits, machine.inputs.len(), machine.outputs.len());
    let c = CFamily { single: false, affixes: ["", ""], logarithm: "", helper: &|_| String::new() };
    let header =
        c.comments(design.header(|j| format!("u[{j}]"), |k| format!("y[{k}]"), "INT32_MIN"), 0);
    let hexadecimal = |words: Vec<u32>| {
        let line = |words: &[u32]| {
            words.iter().map(|word| format!("{word:#010X}u,")).collect::<Vec<_>>().join(" ")
        };
        c.indented(words.chunks(8).map(line), 1)
    };
    let has = |routine| machine.steps.iter().any(|step| Routine::of(step) == routine);
    let conditions = [
        (if bits.get() > 16 { "wide" } else { "narrow" }, true),
        ("exp2", machine.uses(Finish::Exp2)),
        ("log2", machine.uses(Finish::Log2)),
        ("bumps", has(Routine::Bumps)),
        ("rebase", has(Routine::Rebase)),
    ];
    let holds: Vec<_> = conditions.iter().filter(|own| own.1).map(|own| own.0).collect();
    let mut words = vec![
        ("NAME", name.to_owned()),
        ("INPUTS", m.to_string()),
        ("OUTPUTS", p.to_string()),
        ("WORDS", machine.words.to_string()),
        ("SPARE", (32 - bits.get()).to_string()),
        ("MOST", bits.greatest_code().to_string()),
        ("MASK", format!("{:#X}u", bits.mask())),
        ("HALF", format!("{:#X}u", bits.half())),
        ("TABLE", hexadecimal(table(machine))),
        ("EXP2", hexadecimal(segments(machine, Function::Exp2))),
        ("LOG2", hexadecimal(segments(machine, Function::Log2))),
    ];
    let has_curve = machine.uses(Finish::Exp2) || machine.uses(Finish::Log2);
    let sections = ["start"]
        .into_iter()
        .chain(has_curve.then_some("curve"))
        .chain(holds[1..].iter().copied())
        .chain(["end"]);
    let body: String = sections.map(|own| filled(section(TEXT, own), &holds, &words)).collect();

    let upper = name.to_uppercase();
    let scale = |side: &str, ports: &[super::Port]| {
        let list = |of: &dyn Fn(&super::Port) -> String| {
            ports.iter().map(of).collect::<Vec<_>>().join(", ")
        };
        let (offsets, fractions) = (
            list(&|port| crate::print::digits(port.offset, false)),
            list(&|port| port.fraction.to_string()),
        );
        format!(
            "#define {upper}_{side}_OFFSETS {{{offsets}}}\n#define {upper}_{side}_FRACTIONS {{{fractions}}}\n"
        )
    };
    let preamble = format!(
        "\n#include <stdint.h>\n\n// The scales above, to initialize arrays with: value = offset + code / 2^fraction.\n{}{}",
        scale("U", &machine.inputs),
        scale("Y", &machine.outputs)
    );
    let signature = format!("void {name}(const int32_t u[{m}], int32_t y[{p}]);\n");
    let mut files = vec![
        (".c".into(), format!("{header}\n{body}")),
        (
            ".h".into(),
            interface(&c, &header, name, &preamble, constants(network, name, Some(0)), &signature),
        ),
    ];
    if options.testbench != Testbench::None {
        let row = |Vector { inputs, outputs }: &Vector| {
            let code =
                |&code: &i32| if code == i32::MIN { "INT32_MIN".into() } else { code.to_string() };
            format!(
                "{{{}}},",
                inputs.iter().chain(outputs).map(code).collect::<Vec<_>>().join(", ")
            )
        };
        words.push(("VECTORS", c.indented(design.vectors(options.testbench)?.iter().map(row), 1)));
        files.push(("_tb.c".into(), filled(section(TEXT, "testbench"), &[], &words)));
    }
    let footprint = Some(footprint(machine));
    Ok(Export { footprint, ..design.into_export(files) })
}
