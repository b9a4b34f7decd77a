//! The smooth maps that keep a centre and a width near their initial values.

use libm::{exp, log, sqrt, tanh};

/// `delta -> r tanh(|delta| / r) delta / |delta|`, at one `delta`.
pub(crate) struct CenterBound {
    /// The move is this multiple of `delta`.
    pub shrink: f64,
    /// The Jacobian is `shrink I + bend delta delta'`.
    pub bend: f64,
    /// The share of the radius that the move uses.
    pub used: f64,
}

impl CenterBound {
    pub fn at(delta: &[f64], radius: Option<f64>) -> Self {
        let Some(radius) = radius else { return Self { shrink: 1.0, bend: 0.0, used: 0.0 } };
        let squared: f64 = delta.iter().map(|d| d * d).sum();
        let t = sqrt(squared) / radius;
        let used = tanh(t);
        // The closed forms are 0/0 at the start, where the series is exact to rounding.
        if t < 1e-4 {
            return Self { shrink: 1.0 - t * t / 3.0, bend: -2.0 / (3.0 * radius * radius), used };
        }
        let shrink = used / t;
        Self { shrink, bend: (1.0 - used * used - shrink) / squared, used }
    }
}

/// `rho -> exp(L tanh(rho / L))` with `L = ln(band)`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WidthBound {
    log_band: f64,
}

impl WidthBound {
    pub fn new(band: f64) -> Self {
        Self { log_band: log(band) }
    }

    /// The signed share of the band that `rho` uses.
    pub fn used(self, rho: f64) -> f64 {
        // A third of the cost of `tanh`, and only absolute accuracy matters in an exponent.
        1.0 - 2.0 / (exp(2.0 * rho / self.log_band) + 1.0)
    }

    pub fn scale(self, rho: f64) -> f64 {
        exp(self.log_band * self.used(rho))
    }

    /// The derivative of the scale's logarithm.
    pub fn log_slope(self, rho: f64) -> f64 {
        let used = self.used(rho);
        1.0 - used * used
    }
}
