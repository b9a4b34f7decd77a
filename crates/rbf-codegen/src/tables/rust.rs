//! The loops in Rust.

use super::text::Text;
use super::{MOST_LANES, Routine, Step, Tables};
use crate::languages::rust::{Rust, ln};
use crate::module::Module;
use crate::print::Print;

pub fn source(module: &Module<'_>, tables: &Tables) -> String {
    let rust = Rust { module, prefix: String::new() };
    let mut text = Text::new(module, &rust, tables, include_str!("routines.rs.txt"));
    text.words.push(("REAL", module.pick("f64", "f32").into()));
    let [has_power, has_exp, has_ln, _] = tables.needs();
    let helpers = [("lanes", true), ("exp2", has_power), ("exp", has_exp)];
    let mut body: String = helpers
        .into_iter()
        .filter(|helper| helper.1)
        .map(|(helper, _)| text.section(helper, &[], &[]))
        .collect();
    body += &(if has_ln { ln(&rust) } else { String::new() } + &text.routines(""));

    let call = |routine: usize, operand: &dyn Fn(usize) -> String| {
        let operands: String = (0..tables.routines[routine].operands()[1])
            .map(|at| format!(", {}", operand(at)))
            .collect();
        format!("{}(t, w{operands})", tables.name_of(routine))
    };
    let case = |(at, routine): (usize, &Routine)| {
        format!(
            "{at} => ({}, &s[{}..]),",
            call(at, &|operand| format!("s[{}] as usize", operand + 1)),
            1 + routine.operands()[1]
        )
    };
    let direct =
        |step: &Step| format!("t = {};", call(step.routine, &|at| step.operands[at].to_string()));
    let calls = tables.steps.iter().filter(|_| tables.list_bits().is_none()).map(direct);
    let results = format!(
        "[{}]",
        tables.outputs.iter().map(|place| format!("w[{place}]")).collect::<Vec<_>>().join(", ")
    );
    let words = [
        ("TABLE_LEN", (tables.constant_count() + MOST_LANES).to_string()),
        ("CASES", rust.indented(tables.routines.iter().enumerate().map(case), 3)),
        ("CALLS", rust.indented(calls.chain([results]), 1)),
    ];
    body += &text.section("row", &[], &[&words[..], &text.arrays(1, MOST_LANES)].concat());
    text.section(
        "entry",
        &[],
        &[("BODY", rust.indented(body.trim_start().lines().map(String::from), 1))],
    )
}
