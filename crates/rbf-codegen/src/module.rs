//! What a back end is given to print.

use crate::arrays::Arrays;
use crate::header::{self, Constant, Header};
use crate::split::{Body, Plan};
use crate::tables::Tables;
use crate::{CheckVectors, JavaPackage, OperationCount};
use rbf_core::Network;

/// The signed fixed-point ports of an HDL module. `rbf-hdl` chooses and checks them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PortBits {
    /// The bits before the point, the sign among them.
    pub integer: u8,
    /// The bits after it.
    pub fraction: u8,
}

impl PortBits {
    /// The threshold below which an input is missing. Only a port's least value, which stands for a
    /// missing input, lies below it.
    pub(crate) fn missing_below(self) -> f64 {
        let least = -libm::ldexp(1.0, i32::from(self.integer) - 1);
        (least + libm::ldexp(0.5, -i32::from(self.fraction))).max(least.next_up())
    }
}

/// One generated file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// Its name, without a folder.
    pub name: String,
    /// Its content, in ASCII.
    pub text: String,
}

/// A generated file that is no text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BinaryFile {
    /// Its name, without a folder.
    pub name: String,
    /// Its content.
    pub bytes: Vec<u8>,
}

pub struct Module<'a> {
    pub network: &'a Network,
    #[cfg_attr(not(feature = "onnx"), expect(dead_code))]
    pub arrays: &'a Arrays,
    /// The loops and their constants, if the layout is `tables`.
    pub tables: Option<Tables>,
    pub name: &'a str,
    pub package: Option<&'a JavaPackage>,
    pub input_ports: &'a [String],
    pub output_ports: &'a [String],
    pub operations: OperationCount,
    /// Whether it computes in f32.
    pub single: bool,
    pub ports: PortBits,
    pub plan: Plan<'a>,
}

impl<'a> Module<'a> {
    /// The numbers of inputs and of outputs.
    pub fn sizes(&self) -> (usize, usize) {
        (self.input_ports.len(), self.output_ports.len())
    }

    /// Picks the spelling `double` for an f64 export, and `single` for an f32 one.
    pub fn pick(&self, double: &'static str, single: &'static str) -> &'static str {
        if self.single { single } else { double }
    }

    /// The helpers, numbered from 1.
    pub fn helpers(&self) -> impl Iterator<Item = (usize, &Body<'a>)> {
        (1..).zip(if let Plan::Helpers { helpers, .. } = &self.plan { &helpers[..] } else { &[] })
    }

    /// The length of the array that helpers share, if there are helpers.
    pub fn shared_len(&self) -> Option<usize> {
        if let (Plan::Helpers { shared_len, .. }, None) = (&self.plan, &self.tables) {
            Some(*shared_len)
        } else {
            None
        }
    }

    /// The body of the entry point, if there are no helpers.
    pub fn single_body(&self) -> Option<&Body<'a>> {
        if let Plan::Single(body) = &self.plan { Some(body) } else { None }
    }

    pub fn file(&self, suffix: &str, text: String) -> SourceFile {
        SourceFile { name: format!("{}{suffix}", self.name), text }
    }

    pub fn has_gaps(&self) -> bool {
        self.network.inputs.iter().any(|input| input.may_be_missing)
    }

    /// See [`header::constants`].
    pub fn constants(&self, first_output: Option<usize>) -> Vec<Constant> {
        header::constants(self.network, self.name, first_output)
    }

    /// The lines of the header comment, given how the language refers to each column.
    pub fn header(
        &self,
        input: impl Fn(usize) -> String,
        output: impl Fn(usize) -> String,
    ) -> Vec<String> {
        let missing = if self.ports.integer > 0 {
            "a port's least value"
        } else {
            "NaN, so do not build with fast math"
        };
        Header { network: self.network, name: self.name, units: "in the data's own units", missing }
            .lines(input, output, self.operations)
    }
}

/// What a testbench checks.
pub struct Checks {
    pub vectors: CheckVectors,
    /// The largest error that passes, as a share of its scale.
    pub tolerance: f64,
}

impl Checks {
    /// The comment that testbenches put above their table of vectors.
    pub const LAYOUT: &str =
        "Each row: the inputs, the expected outputs, and the scale of each output.";

    /// One line of numbers per vector, laid out as [`Checks::LAYOUT`] says.
    pub fn rows(&self, literal: impl Fn(f64) -> String, separator: &str) -> Vec<String> {
        let CheckVectors { inputs, expected, .. } = &self.vectors;
        let line = |row: usize| {
            let scales = (0..expected[row].len()).map(|k| self.vectors.scale(row, k));
            let numbers = inputs[row].iter().chain(&expected[row]).copied().chain(scales);
            numbers.map(&literal).collect::<Vec<_>>().join(separator)
        };
        (0..inputs.len()).map(line).collect()
    }
}
