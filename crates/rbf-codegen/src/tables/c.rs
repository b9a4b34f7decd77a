//! The loops in C and in C++.

use super::text::Text;
use super::{Routine, Step, Tables};
use crate::languages::c_family::CFamily;
use crate::module::Module;
use crate::print::Print;

/// How functions are declared, which is where C and C++ differ.
pub struct Linkage {
    /// The keywords before a routine that may be inlined, before one that may not, and before the
    /// functions for a row and a batch.
    pub words: [&'static str; 3],
    /// The name of the function for a row.
    pub row: String,
}

/// Three pieces of source: the includes and macros, the routines with the function for a row, and
/// the function for a batch.
pub fn source(
    module: &Module<'_>,
    tables: &Tables,
    Linkage { words: [inline, apart, entry], row }: Linkage,
) -> [String; 3] {
    let (name, prefix) = (module.name, format!("{}_", module.name));
    let c = CFamily {
        single: module.single,
        affixes: [&prefix, ""],
        logarithm: "ln",
        helper: &|_| String::new(),
    };
    let mut text = Text::new(module, &c, tables, include_str!("routines.c.txt"));
    let list_word = ["byte", "word", "dword"][tables.list_bits().unwrap_or(8) / 16];
    let words = [
        ("LINKAGE", inline),
        ("APART", apart),
        ("ROW_LINKAGE ", entry),
        ("ROW", &row),
        ("REAL", c.real()),
        ("LIST_WORD", list_word),
        ("VECTORS", module.pick("8", "4")),
    ];
    text.words.extend(words.map(|(word, value)| (word, value.to_owned())));
    text.words.push(("BITS", module.pick("uint64_t", "uint32_t").into()));

    let has_sums = tables
        .routines
        .iter()
        .any(|routine| routine.section().1.iter().any(|word| ["sum", "mean"].contains(word)));
    let helpers =
        ["exp2", "exp", "ln"].into_iter().zip(tables.needs()).chain([("total", has_sums)]);
    let mut body: String = helpers
        .filter(|helper| helper.1)
        .map(|(helper, _)| text.section(helper, &[], &[]))
        .collect();
    body += &text.routines(&prefix);

    let call = |routine: usize, operand: &dyn Fn(usize) -> String| {
        let [places, all] = tables.routines[routine].operands();
        let operands: String = (0..all)
            .map(|at| format!(", {}{}", if at < places { "w + " } else { "" }, operand(at)))
            .collect();
        format!("t = {name}_{}(t{operands});", tables.name_of(routine))
    };
    let case = |(at, routine): (usize, &Routine)| {
        let label =
            if at + 1 == tables.routines.len() { "default".into() } else { format!("case {at}") };
        format!(
            "{label}: {} s += {}; break;",
            call(at, &|operand| format!("RBF_STEP(s, {})", operand + 1)),
            1 + routine.operands()[1]
        )
    };
    let direct = |step: &Step| call(step.routine, &|at| step.operands[at].to_string());
    let calls = tables.steps.iter().filter(|_| tables.list_bits().is_none()).map(direct);
    let results = tables
        .output_runs()
        .into_iter()
        .map(|[from, to, count]| format!("{name}_copy(t, w + {from}, y + {to}, {count});"));
    let words = [
        ("TABLE_LEN", tables.constant_count().to_string()),
        ("CASES", c.indented(tables.routines.iter().enumerate().map(case), 2)),
        ("CALLS", c.indented(calls.chain(results), 1)),
    ];
    body += &text.section("row", &[], &[&words[..], &text.arrays(2, 1)].concat());
    let macros = format!(
        "#include <stddef.h>\n#include <stdint.h>\n#include <string.h>\n{}",
        text.section("macros", &[], &[])
    );
    [macros, body, text.section("batch", &[], &[])]
}

/// Undefines the macros, so that another export in the same translation unit can define its own.
pub const UNDEFINE: &str = "
#undef RBF_LANES
#undef RBF_ROUTINE
#undef RBF_EACH
#undef RBF_FLASH
#undef RBF_AT
#undef RBF_STEP
";
