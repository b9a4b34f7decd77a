#![doc = include_str!("../README.md")]

mod clocked;
mod format;
mod real;

pub use clocked::{CoreOptions, Lanes, export_core};
pub use format::PortFormat;

use rbf_codegen::{Export, Language, Options, Precision};
use rbf_core::Network;

/// Why a model was not exported.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An error that an export to any language can have.
    #[error(transparent)]
    Export(#[from] rbf_codegen::Error),
    /// A core was asked for in a language that describes no hardware.
    #[error("{0} is no hardware description language")]
    NoCore(Language),
    /// A column does not fit the ports.
    #[error(
        "{format} ports {problem} the column {column:?}, which runs from {:?} to {:?}; {}",
        range[0], range[1],
        suggestion.map_or("no port format fits, so rescale it".into(), |fit| format!("{fit} fits"))
    )]
    Ports {
        /// The format that was asked for.
        format: PortFormat,
        /// "cannot hold" or "are too coarse for".
        problem: &'static str,
        /// The column's name.
        column: String,
        /// Its range.
        range: [f64; 2],
        /// A format that fits every column.
        suggestion: Option<PortFormat>,
    },
}

/// Like [`rbf_codegen::export`], but an HDL gets these ports, and its testbench if one is asked
/// for. In integers, an HDL is exported as the default [core](export_core), which has ports of its
/// own. Any other language passes through.
pub fn export(
    network: &Network,
    language: Language,
    options: &Options,
    ports: PortFormat,
) -> Result<Export, Error> {
    match options.precision {
        _ if !language.is_hdl() => Ok(rbf_codegen::export(network, language, options)?),
        Precision::Fixed => export_core(network, language, options, CoreOptions::default()),
        _ => real::export(network, language, options, ports),
    }
}
