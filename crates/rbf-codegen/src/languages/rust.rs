use super::{Backend, Product, Recipe};
use crate::module::{Checks, Module};
use crate::print::{Print, Syntax, digits, logarithm_series};
use crate::program::Function;
use crate::{Error, SourceFile};

pub const BACKEND: Backend = Backend {
    names: &["rust", "rs"],
    has_f32: true,
    has_nan: true,
    has_exp2: false,
    reserved: &[include_str!("reserved/rust.txt"), "lib main"],
    ignores_case: false,
    one_namespace: false,
    product: Product::AnyLayout(source),
    testbench: Some(testbench),
    recipe: Recipe {
        steps: &["rustc --edition 2021 -D warnings --crate-name bench {name}_tb.rs", "./bench"],
        linters: &[
            "clippy-driver --edition 2021 -D warnings --crate-name lint --crate-type lib --emit metadata no-std.rs",
        ],
        drivers: &[("no-std.rs", "#![no_std]\ninclude!(\"{name}.rs\");\n")],
        python_modules: &[],
        install: "Rust (rustup.rs)",
    },
};

/// Lints that an export must allow: a parameter may happen to lie near pi, and the user chooses the name.
const ALLOW: &str = "#[allow(non_snake_case, clippy::approx_constant, clippy::excessive_precision, clippy::pedantic)]";

pub struct Rust<'a> {
    pub module: &'a Module<'a>,
    /// What goes before the names of its own functions.
    pub prefix: String,
}

impl<'a> Rust<'a> {
    fn of(module: &'a Module<'a>) -> Self {
        Self { module, prefix: format!("{}_", module.name) }
    }
}

impl Syntax for Rust<'_> {
    fn literal(&self, value: f64) -> String {
        digits(value, self.module.single)
    }

    fn function(&self, function: Function) -> String {
        format!("{}{}", self.prefix, if function == Function::Exp { "exp" } else { "ln" })
    }

    fn conditional(
        &self,
        test: &str,
        assign: &dyn Fn(&str) -> String,
        value: &str,
        otherwise: Option<&str>,
    ) -> Vec<String> {
        vec![assign(&format!(
            "if {test} {{ {value} }} else {{ {} }}",
            otherwise.unwrap_or_default()
        ))]
    }

    fn declaration(&self, _: bool) -> String {
        "let ".into()
    }

    fn call(&self, helper: usize) -> String {
        format!("{}_part{helper}(&mut s);", self.module.name)
    }
}

fn source(module: &Module<'_>) -> Result<Vec<SourceFile>, Error> {
    let (rust, real) = (Rust::of(module), module.pick("f64", "f32"));
    let mut text = rust.comments(super::c_family::header(module), 0);
    text += &module
        .tables
        .as_ref()
        .map_or_else(|| unrolled(&rust), |tables| crate::tables::rust::source(module, tables));
    let levels = module.constants(None).len();
    for (at, own) in module.constants(Some(0)).iter().enumerate() {
        let (kind, value) = if at < levels {
            (real, rust.literal(own.value as f64))
        } else {
            ("usize", own.value.to_string())
        };
        text += &format!(
            "\n// {}\n#[allow(dead_code, missing_docs)]\npub const {}: {kind} = {value};\n",
            own.meaning, own.full_name
        );
    }
    Ok(vec![module.file(".rs", text)])
}

fn unrolled(rust: &Rust<'_>) -> String {
    let module = rust.module;
    let (name, (m, p), real) = (module.name, module.sizes(), module.pick("f64", "f32"));
    let len = module.shared_len();
    let shared = len.map(|len| format!("    let mut s = [0.0; {len}];\n")).unwrap_or_default();
    let body = rust.entry_body(module, 1);
    let mut text = format!(
        "
/// Evaluates the model. It needs neither `std` nor an allocator.
{ALLOW}
#[must_use]
pub fn {name}(u: &[{real}; {m}]) -> [{real}; {p}] {{
    let mut y = [0.0; {p}];
{shared}{body}    y
}}
"
    );
    for (number, body) in module.helpers() {
        let (len, body) = (len.unwrap_or(0), rust.helper_body(body, 1));
        text += &format!(
            "\n{ALLOW}\n#[inline(never)]\nfn {name}_part{number}(s: &mut [{real}; {len}]) {{\n{body}}}\n"
        );
    }
    if module.operations.exponentials > 0 {
        text += &exp(rust);
    }
    if module.operations.logarithms > 0 {
        text += &ln(rust);
    }
    text
}

