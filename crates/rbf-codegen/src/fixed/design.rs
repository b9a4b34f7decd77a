//! What the integer C and the FPGA core have in common: names, header and check vectors.

use super::{MISSING, Machine, Quantized};
use crate::header::Header;
use crate::names::Names;
use crate::{CheckVectors, Error, Export, Language, Options, SourceFile, Testbench};
use rbf_core::Network;

/// A model in integers, with the names that it has in one language.
#[derive(Clone, Debug)]
pub struct Design<'a> {
    pub(super) network: &'a Network,
    quantized: Quantized,
    names: Names,
}

/// The codes of a row's inputs, and those that [`Machine::run`] gives for its outputs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vector {
    /// One for each input. They may lie beyond a port's range, to test saturation.
    pub inputs: Vec<i32>,
    /// One for each output.
    pub outputs: Vec<i32>,
}

impl<'a> Design<'a> {
    /// Quantizes the model, and names it, as `options` say.
    pub fn new(network: &'a Network, language: Language, options: &Options) -> Result<Self, Error> {
        let names = Names::new(network, &options.name, |name| language.reserves(name));
        Ok(Self { network, quantized: Quantized::new(network, options.word_bits)?, names })
    }

    /// Renames the entry point if `is_taken` says that its name is in use.
    pub fn avoid(&mut self, is_taken: impl Fn(&str) -> bool) {
        self.names = Names::new(self.network, self.name(), is_taken);
    }

    /// The integer form.
    pub fn machine(&self) -> &Machine {
        &self.quantized.machine
    }

    /// The name of the entry point and the files.
    pub fn name(&self) -> &str {
        &self.names.entry_point
    }

    /// The identifiers of the inputs, and those of the outputs.
    pub fn ports(&self) -> [&[String]; 2] {
        [&self.names.inputs, &self.names.outputs]
    }

    /// The lines of the header comment, given how the source refers to each column and to a missing input.
    pub fn header(
        &self,
        input: impl Fn(usize) -> String,
        output: impl Fn(usize) -> String,
        missing: &str,
    ) -> Vec<String> {
        let Machine { bits, inputs, outputs, .. } = self.machine();
        let header =
            Header { network: self.network, name: self.name(), units: "as integer codes", missing };
        let mut lines = header.lines(
            |j| format!("{} ({})", input(j), inputs[j]),
            |k| format!("{} ({})", output(k), outputs[k]),
            self.machine().operations(),
        );
        lines.push(format!(
            "Codes have {bits} bits, with the sign. An input saturates at -{0} and {0}.",
            bits.greatest_code()
        ));
        lines
    }

    /// A line for each level and class, with its number.
    pub fn levels(&self) -> Vec<String> {
        let constants = crate::header::constants(self.network, self.name(), None);
        constants.iter().map(|own| format!("Code {}: {}", own.value, own.meaning)).collect()
    }

    /// Rows at the extremes of the ports, and then the [`CheckVectors`].
    pub fn vectors(&self, extent: Testbench) -> Result<Vec<Vector>, Error> {
        let machine = self.machine();
        let (most, count) = (machine.bits.greatest_code(), machine.inputs.len());
        let pairs =
            [[MISSING; 2], [i32::MAX; 2], [MISSING + 1; 2], [most, -most], [-most - 1, most + 1]];
        let extremes = pairs.into_iter().map(|pair| pair.into_iter().cycle().take(count).collect());
        let rows = CheckVectors::new(self.network, extent, |x| x)?.inputs;
        let codes = rows
            .iter()
            .map(|row| machine.inputs.iter().zip(row).map(|(port, &x)| port.code(x)).collect());
        extremes
            .chain(codes)
            .map(|inputs: Vec<i32>| Ok(Vector { outputs: machine.run(&inputs)?, inputs }))
            .collect()
    }

    /// The export with these files. Each is a pair: the suffix after the model's name, and the text.
    pub fn into_export(self, files: Vec<(String, String)>) -> Export {
        let file = |(suffix, text)| SourceFile { name: format!("{}{suffix}", self.name()), text };
        let (files, operations) =
            (files.into_iter().map(file).collect(), self.machine().operations());
        Export { fixed: Some(self.quantized), ..Export::new(self.names, files, operations) }
    }
}
