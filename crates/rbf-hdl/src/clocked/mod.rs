//! The synthesizable core: one circuit, printed in three languages.

mod bench;
mod bits;
mod circuit;
mod datapath;
mod handshakes;
mod program;
mod verilog;
mod vhdl;

use crate::Error;
use bench::Bench;
use circuit::{Circuit, Item};
use handshakes::Side;
use program::Program;
use rbf_codegen::fixed::Design;
use rbf_codegen::{Export, Language, Options, Testbench, Timing};
use rbf_core::Network;
use std::fmt;

/// How many terms a core computes per clock: from 1 to 64. Each lane takes its own multipliers and RAM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes(usize);

impl Lanes {
    /// `count` lanes, if that is from 1 to 64.
    pub fn new(count: usize) -> Option<Self> {
        (1..=64).contains(&count).then_some(Self(count))
    }
}

impl Default for Lanes {
    fn default() -> Self {
        Self(1)
    }
}

impl std::str::FromStr for Lanes {
    type Err = rbf_core::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim()
            .parse()
            .ok()
            .and_then(Self::new)
            .ok_or_else(|| Self::Err::value("lanes", "from 1 to 64", text))
    }
}

impl fmt::Display for Lanes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The options of a synthesizable core. Neither changes its results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CoreOptions {
    /// More lanes take more area and fewer clocks.
    pub lanes: Lanes,
    /// Whether rows go in and out a byte at a time, so that the core fits the pins of a small chip.
    /// Otherwise each column has a port.
    pub byte_ports: bool,
}

/// A model as a clocked core in an HDL, in integers whatever the precision in `options` says.
pub fn export_core(
    network: &Network,
    language: Language,
    options: &Options,
    core: CoreOptions,
) -> Result<Export, Error> {
    if !language.is_hdl() {
        return Err(Error::NoCore(language));
    }
    let mut design = Design::new(network, language, options)?;
    let (machine, [inputs, outputs]) = (design.machine(), design.ports());
    let sides = [(inputs, "s_data"), (outputs, "m_data")]
        .map(|(columns, port)| Side::new(columns, machine.bits(), core.byte_ports.then_some(port)));
    let (program, mut circuit) = (Program::new(machine, core.lanes.0), Circuit::default());
    let ends = handshakes::build(&mut circuit, &program, &sides);
    // The last word takes one clock to reach the port, and is taken at the end of that.
    let latency = datapath::build(&mut circuit, &program, ends) + 2;
    let timing = Timing { latency, period: latency + sides[0].beats + sides[1].beats - 1 };
    design.avoid(|name| is_taken(&circuit, name));

    let (name, header) = (design.name(), header(&design, &sides, core, timing));
    let bench = (options.testbench != Testbench::None)
        .then(|| Bench::new(&design, &sides, timing.period, options.testbench))
        .transpose()?;
    let in_verilog = |dialect, fail| {
        (
            verilog::source(&circuit, name, &header, dialect),
            bench.as_ref().map(|own| own.verilog(fail)),
        )
    };
    let (extension, (source, testbench)) = match language.name() {
        "vhdl" => ("vhd", (vhdl::source(&circuit, name, &header), bench.as_ref().map(Bench::vhdl))),
        "verilog" => ("v", in_verilog(verilog::VERILOG, "$stop")),
        _ => ("sv", in_verilog(verilog::SYSTEM_VERILOG, "$fatal(1)")),
    };
    let files = [(format!(".{extension}"), source)]
        .into_iter()
        .chain(testbench.map(|text| (format!("_tb.{extension}"), text)));
    Ok(Export { timing: Some(timing), ..design.into_export(files.collect()) })
}

/// Whether the core or its testbench has this identifier. Linters object if a module has it too.
fn is_taken(circuit: &Circuit, name: &str) -> bool {
    let signals = circuit.items.iter().filter_map(Item::signal).map(|signal| signal.0);
    let others = circuit
        .ports
        .iter()
        .map(|port| &*port.name)
        .chain(circuit.memories.iter().map(|memory| &*memory.name));
    let own =
        "clk to_bits choose test value otherwise shift_left shift_right rising_edge rtl".split(' ');
    signals.chain(others).chain(own).any(|own| {
        own.eq_ignore_ascii_case(name) || format!("{own}_type").eq_ignore_ascii_case(name)
    })
}

fn header(
    design: &Design<'_>,
    sides: &[Side; 2],
    core: CoreOptions,
    Timing { latency, period }: Timing,
) -> Vec<String> {
    let ([inputs, outputs], bytes) = (design.ports(), sides[0].code_width as usize / 8);
    let place = |ports: &[String], at: usize| match core.byte_ports {
        true => format!("bytes {} to {}", at * bytes, (at + 1) * bytes - 1),
        false => ports[at].clone(),
    };
    let mut lines = design.header(
        |j| place(inputs, j),
        |k| place(outputs, k),
        "the least code that its bits can hold",
    );
    lines.extend(design.levels());
    lines.extend([
        String::new(),
        "A synthesizable core. All happens on the rising edge of clk. Hold rst high for one clock first;".into(),
        "it also drops a row that is under way. Inputs are taken when s_valid and s_ready are both high,".into(),
        "and outputs are given when m_valid and m_ready are.".into(),
    ]);
    lines.extend(core.byte_ports.then(|| {
        format!(
            "Each code is {bytes} bytes of s_data or m_data in two's complement, the lowest first."
        )
    }));
    lines.push(format!(
        "Lanes: {}. Latency: {latency} clocks. Rows per clock: 1/{period}.",
        core.lanes
    ));
    lines
}
