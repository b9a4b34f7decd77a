use super::c_family::{self, CFamily, LIBRARY_WORDS, OWN_WORDS};
use super::{Backend, Product, Recipe};
use crate::header::Constant;
use crate::module::{Checks, Module};
use crate::print::Print;
use crate::tables::{self, c::Linkage};
use crate::{Error, SourceFile};

pub const BACKEND: Backend = Backend {
    names: &["c"],
    has_f32: true,
    has_nan: true,
    has_exp2: true,
    reserved: &[LIBRARY_WORDS, OWN_WORDS, include_str!("reserved/c_headers.txt")],
    ignores_case: false,
    one_namespace: false,
    product: Product::AnyLayout(source),
    testbench: Some(testbench),
    recipe: Recipe {
        steps: &[
            "gcc -std=c99 -O2 -Wall -Wextra -Wpedantic -Wdouble-promotion -Werror {name}.c {name}_tb.c -o bench -lm",
            "./bench",
        ],
        linters: &[],
        drivers: &[],
        python_modules: &[],
        install: "GCC (Debian: gcc)",
    },
};

pub fn source(module: &Module<'_>) -> Result<Vec<SourceFile>, Error> {
    let (name, (m, p)) = (module.name, module.sizes());
    let affixes = ["", module.pick("", "f")];
    let c = CFamily {
        single: module.single,
        affixes,
        logarithm: "log",
        helper: &|number| format!("{name}_part{number}"),
    };
    let (real, header) = (c.real(), c.comments(c_family::header(module), 0));
    let signature = format!("void {name}(const {real} u[{m}], {real} y[{p}])");
    let mut text = format!("{header}\n#include \"{name}.h\"\n\n");
    let (mut batch, double_check) = (String::new(), module.pick(c_family::DOUBLE_CHECK, ""));
    if let Some(tables) = &module.tables {
        let linkage = Linkage { words: ["static inline", "static", ""], row: name.into() };
        let [macros, body, for_rows] = tables::c::source(module, tables, linkage);
        text.extend([&macros, double_check, &body, &for_rows, tables::c::UNDEFINE]);
        batch = format!(
            "\n// The same for some rows, which follow one another in u and in y.\nvoid {name}_batch(const {real} *u, {real} *y, size_t rows);\n"
        );
    } else {
        let len = module.shared_len();
        text.extend([
            "#include <math.h>\n",
            double_check,
            if len.is_some() { c_family::NOINLINE } else { "" },
        ]);
        for (number, body) in module.helpers() {
            text += &format!(
                "\nstatic RBF_NOINLINE void {name}_part{number}({real} *s)\n{{\n{}}}\n",
                c.helper_body(body, 1)
            );
        }
        let shared = len.map(|len| format!("    {real} s[{len}];\n")).unwrap_or_default();
        text += &format!("\n{signature}\n{{\n{shared}{}}}\n", c.entry_body(module, 1));
    }
    let includes = if batch.is_empty() { "" } else { "\n#include <stddef.h>\n" };
    let declarations = format!("{signature};\n{batch}");
    let interface =
        interface(&c, &header, name, includes, module.constants(Some(0)), &declarations);
    Ok(vec![module.file(".c", text), module.file(".h", interface)])
}

/// The `.h` file. `preamble` goes before the constants.
pub fn interface(
    c: &CFamily<'_>,
    header: &str,
    name: &str,
    preamble: &str,
    constants: Vec<Constant>,
    declarations: &str,
) -> String {
    let constants =
        c.constants(constants, 0, |own| format!("#define {} {}", own.full_name, own.value));
    format!(
        r#"{header}
#ifndef RBF_{name}_H
#define RBF_{name}_H
{preamble}{constants}
#ifdef __cplusplus
extern "C" {{
#endif

{declarations}
#ifdef __cplusplus
}}
#endif

#endif
"#
    )
}

fn testbench(module: &Module<'_>, checks: &Checks) -> SourceFile {
    let (name, (m, p), real) = (module.name, module.sizes(), module.pick("double", "float"));
    let usage = [format!("{real} rbf_u[{m}], rbf_y[{p}];"), format!("{name}(rbf_u, rbf_y);")];
    module.file("_tb.c", c_family::testbench(module, checks, ".h", usage))
}
