//! IEC 61131-3 Structured Text.

use super::{Backend, Product, Recipe};
use crate::module::{Checks, Module};
use crate::print::{Print, Syntax, digits};
use crate::{Error, SourceFile};

pub const BACKEND: Backend = Backend {
    names: &["st", "structured-text", "plc"],
    has_f32: true,
    has_nan: false,
    has_exp2: false,
    reserved: &[
        include_str!("reserved/st.txt"),
        "work done passed max_error under_test worst_so_far found_value expected_value value_scale \
         own_error nothing",
    ],
    ignores_case: true,
    one_namespace: true,
    product: Product::Unrolled(source),
    testbench: Some(testbench),
    recipe: Recipe {
        steps: &[
            "iec2c -I {matiec} -T . all-units.st",
            "gcc -w -I {matiec}/C driver.c -o bench -lm",
            "./bench",
        ],
        linters: &["blark parse {name}.st"],
        drivers: &[
            ("all-units.st", "{#include \"{name}.st\"}\n{#include \"{name}_tb.st\"}\n"),
            ("driver.c", DRIVER),
        ],
        python_modules: &[],
        install: "matiec (github.com/beremiz/matiec), with its iec2c on PATH, and GCC",
    },
};

/// Runs the C that matiec makes of the testbench.
const DRIVER: &str = r#"#include <stdio.h>
#include "iec_std_lib.h"
#include "accessor.h"
#include "POUS.h"
TIME __CURRENT_TIME;
BOOL __DEBUG;
#include "POUS.c"

int main(void)
{
    static {NAME}_TB bench;
    {NAME}_TB_init__(&bench, 0);
    {NAME}_TB_body__(&bench);
    printf("max_error %.3e %s\n", bench.MAX_ERROR.value, bench.PASSED.value ? "PASS" : "FAIL");
    return !bench.PASSED.value;
}
"#;

/// matiec rejects a literal whose magnitude is outside this range.
const LITERALS: std::ops::RangeInclusive<f64> = 1e-37..=1e38;

struct StructuredText<'a>(&'a Module<'a>);

/// A number of any size: if need be, as an exact product with powers of two.
fn literal(mut value: f64, single: bool) -> String {
    let mut factors = String::new();
    while value != 0.0 && value.is_finite() && !LITERALS.contains(&value.abs()) {
        let power = libm::ldexp(1.0, if value.abs() < 1.0 { -100 } else { 100 });
        value /= power;
        factors += &format!(" * {}", digits(power, single));
    }
    let text = (digits(value, single) + &factors).to_uppercase();
    if factors.is_empty() { text } else { format!("({text})") }
}

