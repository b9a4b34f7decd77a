use super::lanes::Ops;
use super::lone::ByAxis;
use super::scratch::take;
use super::width::Width;
use super::{Kernel, Mode, Real, Scratch};
use crate::{Error, Rows};

/// Kernels that run in order, each adding its outputs to the signals.
#[derive(Clone, Copy)]
pub struct Graph<'a, T> {
    pub kernels: &'a [Kernel<T>],
    /// One per kernel, if single rows are to be predicted.
    pub by_axis: &'a [ByAxis<T>],
    pub inputs: usize,
    /// The signals to return. If empty, all that the kernels write.
    pub outputs: &'a [usize],
}

pub struct Pass<'a, T> {
    graph: Graph<'a, T>,
    pub rows: Rows<'a, T>,
    table: &'a mut [T],
}

impl<T: Real> Kernel<T> {
    /// Writes the outputs for every row, row by row.
    pub fn predict(
        &self,
        rows: Rows<'_, T>,
        outputs: &mut [T],
        scratch: &mut Scratch<T>,
    ) -> Result<(), Error> {
        let graph = Graph {
            kernels: core::slice::from_ref(self),
            by_axis: &[],
            inputs: self.dim,
            outputs: &[],
        };
        graph.predict(rows, outputs, scratch)
    }
}

impl<T: Real> Graph<'_, T> {
    pub fn predict(
        self,
        rows: Rows<'_, T>,
        table: &mut [T],
        scratch: &mut Scratch<T>,
    ) -> Result<(), Error> {
        Error::require_size("inputs", self.inputs, rows.width())?;
        Error::require_size("places for outputs", rows.len() * self.output_count(), table.len())?;
        let len = self.memory_len(scratch);
        T::predict(Pass { graph: self, rows, table }, scratch.instructions, scratch.aligned(len));
        Ok(())
    }

    /// Predicts one row. `scratch` must be [reserved](Self::reserve), and `self.outputs` must not be empty.
    #[inline]
    pub fn predict_row(
        &self,
        row: &[T],
        outputs: &mut [T],
        scratch: &mut Scratch<T>,
    ) -> Result<(), Error> {
        Error::require_size("inputs", self.inputs, row.len())?;
        Error::require_size("places for outputs", self.outputs.len(), outputs.len())?;
        T::predict_row(self, row, outputs, scratch);
        Ok(())
    }

    pub fn reserve(self, scratch: &mut Scratch<T>) {
        scratch.reserve(self.memory_len(scratch));
    }

    fn memory_len(self, scratch: &Scratch<T>) -> usize {
        let forward = self.kernels.iter().map(Kernel::forward_entries).max().unwrap_or(0);
        (self.inputs + self.written() + forward) * scratch.strip()
    }

    #[inline(always)]
    fn written(self) -> usize {
        self.kernels.iter().map(|kernel| kernel.outputs).sum()
    }

    #[inline(always)]
    fn output_count(self) -> usize {
        if self.outputs.is_empty() { self.written() } else { self.outputs.len() }
    }
}

impl<S: Width, T: Real, const U: usize> Ops<S, T, U> {
    #[inline(always)]
    pub fn predict(self, Pass { graph, rows, table }: Pass<'_, T>, mut memory: &mut [T]) {
        let signals = take(&mut memory, (graph.inputs + graph.written()) * Self::WIDTH);
        let width = graph.output_count();
        for first in (0..rows.len()).step_by(Self::WIDTH) {
            self.gather(&rows, first, signals);
            self.run_kernels(&graph, signals, memory);
            for column in 0..width {
                let signal = graph.outputs.get(column).copied().unwrap_or(graph.inputs + column);
                self.scatter(&signals[signal * Self::WIDTH..], table, width, first, column);
            }
        }
    }

    #[inline(always)]
    pub fn predict_row(self, graph: &Graph<'_, T>, row: &[T], outputs: &mut [T], memory: &mut [T]) {
        let (signals, memory) = memory.split_at_mut(graph.inputs + graph.written());
        signals[..row.len()].copy_from_slice(row);
        self.run_kernels(graph, signals, memory);
        for (output, &signal) in outputs.iter_mut().zip(graph.outputs) {
            *output = signals[signal];
        }
    }

    /// Fills the strip buffer `signals` after the inputs.
    #[inline(always)]
    fn run_kernels(self, graph: &Graph<'_, T>, signals: &mut [T], memory: &mut [T]) {
        let mut next = graph.inputs;
        for (at, kernel) in graph.kernels.iter().enumerate() {
            if self.without_bumps(kernel, signals, next) {
                next += kernel.outputs;
                continue;
            }
            let mut forward = self.forward_buffers(kernel, &mut &mut *memory);
            let summary = match S::IS_LONE {
                true => self.forward_alone(kernel, &graph.by_axis[at], signals, &mut forward),
                false => self.forward(kernel, signals, &mut forward),
            };
            for output in 0..kernel.outputs {
                let y = match kernel.mode {
                    Mode::Distance => summary.poison.nan_or(self.coverage(&forward)),
                    _ => self.read_out(kernel, &forward, summary, output)[0],
                };
                y.store(&mut signals[next * Self::WIDTH..]);
                next += 1;
            }
        }
    }
}
