//! A circuit in VHDL-93 and 2008.

use super::bits::{Bits, Node, Operator};
use super::circuit::{Circuit, Item, Memory, Port};

const FUNCTIONS: &str = "  function to_bits(test : boolean) return unsigned is
  begin
    if test then return \"1\"; else return \"0\"; end if;
  end function;

  function choose(test, value, otherwise : unsigned) return unsigned is
  begin
    if test(test'low) = '1' then return value; else return otherwise; end if;
  end function;

";

/// The type of a port.
fn kind(width: u32) -> String {
    if width > 1 { format!("signed({} downto 0)", width - 1) } else { "std_logic".into() }
}

pub fn source(circuit: &Circuit, name: &str, header: &[String]) -> String {
    let mut text: String =
        header.iter().map(|line| format!("-- {line}").trim_end().to_owned() + "\n").collect();
    let port = |Port { name, width, value }: &Port| {
        format!(";\n    {name} : {} {}", if value.is_some() { "out" } else { "in" }, kind(*width))
    };
    let ports: String = circuit.ports.iter().map(port).collect();
    text += &format!(
        "\nlibrary ieee;\nuse ieee.std_logic_1164.all;\nuse ieee.numeric_std.all;\n\n\
         entity {name} is\n  port (\n    clk : in std_logic{ports}\n  );\nend entity;\n\n\
         architecture rtl of {name} is\n{FUNCTIONS}"
    );
    for Memory { name, width, depth, content } in &circuit.memories {
        text += &format!(
            "  type {name}_type is array (0 to {}) of unsigned({} downto 0);\n",
            depth - 1,
            width - 1
        );
        let word = |word: &u128| format!("    \"{word:00$b}\"", *width as usize);
        text += &match content.iter().map(word).collect::<Vec<_>>().join(",\n") {
            words if words.is_empty() => {
                format!("  signal {name} : {name}_type := (others => (others => '0'));\n\n")
            }
            words => format!("  constant {name} : {name}_type := (\n{words}\n  );\n\n"),
        };
    }
    // The core needs no initial values, but without them `numeric_std` warns until the pipeline has filled.
    for (name, width) in circuit.items.iter().filter_map(Item::signal) {
        text +=
            &format!("  signal {name} : unsigned({} downto 0) := (others => '0');\n", width - 1);
    }
    text += "begin\n";
    for Port { name, width, value } in &circuit.ports {
        text.extend(value.as_ref().map(|value| match width {
            1 => format!("  {name} <= '1' when {} = \"1\" else '0';\n", operand(value)),
            _ => format!("  {name} <= signed({});\n", whole(value)),
        }));
    }
    let mut clocked = String::new();
    for item in &circuit.items {
        match item {
            Item::Comment(comment) => clocked += &format!("\n      -- {comment}\n"),
            Item::Wire(name, value) => text += &format!("  {name} <= {};\n", whole(value)),
            Item::Register(name, value) => {
                clocked += &format!("      {name} <= {};\n", whole(value))
            }
            Item::Read { name, memory, address, .. } => {
                clocked += &format!("      {name} <= {memory}(to_integer({}));\n", whole(address))
            }
            Item::Write { memory, enable, address, value } => {
                let [enable, address, value] = [enable, address, value].map(operand);
                clocked += &format!(
                    "      if {enable} = \"1\" then {memory}(to_integer({address})) <= {value}; end if;\n"
                );
            }
        }
    }
    text + &format!(
        "\n  process (clk)\n  begin\n    if rising_edge(clk) then{clocked}    end if;\n  end process;\nend architecture;\n"
    )
}

fn whole(bits: &Bits) -> String {
    let width = bits.width as usize;
    match &*bits.node {
        Node::Constant(value) if *value < 1 << 31 => format!("to_unsigned({value}, {width})"),
        Node::Constant(value) => format!("unsigned'(\"{value:0width$b}\")"),
        Node::Port(name) if width == 1 => format!("to_bits({name} = '1')"),
        Node::Port(name) => format!("unsigned({name})"),
        Node::Signal(name, None) => name.clone(),
        Node::Signal(name, Some(low)) => format!("{name}({} downto {low})", low + bits.width - 1),
        Node::Join(parts) => {
            format!("unsigned'({})", parts.iter().map(operand).collect::<Vec<_>>().join(" & "))
        }
        Node::Not(inner) => format!("not {}", operand(inner)),
        Node::Choose(parts) => format!("choose({})", parts.each_ref().map(whole).join(", ")),
        Node::Binary(operator, [left, right]) => {
            let between = |sign: &str| format!("{} {sign} {}", operand(left), operand(right));
            let shift =
                |way: &str| format!("shift_{way}({}, to_integer({}))", whole(left), whole(right));
            match operator {
                Operator::Add => between("+"),
                Operator::Subtract => between("-"),
                Operator::Multiply => between("*"),
                Operator::And => between("and"),
                Operator::Or => between("or"),
                Operator::Xor => between("xor"),
                Operator::Equal => format!("to_bits({})", between("=")),
                Operator::Less => format!("to_bits({})", between("<")),
                Operator::ShiftUp => shift("left"),
                Operator::ShiftDown => shift("right"),
            }
        }
    }
}

fn operand(bits: &Bits) -> String {
    use Operator::{Equal, Less, ShiftDown, ShiftUp};
    match &*bits.node {
        Node::Binary(Equal | Less | ShiftUp | ShiftDown, _) => whole(bits),
        Node::Not(_) | Node::Binary(..) => format!("({})", whole(bits)),
        _ => whole(bits),
    }
}
