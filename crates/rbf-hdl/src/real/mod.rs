//! The modules that compute in `real`, for simulation. `rbf-codegen` prints them, and this module
//! adds their testbenches.

mod bench;
mod verilog;
mod vhdl;

use crate::{Error, PortFormat};
use bench::Bench;
use rbf_codegen::{Export, Language, Options, SourceFile, Testbench};
use rbf_core::Network;

pub fn export(
    network: &Network,
    language: Language,
    options: &Options,
    ports: PortFormat,
) -> Result<Export, Error> {
    ports.check(network)?;
    let mut export = rbf_codegen::export(
        network,
        language,
        &Options { ports: Some(ports.bits()), ..options.clone() },
    )?;
    if options.testbench != Testbench::None {
        let bench = Bench::new(network, &export, ports, options.testbench)?;
        let (extension, text) = match language.name() {
            "vhdl" => ("vhd", vhdl::testbench(&bench)),
            "verilog" => ("v", verilog::testbench(&bench, "$stop")),
            _ => ("sv", verilog::testbench(&bench, "$fatal(1)")),
        };
        export.files.push(SourceFile { name: format!("{}_tb.{extension}", export.name), text });
    }
    Ok(export)
}
