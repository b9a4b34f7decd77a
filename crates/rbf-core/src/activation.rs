use crate::named_choices;
use core::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};
use libm::{cbrt, erfc, exp, expm1, log, log1p, tanh};

named_choices! {
    /// The function applied to a block's weighted sum.
    Activation, "activation" {
        /// `z`
        #[default]
        Identity = "identity",
        /// `max(z, 0)`
        Relu = "relu",
        /// `z` above zero, else `0.01 z`
        LeakyRelu = "leaky_relu",
        /// `z` above zero, else `exp(z) - 1`
        Elu = "elu",
        /// `tanh(z)`
        Tanh = "tanh",
        /// `1 / (1 + exp(-z))`
        Sigmoid = "sigmoid",
        /// `ln(1 + exp(z))`
        Softplus = "softplus",
        /// `z sigmoid(z)`
        Silu = "silu",
        /// `1.0507 z` above zero, else `1.7581 (exp(z) - 1)`
        Selu = "selu",
        /// The same as `elu`, since its `alpha` is 1
        Celu = "celu",
        /// `z (1 + erf(z / sqrt(2))) / 2`
        Gelu = "gelu",
        /// `z tanh(softplus(z))`
        Mish = "mish",
        /// `z - tanh(z)`
        Tanhshrink = "tanhshrink",
        /// `z / (1 + |z|)`
        Softsign = "softsign",
        /// `ln(sigmoid(z))`
        LogSigmoid = "log_sigmoid",
        /// `z`, clamped to the range from -1 to 1
        Hardtanh = "hardtanh",
        /// `z hardsigmoid(z)`
        Hardswish = "hardswish",
        /// `z / 6 + 1 / 2`, clamped to the range from 0 to 1
        Hardsigmoid = "hardsigmoid",
        /// `exp(min(z, 80))`, for a model of a target's logarithm
        Exp = "exp",
    }
}

impl Activation {
    /// Whether it never falls as its argument rises.
    pub fn is_monotone(self) -> bool {
        !matches!(self, Self::Gelu | Self::Hardswish | Self::Mish | Self::Silu)
    }

    /// The slope of [`Activation::LeakyRelu`] below zero.
    pub const LEAK: f64 = 0.01;
    /// [`Activation::Exp`] levels off here, so that it is finite in f32.
    pub const GREATEST_EXPONENT: f64 = 80.0;
    /// The slope of [`Activation::Selu`] above zero.
    pub const SELU_SCALE: f64 = 1.0507009873554805;
    /// How far below zero [`Activation::Selu`] levels off.
    pub const SELU_DEPTH: f64 = Self::SELU_SCALE * 1.6732632423543772;

    /// The function's value at `z`. NaN gives NaN.
    #[inline]
    pub fn apply(self, z: f64) -> f64 {
        match self {
            Self::Relu if z < 0.0 => 0.0,
            Self::LeakyRelu if z < 0.0 => Self::LEAK * z,
            Self::Elu | Self::Celu if z < 0.0 => expm1(z),
            Self::Identity | Self::Relu | Self::LeakyRelu | Self::Elu | Self::Celu => z,
            Self::Tanh => tanh(z),
            Self::Sigmoid => sigmoid(z),
            Self::Softplus => Self::Relu.apply(z) + log1p(exp(-z.abs())),
            Self::Silu => z * sigmoid(z),
            Self::Selu if z < 0.0 => Self::SELU_DEPTH * expm1(z),
            Self::Selu => Self::SELU_SCALE * z,
            Self::Gelu => z * normal_cdf(z),
            Self::Mish => z * tanh(Self::Softplus.apply(z)),
            Self::Tanhshrink => z - tanh(z),
            Self::Softsign => z / (1.0 + z.abs()),
            Self::LogSigmoid => -Self::Softplus.apply(-z),
            Self::Hardtanh => z.clamp(-1.0, 1.0),
            Self::Hardswish => z * Self::Hardsigmoid.apply(z),
            Self::Hardsigmoid => (z + 3.0).clamp(0.0, 6.0) / 6.0,
            Self::Exp => exp(z.clamp(f64::NEG_INFINITY, Self::GREATEST_EXPONENT)),
        }
    }

