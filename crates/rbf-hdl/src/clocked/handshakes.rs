//! The valid/ready ports: a row goes into one shift register, and comes out of another.

use super::bits::{Bits, constant, join, ones, width_for, zeros};
use super::circuit::{Circuit, RESET, signal};
use super::datapath::{Ends, loads, written};
use super::program::Program;
use rbf_codegen::fixed::{MISSING, WordBits};

/// The data ports of one side, the inputs' or the outputs'.
pub struct Side {
    /// The names of the ports, starting with the one in the lowest bits of a beat.
    pub ports: Vec<String>,
    pub port_width: u32,
    /// The bits that carry one code.
    pub code_width: u32,
    /// The number of beats, or valid/ready transfers, that one row takes.
    pub beats: usize,
}

impl Side {
    /// A port for each column or, if `byte_port` names one, a single 8-bit port that carries them all in turn.
    pub fn new(columns: &[String], bits: WordBits, byte_port: Option<&str>) -> Self {
        let (bits, bytes) = (bits.get(), bits.get().div_ceil(8));
        match byte_port {
            Some(name) => Self {
                ports: vec![name.into()],
                port_width: 8,
                code_width: 8 * bytes,
                beats: columns.len() * bytes as usize,
            },
            None => Self { ports: columns.into(), port_width: bits, code_width: bits, beats: 1 },
        }
    }

    pub fn beat_width(&self) -> u32 {
        self.port_width * self.ports.len() as u32
    }

    /// The beats of a row, each in binary digits with the highest bit first. A code that the port
    /// cannot carry saturates.
    pub fn beats_of(&self, codes: &[i32]) -> Vec<String> {
        let (width, most) = (self.code_width as usize, i32::MAX >> (32 - self.code_width));
        let digits = |&code: &i32| {
            let code = if code == MISSING { -most - 1 } else { code.clamp(-most, most) };
            format!("{code:032b}").split_off(32 - width)
        };
        let (all, beat): (String, _) =
            (codes.iter().rev().map(digits).collect(), self.beat_width() as usize);
        (0..self.beats).rev().map(|at| all[at * beat..][..beat].into()).collect()
    }

    /// Whether a handshake is the last of its row.
    fn ends_row(&self, c: &mut Circuit, name: &str, handshake: &Bits) -> Bits {
        if self.beats == 1 {
            return handshake.clone();
        }
        let count = signal(name, width_for(self.beats - 1));
        let following = count
            .is(self.beats - 1)
            .choose(zeros(count.width), count.clone() + constant(count.width, 1));
        c.drive_from_reset(&count, handshake.choose(following, count.clone()));
        handshake.clone() & count.is(self.beats - 1)
    }
}

pub fn build(c: &mut Circuit, program: &Program<'_>, [inputs, outputs]: &[Side; 2]) -> Ends {
    let (machine, bits) = (program.machine, program.machine.bits().get());
    let [busy, is_full] = ["busy", "full"].map(|name| signal(name, 1));
    c.input(RESET, 1);

    c.comment("A row is taken while no other is inside.");
    let offered = c.input("s_valid", 1);
    c.output("s_ready", !busy.clone());
    let beat: Vec<Bits> =
        inputs.ports.iter().map(|port| c.input(port, inputs.port_width)).collect();
    let takes = c.wire("takes", offered & !busy.clone());
    let start = inputs.ends_row(c, "taken", &takes);
    let row = signal("inputs", inputs.beat_width() * inputs.beats as u32);
    let moved = loads().choose(row.pushed(zeros(inputs.code_width)), row.clone());
    c.drive(&row, takes.choose(row.pushed(join(beat.into_iter().rev())), moved));
    let input = word_of(c, row.bottom(inputs.code_width), bits);

    c.comment(
        "The outputs are the last words that are written. They wait here until they are taken.",
    );
    c.output("m_valid", is_full.clone());
    let wanted = c.input("m_ready", 1);
    let gives = c.wire("gives", wanted & is_full.clone());
    let end = outputs.ends_row(c, "given", &gives);
    let ([writes, address, result], words) = (written(program), machine.word_count());
    let is_output = writes.clone()
        & !address.is_below(constant(address.width, words - machine.outputs().len()));
    let code = c.wire("code", join([!result.top(1), result.slice(32 - bits, bits - 1)]));
    let row = signal("outputs", outputs.beat_width() * outputs.beats as u32);
    let moved = if outputs.beats > 1 {
        gives.choose(row.pushed(zeros(8)), row.clone())
    } else {
        row.clone()
    };
    c.drive(&row, is_output.choose(row.pushed(code.extended(outputs.code_width)), moved));
    for (port, at) in outputs.ports.iter().zip(0..) {
        c.output(port, row.slice(at * outputs.port_width, outputs.port_width));
    }
    c.drive_from_reset(
        &is_full,
        (writes & address.is(words - 1)) | (is_full.clone() & !end.clone()),
    );
    c.drive_from_reset(&busy, start.clone() | (busy.clone() & !end));
    Ends { start, input }
}

/// The word of a code. A code in whole bytes may be wider than the word length, and then saturates.
fn word_of(c: &mut Circuit, code: Bits, bits: u32) -> Bits {
    let own = join([!code.slice(bits - 1, 1), code.bottom(bits - 1)]);
    if code.width == bits {
        return own.padded(32);
    }
    let raised = c.wire("raised", join([!code.top(1), code.bottom(code.width - 1)]));
    let (middle, reach) = (1u64 << (code.width - 1), 1 << (bits - 1));
    let is_below = |end: u64| raised.is_below(constant(code.width, end));
    // Only the least code stands for a missing input, so no other saturates to the word 0.
    let lowest = (!raised.is(0)).widened(bits);
    is_below(middle - reach + 1)
        .choose(lowest, is_below(middle + reach).choose(own, ones(bits)))
        .padded(32)
}
