use super::verilog::{self, Dialect};
use super::{Backend, Product, Recipe};

pub const BACKEND: Backend = Backend {
    names: &["systemverilog", "sv"],
    product: Product::Unrolled(|module| {
        Ok(verilog::source(module, Dialect { extension: ".sv", net: "logic", variable: "logic" }))
    }),
    recipe: Recipe {
        steps: &["iverilog -g2012 -Wall -o bench {name}.sv {name}_tb.sv", "vvp -N bench"],
        linters: &["verilator --lint-only -Wall {name}.sv"],
        ..verilog::BACKEND.recipe
    },
    ..verilog::BACKEND
};
