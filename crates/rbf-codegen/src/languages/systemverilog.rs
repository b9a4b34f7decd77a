use super::verilog::{self, Dialect};
use super::{Backend, Recipe};

pub const BACKEND: Backend = Backend {
    names: &["systemverilog", "sv"],
    reserved: &[
        verilog::WORDS,
        "alias always_comb always_ff always_latch assert assume before bind bins binsof bit break \
         byte chandle checker class clocking const constraint context continue cover covergroup \
         coverpoint cross dist do enum eventually expect export extends extern final foreach global \
         iff implements implies import inside int interconnect interface intersect let local \
         longint matches modport nettype new null package packed priority program property \
         protected pure rand randc ref restrict return sequence shortint shortreal soft solve \
         static std string strong struct super tagged this throughout timeprecision timeunit type \
         typedef union unique until untyped var virtual void weak wildcard with within",
    ],
    source: |module| {
        Ok(verilog::source(module, Dialect { extension: ".sv", net: "logic", variable: "logic" }))
    },
    recipe: Recipe {
        steps: &["iverilog -g2012 -Wall -o bench {name}.sv {name}_tb.sv", "vvp -N bench"],
        linters: &["verilator --lint-only -Wall {name}.sv"],
        ..verilog::BACKEND.recipe
    },
    ..verilog::BACKEND
};
