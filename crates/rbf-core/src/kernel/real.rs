use super::lanes::Ops;
use super::width::{Lone, Width};
use super::{Graph, InstructionSet, Scratch, backward, nearest, normal, predict};
use fearless_simd::{Simd, SimdBase, SimdFloat, SimdFloatElement, dispatch};

/// How many registers a strip spans. Four independent chains hide the latency of multiply-add.
pub const UNROLL: usize = 4;

/// The two precisions that the kernels run in: `f32` and `f64`.
pub trait Real: SimdFloatElement + Precision + Send + Sync + 'static {
    /// The largest finite value.
    const LARGEST: f64;
    /// The distance from 1 to the next value.
    const EPSILON: f64;
    /// The nearest value.
    fn from_f64(value: f64) -> Self;
    /// The same value.
    fn to_f64(self) -> f64;
}

/// What differs between the precisions. Users cannot name it, which seals [`Real`].
pub trait Precision: SimdFloatElement {
    /// A register of 128 bits.
    type Narrow<S: Simd>: SimdFloat<S, Element = Self>;

    const MANTISSA_BITS: u32;
    const EXPONENT_BIAS: f64;
    /// A bump below this power of two is zero, so that no product with it is subnormal.
    const FLUSH_BELOW: f64;
    /// A sum of bumps above this loses nothing to the flush at `FLUSH_BELOW`, and its square is not subnormal.
    const FAINT: f64 = f64::from_bits(((1023.0 + 0.6 * Self::FLUSH_BELOW) as u64) << 52);
    const EXP2: Exp2;
    /// How many terms of the series for `atanh` a logarithm needs.
    const LN_TERMS: usize;

    /// Runs a job. It is not generic, so that the kernels are compiled once, here, and not in every
    /// dependent crate.
    fn run(job: Job<'_, Self>, instructions: InstructionSet, memory: &mut [Self]);

    /// Predicts a batch. It is separate from `run`, so that a program which only predicts links no
    /// training code.
    fn predict(pass: predict::Pass<'_, Self>, instructions: InstructionSet, memory: &mut [Self]);

    /// Predicts one row. It is separate from `predict`, whose set-up takes longer than one row of a
    /// small model.
    fn predict_row(
        graph: &Graph<'_, Self>,
        row: &[Self],
        outputs: &mut [Self],
        scratch: &mut Scratch<Self>,
    );
}

/// `2^r` on `[-1/2, 1/2]`, interpolated at Chebyshev nodes. The lowest power comes first.
pub enum Exp2 {
    Polynomial([f64; 6]),
    /// `(Q + P) / (Q - P)` with an odd `P` and an even, monic `Q`. It takes half the
    /// multiplications of an equally accurate polynomial, and the processor's divider is otherwise idle.
    Ratio {
        odd: [f64; 3],
        even: [f64; 2],
    },
}

pub enum Job<'a, T> {
    Normal(normal::Pass<'a, T>),
    Backward(backward::Pass<'a, T>),
    Nearest(nearest::Pass<'a, T>),
    Exp2(&'a mut [T]),
}

/// One function per job keeps register allocation local, and compile time down.
macro_rules! apart {
    ($simd:ident, $work:expr) => {
        $simd.vectorize(
            #[inline(always)]
            || $work,
        )
    };
}

#[inline(always)]
fn run<S: Simd, T: Real>(simd: S, job: Job<'_, T>, memory: &mut [T]) {
    let wide = Ops::<S, T, UNROLL>::new(simd);
    match job {
        Job::Normal(pass) => apart!(simd, wide.normal(pass, memory)),
        Job::Backward(pass) => apart!(simd, wide.backward(pass, memory)),
        Job::Exp2(values) => apart!(simd, wide.exp2_in_place(values, memory)),
        Job::Nearest(pass) => apart!(simd, wide.nearest(pass, memory)),
    }
}

#[inline(always)]
fn predict<S: Simd, T: Real>(simd: S, pass: predict::Pass<'_, T>, memory: &mut [T]) {
    let wide = Ops::<S, T, UNROLL>::new(simd);
    if pass.rows.len() <= <T::Native<S>>::LEN {
        apart!(simd, wide.single().predict(pass, memory));
    } else {
        apart!(simd, wide.predict(pass, memory));
    }
}

macro_rules! real {
    ($type:ident, $narrow:ident, flush_below: $flush:expr, ln_terms: $terms:expr, exp2: $exp2:expr) => {
        impl Real for $type {
            const LARGEST: f64 = $type::MAX as f64;
            const EPSILON: f64 = $type::EPSILON as f64;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
        }

        impl Precision for $type {
            type Narrow<S: Simd> = fearless_simd::$narrow<S>;

            const MANTISSA_BITS: u32 = $type::MANTISSA_DIGITS - 1;
            const EXPONENT_BIAS: f64 = ($type::MAX_EXP - 1) as f64;
            const FLUSH_BELOW: f64 = $flush;
            const EXP2: Exp2 = $exp2;
            const LN_TERMS: usize = $terms;

            fn run(job: Job<'_, Self>, instructions: InstructionSet, memory: &mut [Self]) {
                dispatch!(instructions.level, simd => run(simd, job, memory));
            }

            fn predict(pass: predict::Pass<'_, Self>, set: InstructionSet, memory: &mut [Self]) {
                dispatch!(set.level, simd => predict(simd, pass, memory));
            }

            fn predict_row(graph: &Graph<'_, Self>, row: &[Self], outputs: &mut [Self], scratch: &mut Scratch<Self>) {
                let (level, memory) = scratch.as_reserved();
                dispatch!(level, simd => Ops::<_, Self, 1>::new(Lone::of(simd)).predict_row(graph, row, outputs, memory));
            }
        }
    };
}

real!(f32, f32x4, flush_below: -80.0, ln_terms: 5, exp2: Exp2::Polynomial([
    1.0,
    core::f64::consts::LN_2,
    0.2402234903802036,
    0.05550381013796457,
    0.009666368515385448,
    0.0013381302537320797,
]));

real!(f64, f64x2, flush_below: -490.0, ln_terms: 10, exp2: Exp2::Ratio {
    odd: [1513.860750670445, 20.2016706494636, 0.023094399453830353],
    even: [4368.078795177389, 233.1777519752325],
});
