use super::limbs::{self, Limb, Limbs};
use super::{Backend, Product, Recipe};
use crate::SourceFile;
use crate::module::Module;
use crate::print::{Print, Syntax};
use crate::split::Plan;

pub const BACKEND: Backend = Backend {
    names: &["verilog"],
    has_f32: false,
    has_nan: false,
    has_exp2: false,
    // SystemVerilog's keywords are reserved too, since many tools read a `.v` file as SystemVerilog.
    reserved: &[include_str!("reserved/verilog.txt"), "evaluate to_real to_port"],
    ignores_case: false,
    one_namespace: true,
    product: Product::Unrolled(|module| {
        Ok(source(module, Dialect { extension: ".v", net: "wire", variable: "reg" }))
    }),
    testbench: None,
    recipe: Recipe {
        steps: &["iverilog -g2005 -Wall -o bench {name}.v {name}_tb.v", "vvp -N bench"],
        linters: &[],
        drivers: &[],
        python_modules: &[],
        install: "Icarus Verilog (Debian: iverilog)",
    },
};

/// What differs between Verilog and SystemVerilog.
pub struct Dialect {
    pub extension: &'static str,
    pub net: &'static str,
    pub variable: &'static str,
}

/// Verilog functions take no arrays of reals, so helpers pass the shared values as one vector of bits.
struct Verilog<'a> {
    module: &'a Module<'a>,
    width: usize,
}

fn bits(index: usize, width: usize) -> String {
    format!("[{}:{}]", (index + 1) * width - 1, index * width)
}

impl Syntax for Verilog<'_> {
    const FUNCTIONS: [&'static str; 2] = ["$exp", "$ln"];
    const INDENT: &'static str = "  ";
    const COMPOUND: bool = false;

    fn input(&self, index: usize) -> String {
        format!("to_real(u{})", bits(self.module.sizes().0 - 1 - index, self.width))
    }

    fn set_output(&self, index: usize, value: &str) -> String {
        format!(
            "evaluate{} = to_port({value});",
            bits(self.module.sizes().1 - 1 - index, self.width)
        )
    }

    fn shared(&self, place: usize) -> String {
        format!("$bitstoreal(s{})", bits(place, 64))
    }

    fn set_shared(&self, place: usize, value: &str) -> String {
        format!("s{} = $realtobits({value});", bits(place, 64))
    }

    fn call(&self, helper: usize) -> String {
        format!("s = part{helper}(s);")
    }
}

pub fn source(module: &Module<'_>, dialect: Dialect) -> Vec<SourceFile> {
    let (name, (m, p), limbs) = (module.name, module.sizes(), Limbs::of(module.ports));
    let (verilog, Dialect { net, variable, .. }) =
        (Verilog { module, width: limbs.width }, &dialect);
    let (header, port) = (verilog.comments(limbs::header(module), 0), bits(0, limbs.width));
    let inputs =
        module.input_ports.iter().map(|name| format!("  input {net} signed {port} {name}"));
    let outputs =
        module.output_ports.iter().map(|name| format!("  output {net} signed {port} {name}"));
    let ports = inputs.chain(outputs).collect::<Vec<_>>().join(",\n");
    let declare = |body| verilog.declarations(body, 2, |names| format!("real {names};"));

    let shared = bits(0, 64 * module.shared_len().unwrap_or(1));
    let helper = |(number, body)| {
        let (variables, body) = (declare(Some(body)), verilog.helper_body(body, 3));
        format!(
            "\n  function automatic {shared} part{number}(input {shared} s0);\n    {variable} {shared} s;\n\
             {variables}    begin\n      s = s0;\n{body}      part{number} = s;\n    end\n  endfunction\n"
        )
    };
    let helpers: String = module.helpers().map(helper).collect();
    let (variables, clear, read) = match &module.plan {
        Plan::Single(body) => (declare(Some(body)), "", body.loads.len()),
        Plan::Helpers { inputs, .. } => {
            (format!("    {variable} {shared} s;\n"), "      s = 0;\n", inputs.len())
        }
    };
    let [unused, used] = ["off", "on"].map(|state| {
        if read < m { format!("  // verilator lint_{state} UNUSED\n") } else { String::new() }
    });
    let (conversions, body) =
        (conversions(&verilog, &limbs, variable), verilog.entry_body(module, 3));
    let (constants, port_bits) = limbs::constants(module);
    let constants = verilog.constants(constants, 0, |own| {
        format!("`define {} {}'sb{}", own.full_name, limbs.width, port_bits(own))
    });
    let (all_inputs, all_outputs) = (bits(0, m * limbs.width), bits(0, p * limbs.width));
    let text = format!(
        "{header}
`timescale 1ns / 1ps
{constants}
module {name} (
{ports}
);
{conversions}{helpers}
{unused}  function automatic {all_outputs} evaluate(input {all_inputs} u);
{used}{variables}    begin
{clear}{body}    end
  endfunction

  assign {{{}}} = evaluate({{{}}});
endmodule
",
        module.output_ports.join(", "),
        module.input_ports.join(", "),
    );
    vec![module.file(dialect.extension, text)]
}

fn conversions(verilog: &Verilog<'_>, limbs: &Limbs, variable: &str) -> String {
    let (width, top, Limbs { lsb, per_unit, overflow, .. }) = (limbs.width, limbs.width - 1, limbs);
    // A part-select is unsigned, which is right for all limbs but the first.
    let read = limbs.each().map(|Limb { high, low, .. }| match high == top {
        true => format!("to_real = $signed(bits[{high}:{low}]);"),
        false => format!("to_real = to_real * 65536.0 + bits[{high}:{low}];"),
    });
    let write = limbs.each().flat_map(|Limb { high, low, weight, inverse }| {
        [
            format!("limb = $rtoi(rest * {inverse});"),
            format!("bits[{high}:{low}] = limb[{}:0];", high - low),
            format!("rest = rest - limb * {weight};"),
        ]
    });
    let (read, write) = (verilog.indented(read, 3), verilog.indented(write, 4));
    format!(
        "  function automatic real to_real(input [{top}:0] bits);
    begin
{read}      to_real = to_real * {lsb};
    end
  endfunction

  function automatic [{top}:0] to_port(input real value);
    {variable} [{top}:0] bits;
    integer limb;
    real rest;
    begin
      rest = (value < 0.0 ? -value : value) * {per_unit};
      if (rest >= {overflow}) begin
        bits = {{{width}{{1'b1}}}} >> 1;
        to_port = value < 0.0 ? ~bits : bits;
      end else begin
{write}        if (rest >= 0.5) bits = bits + {width}'d1;
        to_port = value < 0.0 ? -bits : bits;
      end
    end
  endfunction
"
    )
}
