use crate::{Error, PortFormat};
use rbf_codegen::{CheckVectors, Export, Testbench};
use rbf_core::{Network, PARITY};

/// The time between vectors, in seconds, for a model that has no sample time.
const DEFAULT_PERIOD: f64 = 1e-8;
/// Simulators count time in 63 bits of femtoseconds, and stop at about 9,200 seconds.
const LONGEST_RUN: f64 = 9000.0;

/// What a testbench drives and expects, in any HDL.
pub struct Bench<'a> {
    pub export: &'a Export,
    pub width: u32,
    /// The bits of each vector's inputs, and then of its expected outputs.
    pub rows: Vec<Vec<i128>>,
    /// The time between vectors, in nanoseconds, as a literal.
    pub period: String,
    /// `period` for VHDL, shortened if the whole run would overflow the simulator's time.
    pub vhdl_period: String,
    /// The greatest error that passes, in LSB: 1, unless an LSB is below what `real` resolves.
    pub tolerance: String,
}

impl<'a> Bench<'a> {
    pub fn new(
        network: &Network,
        export: &'a Export,
        ports: PortFormat,
        extent: Testbench,
    ) -> Result<Self, Error> {
        // An input far below the range must not saturate to the least value, which stands for a missing input.
        let has_gaps = network.inputs.iter().any(|input| input.may_be_missing);
        let least = if has_gaps { ports.quantize(f64::NAN) / 2 } else { i128::MIN };
        let vectors = CheckVectors::new(network, extent, |x| {
            ports.quantize(x).max(least) as f64 * ports.lsb()
        })?;
        let pairs = vectors.inputs.iter().zip(&vectors.expected);
        let rows: Vec<Vec<i128>> = pairs
            .map(|(x, y)| x.iter().chain(y).map(|&value| ports.quantize(value)).collect())
            .collect();
        let largest = rows
            .iter()
            .flat_map(|row| &row[network.inputs.len()..])
            .map(|bits| bits.unsigned_abs() as f64)
            .chain(vectors.scales.iter().map(|scale| scale / ports.lsb()))
            .fold(0.0, f64::max);
        let period = network.sample_time.unwrap_or(DEFAULT_PERIOD).max(1e-12);
        Ok(Self {
            export,
            width: ports.width(),
            period: format!("{:.3}", period * 1e9),
            vhdl_period: format!("{:.3}", period.min(LONGEST_RUN / rows.len() as f64) * 1e9),
            tolerance: format!("{}.0", ((PARITY * largest) as u128).max(1)),
            rows,
        })
    }

    /// Every port: the inputs, and then the outputs.
    pub fn ports(&self) -> impl Iterator<Item = &String> {
        self.export.input_ports.iter().chain(&self.export.output_ports)
    }

    /// A row's values in two's complement, each in the same number of hexadecimal digits.
    pub fn hex(&self, row: &[i128]) -> Vec<String> {
        let digits = self.width.div_ceil(4) as usize;
        row.iter()
            .map(|&bits| format!("{:0digits$X}", bits as u128 & (u128::MAX >> (128 - self.width))))
            .collect()
    }
}
