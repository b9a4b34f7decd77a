use crate::options::named_choices;
use libm::{exp, expm1, log, log1p, tanh};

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
    }
}

impl Activation {
    /// The slope of [`Activation::LeakyRelu`] below zero.
    pub const LEAK: f64 = 0.01;

    /// The function's value at `z`. NaN gives NaN.
    #[inline]
    pub fn apply(self, z: f64) -> f64 {
        match self {
            Self::Relu if z < 0.0 => 0.0,
            Self::LeakyRelu if z < 0.0 => Self::LEAK * z,
            Self::Elu if z < 0.0 => expm1(z),
            Self::Identity | Self::Relu | Self::LeakyRelu | Self::Elu => z,
            Self::Tanh => tanh(z),
            Self::Sigmoid => sigmoid(z),
            Self::Softplus => Self::Relu.apply(z) + log1p(exp(-z.abs())),
            Self::Silu => z * sigmoid(z),
        }
    }

    /// The function's derivative at `z`.
    #[inline]
    pub fn slope(self, z: f64) -> f64 {
        match self {
            Self::Relu if z <= 0.0 => 0.0,
            Self::LeakyRelu if z <= 0.0 => Self::LEAK,
            Self::Elu if z <= 0.0 => exp(z),
            Self::Identity | Self::Relu | Self::LeakyRelu | Self::Elu => 1.0,
            Self::Tanh => 4.0 * Self::Sigmoid.slope(2.0 * z),
            Self::Sigmoid => sigmoid(z) * sigmoid(-z),
            Self::Softplus => sigmoid(z),
            Self::Silu => sigmoid(z) * (1.0 + z * sigmoid(-z)),
        }
    }

    /// A finite `z` whose value is near `y`: the target for a least-squares start.
    pub fn rough_inverse(self, y: f64) -> f64 {
        const MARGIN: f64 = 0.01;
        let logit = |p: f64| log(p / (1.0 - p));
        match self {
            Self::Identity | Self::Relu | Self::LeakyRelu | Self::Silu => y,
            Self::Elu if y < 0.0 => log1p(y.max(MARGIN - 1.0)),
            Self::Elu => y,
            Self::Tanh => 0.5 * Self::Sigmoid.rough_inverse(0.5 * (y + 1.0)),
            Self::Sigmoid => logit(y.clamp(MARGIN, 1.0 - MARGIN)),
            Self::Softplus => y.max(MARGIN) + log(-expm1(-y.max(MARGIN))),
        }
    }
}

fn sigmoid(z: f64) -> f64 {
    let small = exp(-z.abs());
    (if z < 0.0 { small } else { 1.0 }) / (1.0 + small)
}
