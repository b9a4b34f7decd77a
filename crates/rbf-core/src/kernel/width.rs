//! How many rows a register stands for.

use super::Real;
use fearless_simd::{Simd, SimdFloat};

/// The register type that kernels work in. An instruction set implements it with its widest
/// register, which holds one row in each lane.
pub trait Width: Copy {
    type Simd: Simd;
    type Register<T: Real>: SimdFloat<Self::Simd, Element = T>;
    const IS_LONE: bool;

    fn of(simd: Self::Simd) -> Self;
    fn simd(self) -> Self::Simd;
}

impl<S: Simd> Width for S {
    type Simd = S;
    type Register<T: Real> = T::Native<S>;
    const IS_LONE: bool = false;

    #[inline(always)]
    fn of(simd: S) -> Self {
        simd
    }

    #[inline(always)]
    fn simd(self) -> S {
        self
    }
}

/// A single row, repeated in every lane of the narrowest register. That is as fast as scalar code,
/// and rounds exactly as the wide registers do.
#[derive(Clone, Copy)]
pub struct Lone<S>(S);

impl<S: Simd> Width for Lone<S> {
    type Simd = S;
    type Register<T: Real> = T::Narrow<S>;
    const IS_LONE: bool = true;

    #[inline(always)]
    fn of(simd: S) -> Self {
        Self(simd)
    }

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }
}