fn exp(rust: &Rust<'_>) -> String {
    let Rust { module, prefix } = rust;
    let real = module.pick("f64", "f32");
    let (terms, mantissa, bias, floor) =
        if module.single { (8, 23, 127, 87) } else { (14, 52, 1023, 708) };
    let rounder = rust.literal(((3u64 << (mantissa - 1)) + bias) as f64);
    // ln 2 in two parts, the first so short that its product with a whole number is exact.
    let high = 0.693359375;
    let (log2_e, low) =
        (rust.literal(std::f64::consts::LOG2_E), rust.literal(2.1219444005469057e-4));
    let series = rust.horner("r", (0..terms).map(|n| 1.0 / (1..=n).product::<u64>() as f64));
    format!(
        "
/// `exp(x)` for `x <= 0`, which `core` lacks.
{ALLOW}
fn {prefix}exp(x: {real}) -> {real} {{
    if x < -{floor}.0 {{
        return 0.0;
    }}
    // x = k ln 2 + r. The addition rounds k, and leaves its exponent field in the low bits.
    let shifted = x * {log2_e} + {rounder};
    let k = shifted - {rounder};
    let r = (x - k * {high}) + k * {low};
{series}    p * {real}::from_bits(shifted.to_bits() << {mantissa})
}}
"
    )
}

pub fn ln(rust: &Rust<'_>) -> String {
    let Rust { module, prefix } = rust;
    let real = module.pick("f64", "f32");
    let mantissa = module.pick("52", "23");
    let series = rust.horner("square", logarithm_series(module.single));
    format!(
        "
/// `ln(x)` for `x >= 1`, which `core` lacks.
{ALLOW}
fn {prefix}ln(x: {real}) -> {real} {{
    if x.is_nan() {{
        return x;
    }}
    // x = 2^k m, with m near 1.
    let k = (x.to_bits() - core::{real}::consts::FRAC_1_SQRT_2.to_bits()) >> {mantissa};
    let m = {real}::from_bits(x.to_bits() - (k << {mantissa}));
    let z = (m - 1.0) / (m + 1.0);
    let square = z * z;
{series}    k as {real} * core::{real}::consts::LN_2 + z * p
}}
"
    )
}

fn testbench(module: &Module<'_>, checks: &Checks) -> SourceFile {
    let (name, (m, p), layout, tolerance) =
        (module.name, module.sizes(), Checks::LAYOUT, checks.tolerance);
    let rows = checks.rows(|x| if x.is_nan() { "f64::NAN".into() } else { digits(x, false) }, ", ");
    let (count, rows) =
        (rows.len(), Rust::of(module).indented(rows.iter().map(|row| format!("[{row}],")), 1));
    let (narrow, widen) = (module.pick("", " as f32"), module.pick("y", "y.map(f64::from)"));
    let text = format!(
        r#"// Checks {name} against the model that it was exported from. Generated by rbf.

#[path = "{name}.rs"]
mod model;

/// {layout}
#[allow(clippy::approx_constant)]
static VECTORS: [[f64; {m} + 2 * {p}]; {count}] = [
{rows}];

fn main() {{
    let mut worst = 0.0f64;
    for row in &VECTORS {{
        let y = model::{name}(&std::array::from_fn(|j| row[j]{narrow}));
        for (k, found) in {widen}.into_iter().enumerate() {{
            let expected = row[{m} + k];
            if found.is_nan() != expected.is_nan() {{
                worst = f64::INFINITY;
            }}
            worst = worst.max((found - expected).abs() / row[{m} + {p} + k]);
        }}
    }}
    let passed = worst <= {tolerance:e};
    println!("max_error {{worst:.3e}} {{}}", if passed {{ "PASS" }} else {{ "FAIL" }});
    std::process::exit(i32::from(!passed));
}}
"#
    );
    module.file("_tb.rs", text)
}
