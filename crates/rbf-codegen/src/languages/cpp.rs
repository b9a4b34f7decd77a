use super::c_family::{self, CFamily, LIBRARY_WORDS, OWN_WORDS};
use super::{Backend, Product, Recipe};
use crate::module::{Checks, Module};
use crate::print::Print;
use crate::tables::{self, c::Linkage};
use crate::{Error, SourceFile};

pub const BACKEND: Backend = Backend {
    names: &["cpp", "c++"],
    has_f32: true,
    has_nan: true,
    has_exp2: true,
    reserved: &[LIBRARY_WORDS, OWN_WORDS],
    ignores_case: false,
    one_namespace: false,
    product: Product::AnyLayout(source),
    testbench: Some(testbench),
    recipe: Recipe {
        steps: &[
            "g++ -std=c++11 -O1 -Wall -Wextra -Wpedantic -Wdouble-promotion -Werror {name}_tb.cpp -o bench",
            "./bench",
        ],
        linters: &[],
        drivers: &[],
        python_modules: &[],
        install: "GCC's C++ compiler (Debian: g++)",
    },
};

fn source(module: &Module<'_>) -> Result<Vec<SourceFile>, Error> {
    let (name, (m, p)) = (module.name, module.sizes());
    let cpp = CFamily {
        single: module.single,
        affixes: ["std::", ""],
        logarithm: "log",
        helper: &|number| format!("{name}_detail::part{number}"),
    };
    let (real, header) = (cpp.real(), cpp.comments(c_family::header(module), 0));
    let (mut helpers, mut shared) = (String::new(), String::new());
    if let Some(len) = module.shared_len() {
        let helper = |(number, body)| {
            format!(
                "\ninline RBF_NOINLINE void part{number}(std::array<{real}, {len}> &s) noexcept\n{{\n{}}}\n",
                cpp.helper_body(body, 1)
            )
        };
        let all: String = module.helpers().map(helper).collect();
        helpers = format!(
            "{}\nnamespace {name}_detail {{\n{all}\n}} // namespace {name}_detail\n",
            c_family::NOINLINE
        );
        shared = format!("    std::array<{real}, {len}> s;\n");
    }
    let (mut body, mut includes, mut batch) =
        (String::new(), String::from("#include <cmath>\n"), String::new());
    if let Some(tables) = &module.tables {
        let linkage =
            Linkage { words: ["inline", "inline", "inline "], row: format!("{name}_row") };
        let [macros, routines, for_rows] = tables::c::source(module, tables, linkage);
        (includes, body) = (macros, format!("    {name}_row(u.data(), y.data());\n"));
        helpers = routines;
        batch = format!(
            "\n// The same for some rows, which follow one another in u and in y.{for_rows}{}",
            tables::c::UNDEFINE
        );
    } else {
        body += &cpp.entry_body(module, 1);
    }
    let double_check = module.pick(c_family::DOUBLE_CHECK, "");
    let constants = cpp.constants(module.constants(Some(0)), 0, |own| {
        format!("constexpr int {} = {};", own.full_name, own.value)
    });
    let text = format!(
        "{header}
#ifndef RBF_{name}_HPP
#define RBF_{name}_HPP

#include <array>
{includes}{double_check}{constants}{helpers}
inline std::array<{real}, {p}> {name}(const std::array<{real}, {m}> &u) noexcept
{{
    std::array<{real}, {p}> y;
{shared}{body}    return y;
}}
{batch}
#endif
"
    );
    Ok(vec![module.file(".hpp", text)])
}

fn testbench(module: &Module<'_>, checks: &Checks) -> SourceFile {
    let (name, (m, _), real) = (module.name, module.sizes(), module.pick("double", "float"));
    let usage =
        [format!("std::array<{real}, {m}> rbf_u;"), format!("const auto rbf_y = {name}(rbf_u);")];
    module.file("_tb.cpp", c_family::testbench(module, checks, ".hpp", usage))
}
