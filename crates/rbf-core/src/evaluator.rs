use crate::kernel::{ByAxis, Graph};
use crate::{Error, InstructionSet, Kernel, Network, Real, Rows, Scratch};
use alloc::vec::Vec;

/// A network prepared for prediction, with its working memory. Clone it for each thread.
///
/// It allocates when it is made and never after. A row gives the same bits alone as in a batch.
#[derive(Clone, Debug)]
pub struct Evaluator<T: Real> {
    kernels: Vec<Kernel<T>>,
    by_axis: Vec<ByAxis<T>>,
    inputs: usize,
    outputs: Vec<usize>,
    scratch: Scratch<T>,
}

impl<T: Real> Evaluator<T> {
    pub(crate) fn new(network: &Network) -> Result<Self, Error> {
        let wired = |node: &crate::Node| Ok(node.operation.kernel()?.reading(&node.sources));
        let kernels = network.nodes.iter().map(wired).collect::<Result<Vec<_>, Error>>()?;
        let (inputs, outputs) =
            (network.inputs.len(), network.outputs.iter().map(|output| output.signal).collect());
        Ok(Self { kernels, by_axis: Vec::new(), inputs, outputs, scratch: Scratch::new() }
            .on(InstructionSet::best()))
    }

    /// Runs on the given instruction set instead of the best one.
    pub fn on(mut self, instructions: InstructionSet) -> Self {
        self.scratch.instructions = instructions;
        self.by_axis =
            self.kernels.iter().map(|kernel| ByAxis::of(kernel, &self.scratch)).collect();
        let (graph, scratch) = self.parts();
        graph.reserve(scratch);
        self
    }

    #[inline]
    fn parts(&mut self) -> (Graph<'_, T>, &mut Scratch<T>) {
        let Self { kernels, by_axis, inputs, outputs, scratch } = self;
        (Graph { kernels, by_axis, inputs: *inputs, outputs }, scratch)
    }

    /// The number of outputs.
    pub fn output_count(&self) -> usize {
        self.outputs.len()
    }

    /// Writes the outputs for one row of inputs.
    #[inline]
    pub fn predict_row(&mut self, inputs: &[T], outputs: &mut [T]) -> Result<(), Error> {
        let (graph, scratch) = self.parts();
        graph.predict_row(inputs, outputs, scratch)
    }

    /// Writes the outputs for every row, row by row.
    pub fn predict(&mut self, rows: Rows<'_, T>, outputs: &mut [T]) -> Result<(), Error> {
        if let Some(row) = rows.as_one() {
            return self.predict_row(row, outputs);
        }
        let (graph, scratch) = self.parts();
        graph.predict(rows, outputs, scratch)
    }
}