impl Syntax for StructuredText<'_> {
    const ASSIGN: &'static str = ":=";
    const COMPOUND: bool = false;
    const COMMENT: [&'static str; 2] = ["(* ", " *)"];
    const FUNCTIONS: [&'static str; 2] = ["EXP", "LN"];
    const IF_BLOCK: Option<[&'static str; 4]> = Some(["IF", " THEN", "ELSE", "END_IF;"]);

    fn literal(&self, value: f64) -> String {
        literal(value, self.0.single)
    }

    fn input(&self, index: usize) -> String {
        self.0.input_ports[index].clone()
    }

    fn set_output(&self, index: usize, value: &str) -> String {
        format!("{} := {value};", self.0.output_ports[index])
    }

    fn shared(&self, place: usize) -> String {
        format!("work[{place}]")
    }

    fn call(&self, helper: usize) -> String {
        format!("done := {}_part{helper}(work := work);", self.0.name)
    }
}

fn source(module: &Module<'_>) -> Result<Vec<SourceFile>, Error> {
    let (st, name, real) = (StructuredText(module), module.name, module.pick("LREAL", "REAL"));
    let header =
        module.header(|j| module.input_ports[j].clone(), |k| module.output_ports[k].clone());
    let mut text = format!("(*\n{}*)\n", st.indented(header, 1));
    let declare = |body| st.declarations(body, 1, |names| format!("{names} : {real};"));
    let mut variables = declare(module.single_body());
    if let Some(len) = module.shared_len() {
        text += &format!("\nTYPE\n    {name}_work : ARRAY [0..{}] OF {real};\nEND_TYPE\n", len - 1);
        variables = format!("    work : {name}_work;\n    done : BOOL;\n");
    }
    for (number, body) in module.helpers() {
        let (variables, body) = (declare(Some(body)), st.helper_body(body, 1));
        text += &format!(
            "\nFUNCTION {name}_part{number} : BOOL\nVAR_IN_OUT\n    work : {name}_work;\nEND_VAR\nVAR\n{variables}END_VAR\n\
             {body}    {name}_part{number} := TRUE;\nEND_FUNCTION\n"
        );
    }
    let ports =
        |ports: &[String]| st.indented(ports.iter().map(|port| format!("{port} : {real};")), 1);
    let (inputs, outputs, body) =
        (ports(module.input_ports), ports(module.output_ports), st.entry_body(module, 1));
    text += &format!(
        "\nFUNCTION_BLOCK {name}\nVAR_INPUT\n{inputs}END_VAR\nVAR_OUTPUT\n{outputs}END_VAR\nVAR\n{variables}END_VAR\n\
         {body}END_FUNCTION_BLOCK\n"
    );
    // The levels are outputs of a function block, because global constants would need a
    // `CONFIGURATION`, which only the user can write.
    let levels = st.constants(module.constants(None), 1, |own| {
        format!("{} : {real} := {}.0;", own.name, own.value)
    });
    if !levels.is_empty() {
        text += &format!(
            "\n(* An instance's outputs are the numbers of the levels. *)\nFUNCTION_BLOCK {name}_levels\nVAR_OUTPUT{levels}END_VAR\n    RETURN;\nEND_FUNCTION_BLOCK\n"
        );
    }
    Ok(vec![module.file(".st", text)])
}

fn testbench(module: &Module<'_>, checks: &Checks) -> SourceFile {
    let (st, name, vectors) = (StructuredText(module), module.name, &checks.vectors);
    let mut lines = Vec::new();
    for (row, (inputs, expected)) in vectors.inputs.iter().zip(&vectors.expected).enumerate() {
        let arguments = module.input_ports.iter().zip(inputs).map(|(port, &x)| {
            format!(
                "{port} := {}",
                if x.is_nan() { "nothing / nothing".into() } else { st.literal(x) }
            )
        });
        lines.push(format!("under_test({});", arguments.collect::<Vec<_>>().join(", ")));
        for (k, port) in module.output_ports.iter().enumerate() {
            let found = format!("{}(under_test.{port})", module.pick("", "REAL_TO_LREAL"));
            let (expected, scale) =
                (literal(expected[k], false), literal(vectors.scale(row, k), false));
            lines.push(format!(
                "max_error := {name}_worst(max_error, {found}, {expected}, {scale});"
            ));
        }
    }
    let nothing = if module.has_gaps() {
        format!(
            "    nothing : {} := 0.0; (* over itself, it is NaN *)\n",
            module.pick("LREAL", "REAL")
        )
    } else {
        String::new()
    };
    let (body, tolerance) = (st.indented(lines, 1), literal(checks.tolerance, false));
    let text = format!(
        "(* Checks {name} against the model that it was exported from. Generated by rbf. *)

FUNCTION {name}_worst : LREAL
VAR_INPUT
    worst_so_far, found_value, expected_value, value_scale : LREAL;
END_VAR
VAR
    own_error : LREAL;
END_VAR
    own_error := ABS(found_value - expected_value) / value_scale;
    IF own_error <= worst_so_far THEN
        {name}_worst := worst_so_far;
    ELSIF own_error > worst_so_far THEN
        {name}_worst := own_error;
    ELSE
        {name}_worst := 1.0E38; (* not a number *)
    END_IF;
END_FUNCTION

(* Call it once, and read its outputs. *)
FUNCTION_BLOCK {name}_tb
VAR_OUTPUT
    passed : BOOL;
    max_error : LREAL;
END_VAR
VAR
    under_test : {name};
{nothing}END_VAR
    max_error := 0.0;
{body}    passed := max_error <= {tolerance};
END_FUNCTION_BLOCK
"
    );
    module.file("_tb.st", text)
}
