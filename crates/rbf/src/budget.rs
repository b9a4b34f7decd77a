//! Fitting for a microcontroller: within its flash, and accurate in its arithmetic.

use crate::{Error, Footprint, Precision, Report, SearchOptions};
use rbf_codegen::fixed::Quantized;
use rbf_core::Network;

/// Calls `fit` with ever fewer parameters, until its model fits the flash. The code's own size
/// depends on the kind of model, so no count can be worked out beforehand.
pub fn fit_within(
    options: &SearchOptions,
    fit: impl Fn(Option<usize>) -> Result<(Network, Report), Error>,
) -> Result<(Network, Report), Error> {
    let (precision, mut found) = (options.settled_precision(), fit(options.max_parameters)?);
    let refusal = |cause| Error::Arithmetic { precision, cause };
    let mut most = usize::MAX;
    while let Some(budget) = options.max_flash {
        let footprint = Footprint::of(&found.0, precision).map_err(refusal)?;
        found.1.footprint = Some(footprint);
        if footprint.flash <= budget {
            break;
        }
        let excess =
            (footprint.flash - budget).div_ceil(if precision == Precision::F64 { 8 } else { 4 });
        most = most.min(found.0.parameter_count());
        // Each try takes off at least a hundredth. A smaller model may need less code too, so once
        // the constants fill under half of the budget, none takes off more than half.
        most = most.saturating_sub(excess.max(most / 100)).max((most / 2).min(budget / 8 + 8));
        let rule =
            format!("at least {}, which the smallest model that was found takes", footprint.flash);
        let too_tight = || Error::from(rbf_core::Error::value("max_flash", &rule, budget));
        found = match fit(Some(most)) {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            smaller => smaller.ok().filter(|_| most > 0).ok_or_else(too_tight)?,
        };
    }
    Ok(found)
}

/// Reports how far the model strays in its arithmetic, and refuses one that an export would refuse.
pub fn measure_rounding(
    network: &Network,
    precision: Precision,
    report: &mut Report,
) -> Result<(), Error> {
    let refusal = |cause| Error::Arithmetic { precision, cause };
    match precision {
        Precision::F64 => {}
        Precision::F32 => {
            report.f32_errors = Some(rbf_codegen::sampled_f32_errors(network).map_err(refusal)?)
        }
        Precision::Fixed => {
            let Quantized { machine, errors } = Quantized::new(network, None).map_err(refusal)?;
            report.fixed_errors = Some((machine.bits(), errors));
        }
    }
    Ok(())
}
