//! The testbench of a core. Its two templates, `bench.v.txt` and `bench.vhd.txt`, run the same test.

use super::handshakes::Side;
use crate::Error;
use rbf_codegen::fixed::{Design, Vector};
use rbf_codegen::{Testbench, filled};

const VERILOG: &str = include_str!("bench.v.txt");
const VHDL: &str = include_str!("bench.vhd.txt");
/// A quick testbench's budget, in clock cycles. The slowest simulator runs it in seconds.
const QUICK_CLOCKS: usize = 20_000;
/// The number of leading vectors that are never skipped: they test the extremes of the ports.
const ALWAYS: usize = 5;

pub struct Bench<'a> {
    name: &'a str,
    sides: &'a [Side; 2],
    period: usize,
    /// The beats of the inputs and those of the outputs, in binary digits.
    beats: [Vec<String>; 2],
}

impl<'a> Bench<'a> {
    pub fn new(
        design: &'a Design<'_>,
        sides: &'a [Side; 2],
        period: usize,
        extent: Testbench,
    ) -> Result<Self, Error> {
        let all = design.vectors(extent)?;
        let stride = if extent == Testbench::Quick {
            all.len().div_ceil((QUICK_CLOCKS / period).max(8))
        } else {
            1
        };
        let vectors = || all[..ALWAYS].iter().chain(all[ALWAYS..].iter().step_by(stride));
        let beats = |side: &Side, codes: fn(&Vector) -> &[i32]| {
            vectors().flat_map(|own| side.beats_of(codes(own))).collect()
        };
        let beats = [beats(&sides[0], |own| &own.inputs), beats(&sides[1], |own| &own.outputs)];
        Ok(Self { name: design.name(), sides, period, beats })
    }

    /// The testbench in Verilog. `fail` is the statement that ends a run which did not pass.
    pub fn verilog(&self, fail: &str) -> String {
        let array = |name: &str, beats: &[String]| -> String {
            beats
                .iter()
                .enumerate()
                .map(|(at, beat)| format!("    {name}[{at}] = {}'b{beat};\n", beat.len()))
                .collect()
        };
        self.text(
            VERILOG,
            array,
            |port, bus, [high, low]| format!(".{port}({bus}[{high}:{low}])"),
            fail,
        )
    }

    pub fn vhdl(&self) -> String {
        let array = |name: &str, beats: &[String]| {
            format!(
                "  constant {name} : {name}_type := (\n    \"{}\"\n  );\n",
                beats.join("\",\n    \"")
            )
        };
        self.text(
            VHDL,
            array,
            |port, bus, [high, low]| format!("{port} => {bus}({high} downto {low})"),
            "",
        )
    }

    fn text(
        &self,
        text: &str,
        array: impl Fn(&str, &[String]) -> String,
        connect: impl Fn(&str, &str, [u32; 2]) -> String,
        fail: &str,
    ) -> String {
        let ([inputs, outputs], mut map) = (self.sides, String::new());
        for (Side { ports, port_width, .. }, bus) in self.sides.iter().zip(["offered", "found"]) {
            let bits = |at: u32| [(at + 1) * port_width - 1, at * port_width];
            map.extend(
                ports
                    .iter()
                    .zip(0..)
                    .map(|(port, at)| format!(",\n    {}", connect(port, bus, bits(at)))),
            );
        }
        let words = [
            ("NAME", self.name.into()),
            ("ROWS", (self.beats[0].len() / inputs.beats).to_string()),
            ("IN_BEATS", inputs.beats.to_string()),
            ("OUT_BEATS", outputs.beats.to_string()),
            ("IN_TOP", (inputs.beat_width() - 1).to_string()),
            ("OUT_TOP", (outputs.beat_width() - 1).to_string()),
            ("OUT_PORTS", outputs.ports.len().to_string()),
            ("PORT_WIDTH", outputs.port_width.to_string()),
            ("PERIOD", self.period.to_string()),
            ("VECTORS", array("stimuli", &self.beats[0]) + &array("answers", &self.beats[1])),
            ("MAP", map),
            ("FAIL", fail.into()),
        ];
        filled(text, &[], &words)
    }
}
