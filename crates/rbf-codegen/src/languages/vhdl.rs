use super::limbs::{self, Limb, Limbs};
use super::{Backend, Product, Recipe};
use crate::module::Module;
use crate::print::{Print, Syntax, digits};
use crate::{Error, SourceFile};

pub const BACKEND: Backend = Backend {
    names: &["vhdl"],
    has_f32: false,
    has_nan: false,
    has_exp2: false,
    reserved: &[
        include_str!("reserved/vhdl.txt"),
        "to_real to_port reals port_bits port_value port_rest port_limb",
    ],
    ignores_case: true,
    one_namespace: true,
    product: Product::Unrolled(source),
    testbench: None,
    recipe: Recipe {
        steps: &["ghdl -a --std=08 {name}.vhd {name}_tb.vhd", "ghdl --elab-run --std=08 {name}_tb"],
        linters: &["ghdl -a --std=93 -Wunused -Wbinding -Whide {name}.vhd {name}_tb.vhd"],
        drivers: &[],
        python_modules: &[],
        install: "GHDL (Debian: ghdl)",
    },
};

struct Vhdl<'a>(&'a Module<'a>);

impl Syntax for Vhdl<'_> {
    const COMMENT: [&'static str; 2] = ["-- ", ""];
    const IF_BLOCK: Option<[&'static str; 4]> = Some(["if", " then", "else", "end if;"]);
    const INDENT: &'static str = "  ";
    const ASSIGN: &'static str = ":=";
    const COMPOUND: bool = false;

    // GHDL misreads a subnormal literal.
    fn literal(&self, value: f64) -> String {
        digits(if value.is_normal() { value } else { 0.0 }, false)
    }

    fn input(&self, index: usize) -> String {
        format!("to_real({})", self.0.input_ports[index])
    }

    fn set_output(&self, index: usize, value: &str) -> String {
        format!("{} <= to_port({value});", self.0.output_ports[index])
    }

    fn shared(&self, place: usize) -> String {
        format!("s({place})")
    }

    fn call(&self, helper: usize) -> String {
        format!("part{helper}(s);")
    }
}

fn source(module: &Module<'_>) -> Result<Vec<SourceFile>, Error> {
    let (vhdl, name, limbs) = (Vhdl(module), module.name, Limbs::of(module.ports));
    let (header, top) = (vhdl.comments(limbs::header(module), 0), limbs.width - 1);
    let inputs =
        module.input_ports.iter().map(|port| format!("    {port} : in signed({top} downto 0)"));
    let outputs = module
        .output_ports
        .iter()
        .map(|port| format!("    {port} : out signed({top} downto 0) := (others => '0')"));
    let ports = inputs.chain(outputs).collect::<Vec<_>>().join(";\n");
    let declare = |body| vhdl.declarations(body, 2, |names| format!("variable {names} : real;"));

    let (mut helpers, mut variables) = (String::new(), declare(module.single_body()));
    if let Some(len) = module.shared_len() {
        helpers = format!("\n  type reals is array (0 to {}) of real;\n", len - 1);
        variables = "    variable s : reals;\n".into();
    }
    for (number, body) in module.helpers() {
        let (variables, body) = (declare(Some(body)), vhdl.helper_body(body, 2));
        helpers += &format!(
            "\n  procedure part{number}(s : inout reals) is\n{variables}  begin\n{body}  end procedure;\n"
        );
    }
    let (conversions, body) = (conversions(&vhdl, &limbs), vhdl.entry_body(module, 2));
    let (constants, bits) = limbs::constants(module);
    let mut package = vhdl.constants(constants, 1, |own| {
        format!("constant {} : signed({top} downto 0) := \"{}\";", own.full_name, bits(own))
    });
    if !package.is_empty() {
        package = format!(
            "\nlibrary ieee;\nuse ieee.std_logic_1164.all;\nuse ieee.numeric_std.all;\n\npackage {name}_levels is{package}end package;\n"
        );
    }
    let sensitivity = module.input_ports.join(", ");
    let text = format!(
        "{header}{package}
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
use ieee.math_real.all;

entity {name} is
  port (
{ports}
  );
end entity;

architecture simulation of {name} is
{conversions}{helpers}begin
  process ({sensitivity})
{variables}  begin
{body}  end process;
end architecture;
"
    );
    Ok(vec![module.file(".vhd", text)])
}

fn conversions(vhdl: &Vhdl<'_>, limbs: &Limbs) -> String {
    let (top, Limbs { lsb, per_unit, overflow, .. }) = (limbs.width - 1, limbs);
    let read = limbs.each().map(|Limb { high, low, .. }| match high == top {
        true => format!("port_value := real(to_integer(port_bits({high} downto {low})));"),
        false => format!("port_value := port_value * 65536.0 + real(to_integer(unsigned(port_bits({high} downto {low}))));"),
    });
    let write = limbs.each().flat_map(|Limb { high, low, weight, inverse }| {
        [
            format!("port_limb := floor(port_rest * {inverse});"),
            format!(
                "port_bits({high} downto {low}) := signed(to_unsigned(integer(port_limb), {}));",
                high - low + 1
            ),
            format!("port_rest := port_rest - port_limb * {weight};"),
        ]
    });
    let (read, write) = (vhdl.indented(read, 2), vhdl.indented(write, 3));
    format!(
        "  -- An input that is not yet driven reads as zero.
  function to_real(port_bits : signed({top} downto 0)) return real is
    variable port_value : real;
  begin
    if is_x(std_logic_vector(port_bits)) then
      return 0.0;
    end if;
{read}    return port_value * {lsb};
  end function;

  function to_port(port_value : real) return signed is
    variable port_bits : signed({top} downto 0) := (others => '1');
    variable port_rest, port_limb : real;
  begin
    if abs port_value >= {overflow} * {lsb} then
      port_bits({top}) := '0';
      if port_value < 0.0 then
        port_bits := not port_bits;
      end if;
    else
      port_rest := abs port_value * {per_unit};
{write}      if port_rest >= 0.5 then
        port_bits := port_bits + 1;
      end if;
      if port_value < 0.0 then
        port_bits := -port_bits;
      end if;
    end if;
    return port_bits;
  end function;
"
    )
}
