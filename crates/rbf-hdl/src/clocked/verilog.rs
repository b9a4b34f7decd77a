//! A circuit in Verilog-2005 and in SystemVerilog.

use super::bits::{Bits, Node, Operator};
use super::circuit::{Circuit, Item, Memory, Port};

/// The keywords that differ between Verilog and SystemVerilog.
pub struct Dialect {
    pub net: &'static str,
    pub variable: &'static str,
    pub clocked: &'static str,
}

pub const VERILOG: Dialect = Dialect { net: "wire", variable: "reg", clocked: "always" };
pub const SYSTEM_VERILOG: Dialect =
    Dialect { net: "logic", variable: "logic", clocked: "always_ff" };

pub fn source(
    circuit: &Circuit,
    name: &str,
    header: &[String],
    Dialect { net, variable, clocked }: Dialect,
) -> String {
    let mut text: String =
        header.iter().map(|line| format!("// {line}").trim_end().to_owned() + "\n").collect();
    let port = |Port { name, width, value }: &Port| {
        let kind = if *width > 1 { format!("signed [{}:0] ", width - 1) } else { String::new() };
        format!(",\n  {} {net} {kind}{name}", if value.is_some() { "output" } else { "input" })
    };
    let ports: String = circuit.ports.iter().map(port).collect();
    text += &format!("\n`timescale 1ns / 1ps\n\nmodule {name} (\n  input {net} clk{ports}\n);\n");
    text += "  // verilator lint_off UNUSED\n";
    for Memory { name, width, depth, content } in &circuit.memories {
        // No word is read in the clock that writes it, so synthesis need not add logic for such a collision.
        let attribute = if content.is_empty() { "(* no_rw_check *) " } else { "" };
        text += &format!("  {attribute}{variable} [{}:0] {name} [0:{}];\n", width - 1, depth - 1);
    }
    for item in &circuit.items {
        let Some((name, width)) = item.signal() else { continue };
        let kind = if let Item::Wire(..) = item { net } else { variable };
        text += &format!("  {kind} [{}:0] {name};\n", width - 1);
    }
    text += "  // verilator lint_on UNUSED\n\n";
    for Port { name, value, .. } in &circuit.ports {
        text.extend(value.as_ref().map(|value| format!("  assign {name} = {};\n", whole(value))));
    }
    let on_clock = |statement: String| format!("  {clocked} @(posedge clk) {statement};\n");
    text.extend(circuit.items.iter().map(|item| match item {
        Item::Comment(comment) => format!("\n  // {comment}\n"),
        Item::Wire(name, value) => format!("  assign {name} = {};\n", whole(value)),
        Item::Register(name, value) => on_clock(format!("{name} <= {}", whole(value))),
        Item::Read { name, memory, address, .. } => {
            on_clock(format!("{name} <= {memory}[{}]", whole(address)))
        }
        Item::Write { memory, enable, address, value } => on_clock(format!(
            "if ({}) {memory}[{}] <= {}",
            whole(enable),
            whole(address),
            whole(value)
        )),
    }));
    for Memory { name, width, content, .. } in
        circuit.memories.iter().filter(|own| !own.content.is_empty())
    {
        text.push('\n');
        text.extend(
            content
                .iter()
                .enumerate()
                .map(|(at, word)| format!("  initial {name}[{at}] = {width}'h{word:X};\n")),
        );
    }
    text + "endmodule\n"
}

fn whole(bits: &Bits) -> String {
    match &*bits.node {
        Node::Constant(value) => format!("{}'h{value:X}", bits.width),
        Node::Port(name) | Node::Signal(name, None) => name.clone(),
        Node::Signal(name, Some(low)) if bits.width == 1 => format!("{name}[{low}]"),
        Node::Signal(name, Some(low)) => format!("{name}[{}:{low}]", low + bits.width - 1),
        Node::Join(parts) => {
            format!("{{{}}}", parts.iter().map(whole).collect::<Vec<_>>().join(", "))
        }
        Node::Not(inner) => format!("~{}", operand(inner)),
        Node::Choose([test, value, otherwise]) => {
            format!("{} ? {} : {}", operand(test), operand(value), operand(otherwise))
        }
        Node::Binary(operator, [left, right]) => {
            let sign = match operator {
                Operator::Add => "+",
                Operator::Subtract => "-",
                Operator::Multiply => "*",
                Operator::And => "&",
                Operator::Or => "|",
                Operator::Xor => "^",
                Operator::Equal => "==",
                Operator::Less => "<",
                Operator::ShiftUp => "<<",
                Operator::ShiftDown => ">>",
            };
            format!("{} {sign} {}", operand(left), operand(right))
        }
    }
}

fn operand(bits: &Bits) -> String {
    match &*bits.node {
        Node::Not(_) | Node::Choose(_) | Node::Binary(..) => format!("({})", whole(bits)),
        _ => whole(bits),
    }
}
