use crate::kernel::Graph;
use crate::{Error, InstructionSet, Kernel, Network, Real, Rows, Scratch};
use alloc::vec::Vec;

/// A network folded for prediction, with its working memory. Clone it for each thread.
///
/// It allocates when it is made and never after. A row gives the same bits alone as in a batch.
#[derive(Clone, Debug)]
pub struct Evaluator<T: Real> {
    kernels: Vec<Kernel<T>>,
    inputs: usize,
    outputs: Vec<usize>,
    scratch: Scratch<T>,
}

impl<T: Real> Evaluator<T> {
    pub(crate) fn new(network: &Network) -> Result<Self, Error> {
        let wired = |node: &crate::Node| Ok(node.block.kernel()?.reading(&node.sources));
        let kernels = network.nodes.iter().map(wired).collect::<Result<Vec<_>, Error>>()?;
        let inputs = network.inputs.len();
        let outputs: Vec<usize> = network.outputs.iter().map(|output| output.signal).collect();
        let mut scratch = Scratch::new();
        Graph { kernels: &kernels, inputs, outputs: &outputs }.reserve(&mut scratch);
        Ok(Self { kernels, inputs, outputs, scratch })
    }

    /// Runs on the given instruction set instead of the best one.
    pub fn on(mut self, instructions: InstructionSet) -> Self {
        self.scratch.instructions = instructions;
        self
    }

    /// The number of outputs.
    pub fn output_count(&self) -> usize {
        self.outputs.len()
    }

    /// Writes the outputs for one row of inputs.
    pub fn predict_row(&mut self, inputs: &[T], outputs: &mut [T]) -> Result<(), Error> {
        self.predict(Rows::one(inputs), outputs)
    }

    /// Writes the outputs for every row, row by row.
    pub fn predict(&mut self, rows: Rows<'_, T>, outputs: &mut [T]) -> Result<(), Error> {
        let graph = Graph { kernels: &self.kernels, inputs: self.inputs, outputs: &self.outputs };
        graph.predict(rows, outputs, &mut self.scratch)
    }
}
