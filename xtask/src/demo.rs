//! A first model, from a table that is simulated, not measured.

use crate::shell::{root, scratch};
use anyhow::{Result, ensure};
use rbf_fixtures::Random;
use std::process::ExitCode;

pub fn run() -> Result<()> {
    let mut random = Random::new(1);
    let folder = scratch("demo")?;
    for (name, rows) in [("train.csv", 2000), ("test.csv", 500)] {
        std::fs::write(folder.join(name), simulate(rows, &mut random))?;
    }
    println!(
        "Simulated data: the pressure drop in a water pipe, from Darcy-Weisbach and Haaland, with 1% noise."
    );
    std::env::set_current_dir(root())?;
    for command in [
        "rbf fit target/demo/train.csv --target drop_kpa -o target/demo/pipe.json --export c",
        "rbf score target/demo/pipe.json target/demo/test.csv",
    ] {
        println!("\n$ {command}");
        ensure!(rbf_cli::run(command.split(' ')) == ExitCode::SUCCESS, "the command failed");
    }
    println!("That is the held-out error: the fit never saw test.csv.");
    Ok(())
}

/// The drop over 100 m of steel pipe.
fn simulate(rows: usize, random: &mut Random) -> String {
    const DENSITY: f64 = 998.0;
    const ROUGHNESS: f64 = 45e-6;
    let mut table = String::from("# Simulated, not measured\nspeed_m_s,bore_mm,water_c,drop_kpa\n");
    for _ in 0..rows {
        let [speed, bore, celsius]: [f64; 3] =
            [(0.5, 3.0), (25.0, 100.0), (5.0, 80.0)].map(|(low, high)| random.uniform(low, high));
        let diameter = bore / 1000.0;
        let viscosity = 2.414e-5 * 10f64.powf(247.8 / (celsius + 133.15));
        let reynolds = DENSITY * speed * diameter / viscosity;
        let friction =
            (1.8 * ((ROUGHNESS / diameter / 3.7).powf(1.11) + 6.9 / reynolds).log10()).powi(-2);
        let drop = friction * 100.0 / diameter * DENSITY * speed * speed / 2000.0;
        let noisy = drop * random.uniform(0.99, 1.01);
        table += &format!("{speed:.3},{bore:.2},{celsius:.1},{noisy:.3}\n");
    }
    table
}