    /// The function's derivative at `z`.
    #[inline]
    pub fn slope(self, z: f64) -> f64 {
        match self {
            Self::Relu if z <= 0.0 => 0.0,
            Self::LeakyRelu if z <= 0.0 => Self::LEAK,
            Self::Elu | Self::Celu if z <= 0.0 => exp(z),
            Self::Identity | Self::Relu | Self::LeakyRelu | Self::Elu | Self::Celu => 1.0,
            Self::Tanh => 4.0 * Self::Sigmoid.slope(2.0 * z),
            Self::Sigmoid => sigmoid(z) * sigmoid(-z),
            Self::Softplus => sigmoid(z),
            Self::Silu => sigmoid(z) * (1.0 + z * sigmoid(-z)),
            Self::Selu if z <= 0.0 => Self::SELU_DEPTH * exp(z),
            Self::Selu => Self::SELU_SCALE,
            Self::Gelu => normal_cdf(z) + z * normal_density(z),
            Self::Mish => {
                let softplus = Self::Softplus.apply(z);
                tanh(softplus) + z * sigmoid(z) * Self::Tanh.slope(softplus)
            }
            Self::Tanhshrink => tanh(z) * tanh(z),
            Self::Softsign => 1.0 / ((1.0 + z.abs()) * (1.0 + z.abs())),
            Self::LogSigmoid => sigmoid(-z),
            Self::Hardtanh => f64::from(z.abs() < 1.0),
            Self::Hardswish if z.abs() < 3.0 => (2.0 * z + 3.0) / 6.0,
            Self::Hardswish => f64::from(z > 0.0),
            Self::Hardsigmoid => f64::from(z.abs() < 3.0) / 6.0,
            Self::Exp if z > Self::GREATEST_EXPONENT => 0.0,
            Self::Exp => exp(z),
        }
    }

    /// A finite `z` whose value is near `y`: the target for a least-squares start.
    pub fn rough_inverse(self, y: f64) -> f64 {
        const MARGIN: f64 = 0.01;
        let logit = |p: f64| log(p / (1.0 - p));
        match self {
            Self::Identity | Self::Relu | Self::LeakyRelu | Self::Silu => y,
            Self::Gelu | Self::Mish | Self::Hardswish => y,
            Self::Elu | Self::Celu if y < 0.0 => log1p(y.max(MARGIN - 1.0)),
            Self::Elu | Self::Celu => y,
            Self::Tanh => 0.5 * Self::Sigmoid.rough_inverse(0.5 * (y + 1.0)),
            Self::Sigmoid => logit(y.clamp(MARGIN, 1.0 - MARGIN)),
            Self::Softplus => y.max(MARGIN) + log(-expm1(-y.max(MARGIN))),
            Self::Selu if y < 0.0 => Self::Elu.rough_inverse(y / Self::SELU_DEPTH),
            Self::Selu => y / Self::SELU_SCALE,
            // The function is `z^3 / 3` near zero, and 1 short of `z` far from it.
            Self::Tanhshrink => y + tanh(cbrt(3.0 * y)),
            Self::Softsign => y.clamp(-1.0, 1.0) / (1.0 - y.abs()).max(MARGIN),
            Self::LogSigmoid => -Self::Softplus.rough_inverse(-y),
            Self::Hardtanh => y.clamp(-1.0, 1.0),
            Self::Hardsigmoid => 6.0 * y.clamp(0.0, 1.0) - 3.0,
            Self::Exp => log(y.max(1e-30)),
        }
    }
}

fn sigmoid(z: f64) -> f64 {
    let small = exp(-z.abs());
    (if z < 0.0 { small } else { 1.0 }) / (1.0 + small)
}

fn normal_cdf(z: f64) -> f64 {
    0.5 * erfc(-z * FRAC_1_SQRT_2)
}

fn normal_density(z: f64) -> f64 {
    0.5 * FRAC_1_SQRT_2 * FRAC_2_SQRT_PI * exp(-0.5 * z * z)
}
