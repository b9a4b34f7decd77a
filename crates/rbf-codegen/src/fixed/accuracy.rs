//! The choice of a word length, and what it costs in accuracy.

use super::lower::lower;
use super::{Machine, WordBits};

use crate::Error;
use crate::check::{Sample, outputs_of};
use rbf_core::Network;

/// The budget for trying one word length, in parameters times sample points.
const SAMPLE_WORK: usize = 4_000_000;

/// How much quantization error is allowed.
struct Allowance {
    /// The RMS error near the centres may be this share of the held-out RMSE.
    of_held_out: f64,
    /// The RMS error may also be this share of the output's range, if that allows more.
    of_range: f64,
    /// The worst error may be this share of the output's range.
    worst: f64,
}

/// What the automatic word length aims for. Independent errors add in quadrature, so a tenth of the
/// held-out RMSE would do, but on a small table that RMSE may be ten times the true one.
const AIM: Allowance = Allowance { of_held_out: 0.01, of_range: 1e-7, worst: 0.005 };
/// Beyond this, an export is refused. A fifth of the held-out RMSE adds 2% to the model's RMSE. An
/// error below one step of a 16-bit converter is never refused.
const LIMIT: Allowance = Allowance { of_held_out: 0.2, of_range: 1.5e-5, worst: Sample::LIMIT };
/// Where no held-out RMSE is known, `AIM` takes it to be this share of the output's range.
const USUAL_ERROR: f64 = 1e-2;

/// A model in integers, and how far it strays from f64.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantized {
    /// The integer form.
    pub machine: Machine,
    /// Each output's largest error in a sample of the fitted ranges, in its own units, with the
    /// rounding at the ports. It is no bound: other inputs may give more.
    pub errors: Vec<f64>,
}

impl Quantized {
    /// With the given word length, or else the shortest even one that hardly adds to the model's own
    /// error. It refuses a model that loses too much.
    pub fn new(network: &Network, bits: Option<WordBits>) -> Result<Self, Error> {
        let trial = Trial::new(network)?;
        let mut length = bits.unwrap_or(WordBits::LEAST);
        loop {
            let machine = lower(network, length)?;
            let errors = trial.errors(&machine)?;
            let longer = WordBits::new(length.get() + 2).filter(|_| bits.is_none());
            match longer {
                Some(longer) if trial.check(&errors, &AIM, Some(USUAL_ERROR)).is_err() => {
                    length = longer
                }
                _ => {
                    // A caller who names a word length accepts the loss, so only the worst error is limited.
                    let of_range = if bits.is_some() { f64::INFINITY } else { LIMIT.of_range };
                    trial.check(&errors, &Allowance { of_range, ..LIMIT }, None).map_err(
                        |(k, error, reason)| Error::TooCoarse {
                            bits: length,
                            output: network.outputs[k].name.clone(),
                            error,
                            reason,
                        },
                    )?;
                    return Ok(Self {
                        machine,
                        errors: errors.iter().map(|own| own.worst).collect(),
                    });
                }
            }
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Errors {
    worst: f64,
    rms: f64,
}

struct Trial<'a> {
    network: &'a Network,
    sample: Sample,
    expected: Vec<Vec<f64>>,
    /// The number of leading rows of `sample` that lie near the centres, as a user's rows do.
    usual: usize,
}

impl<'a> Trial<'a> {
    fn new(network: &'a Network) -> Result<Self, Error> {
        let count = (SAMPLE_WORK / network.parameter_count()).clamp(100, 4000);
        let mut sample = Sample::new(network, count / 2)?;
        let near = Sample::near_centers(network, count / 2);
        let usual = near.len();
        sample.rows.splice(..0, near);
        Ok(Self { network, expected: outputs_of(network, &sample.rows)?, sample, usual })
    }

    fn errors(&self, machine: &Machine) -> Result<Vec<Errors>, Error> {
        let mut all = vec![Errors::default(); machine.outputs.len()];
        for (at, (row, expected)) in self.sample.rows.iter().zip(&self.expected).enumerate() {
            let codes: Vec<i32> =
                machine.inputs.iter().zip(row).map(|(port, &x)| port.code(x)).collect();
            for (k, code) in machine.run(&codes)?.into_iter().enumerate() {
                let error = (machine.outputs[k].value(code) - expected[k]).abs();
                all[k].worst = all[k].worst.max(if error.is_nan() { f64::INFINITY } else { error });
                if at < self.usual {
                    all[k].rms = libm::hypot(all[k].rms, error / (self.usual as f64).sqrt());
                }
            }
        }
        Ok(all)
    }

    /// Fails with the first output whose error is not allowed: its index, its error, and the limit in words.
    fn check(
        &self,
        all: &[Errors],
        allowance: &Allowance,
        usual: Option<f64>,
    ) -> Result<(), (usize, f64, &'static str)> {
        // A classifier's recorded error is a log loss, which cannot stand in for an RMSE.
        let record = self.network.provenance.as_ref().filter(|_| self.network.classes.is_none());
        let held_out =
            record.and_then(|own| own.validation.as_ref()).map_or(&[][..], |own| &own.errors);
        for (k, (errors, &range)) in all.iter().zip(&self.sample.spreads).enumerate() {
            let own = held_out.get(k).map(|own| own[0]).or(usual.map(|share| share * range));
            if errors.worst > allowance.worst * range {
                return Err((k, errors.worst, "over 2% of its range"));
            }
            if own.is_some_and(|own| {
                errors.rms > (allowance.of_held_out * own).max(allowance.of_range * range)
            }) {
                return Err((k, errors.rms, "over a fifth of its held-out RMSE"));
            }
        }
        Ok(())
    }
}
