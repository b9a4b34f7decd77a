//! The activations.

use super::{Builder, T, T1, one, scaled, shifted, times};
use crate::program::{Expression, Function, Variable};
use rbf_core::Activation;

const T2: Variable = Variable("t", 2);

/// Several languages have no `erf`. The normal distribution's tail beyond `a >= 0` is
/// `exp(-a^2 / 2) P((6 - a) / (6 + a))`, where `P` has these coefficients, highest power first.
/// They are a least-squares fit from 0 to 9, and the error is below `1e-16 / (1 + a)`.
const NORMAL_TAIL: [f64; 14] = [
    1.3789500642806098e-5,
    -9.737000881726496e-5,
    0.00015497822039422116,
    -6.183333215743489e-5,
    0.0012641626143007696,
    0.003225920734694632,
    0.008956869127575252,
    0.018939852142830713,
    0.03507001704451165,
    0.05681948040032763,
    0.08190665704895513,
    0.10583142425282031,
    0.12319673806632657,
    0.06477931418759499,
];

impl Builder {
    /// Applies an activation to `y` in place. No `exp` gets a large argument, so nothing overflows.
    pub fn activate(&mut self, activation: Activation, y: Variable) {
        let negative = || [y.into(), 0.0.into()];
        let exp = |argument: Expression| Expression::call(Function::Exp, argument);
        let decay = |builder: &mut Self, rate: f64| {
            builder.choose(T, negative(), y, -y);
            builder.set(T, exp(scaled(T.into(), rate)));
        };
        let tanh_of_magnitude = |builder: &mut Self| {
            decay(builder, 2.0);
            builder.set(T, (one() - T) / (one() + T));
        };
        let hardsigmoid = |builder: &mut Self, target: Variable| {
            builder.set(target, y * (1.0 / 6.0) + 0.5);
            builder.clamp(target, target, [0.0, 1.0].map(Into::into));
        };
        match activation {
            Activation::Identity => {}
            Activation::Relu => self.choose(y, negative(), 0.0, y),
            Activation::LeakyRelu => self.choose(y, negative(), y * Activation::LEAK, y),
            Activation::Elu | Activation::Celu => {
                self.choose(y, negative(), exp(y.into()) - 1.0, y)
            }
            Activation::Tanh => {
                tanh_of_magnitude(self);
                self.choose(y, negative(), -T, T);
            }
            Activation::Sigmoid => {
                decay(self, 1.0);
                self.choose(y, negative(), T, 1.0);
                self.set(y, y / (one() + T));
            }
            Activation::Softplus => {
                decay(self, 1.0);
                self.choose(y, negative(), 0.0, y);
                self.set(y, y + Expression::call(Function::Ln, one() + T));
            }
            Activation::Silu => {
                decay(self, 1.0);
                self.choose(y, negative(), y * T, y);
                self.set(y, y / (one() + T));
            }
            Activation::Selu => {
                let below = (exp(y.into()) - 1.0) * Activation::SELU_DEPTH;
                self.choose(y, negative(), below, y * Activation::SELU_SCALE);
            }
            Activation::Gelu => {
                self.choose(T, negative(), -y, y);
                self.normal_tail(T1, T);
                self.choose(y, negative(), y * T1, y - y * T1);
            }
            // tanh(softplus(y)) is n / (n + 2) with n = exp(y) (exp(y) + 2). Above zero, both
            // parts are divided by exp(2 y).
            Activation::Mish => {
                decay(self, 1.0);
                self.choose(T1, negative(), T * (T + 2.0), times(2.0, T) + 1.0);
                self.choose(T2, negative(), 2.0, times(2.0, T) * T);
                self.set(y, y * (T1 / (T1 + T2)));
            }
            Activation::Tanhshrink => {
                tanh_of_magnitude(self);
                self.choose(y, negative(), y + T, y - T);
            }
            Activation::Softsign => {
                self.choose(T, negative(), -y, y);
                self.set(y, y / (one() + T));
            }
            Activation::LogSigmoid => {
                self.set(y, -y);
                self.activate(Activation::Softplus, y);
                self.set(y, -y);
            }
            Activation::Hardtanh => self.clamp(y, y, [-1.0, 1.0].map(Into::into)),
            Activation::Hardswish => {
                hardsigmoid(self, T);
                self.set(y, y * T);
            }
            Activation::Hardsigmoid => hardsigmoid(self, y),
            Activation::Exp => {
                let greatest = Activation::GREATEST_EXPONENT;
                self.choose(y, [greatest.into(), y.into()], greatest, y);
                self.set(y, exp(y.into()));
            }
        }
    }

    /// The probability that a standard normal variable exceeds `a >= 0`, which is overwritten.
    fn normal_tail(&mut self, tail: Variable, a: Variable) {
        // The tail is zero in f64 from here on, and the square of a larger `a` could overflow.
        const FARTHEST: f64 = 40.0;
        self.choose(a, [FARTHEST.into(), a.into()], FARTHEST, a);
        self.set(T2, (Expression::from(6.0) - a) / (a + 6.0));
        self.set(tail, shifted(times(NORMAL_TAIL[0], T2), NORMAL_TAIL[1]));
        NORMAL_TAIL[2..].iter().for_each(|&c| self.set(tail, shifted(tail * T2, c)));
        self.set(tail, tail * Expression::call(Function::Exp, -(times(0.5, a) * a)));
    }
}
