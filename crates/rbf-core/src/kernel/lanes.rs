//! Arithmetic on one value per row of a strip. Everything here is inlined into a function that
//! has the instruction set enabled, which is why it uses loops and macros instead of closures.

use super::Real;
use super::width::Width;
use crate::loss::Arithmetic;
use crate::rows::{Rows, Storage};
use core::marker::PhantomData;
use core::ops::{Add, Div, Mul, Sub};
use fearless_simd::{ExtractToken, Select, SimdBase, SimdFloat, SimdMask};

/// A handle on the instruction set, which creates [`Lanes`]. The kernels are its methods.
#[derive(Clone, Copy)]
pub struct Ops<S, T, const U: usize> {
    simd: S,
    precision: PhantomData<T>,
}

/// One value for each row of a strip, in `U` registers.
#[derive(Clone, Copy)]
pub struct Lanes<S: Width, T: Real, const U: usize>(pub [S::Register<T>; U]);

/// `each!(x, k => expression)` is `x` with register `k` replaced by the expression, for every `k`.
macro_rules! each {
    ($lanes:expr, $k:ident => $value:expr) => {{
        let mut result = $lanes;
        for $k in 0..U {
            result.0[$k] = $value;
        }
        result
    }};
}
pub(super) use each;

impl<S: Width, T: Real, const U: usize> Ops<S, T, U> {
    /// Rows in a register.
    pub const LEN: usize = if S::IS_LONE { 1 } else { <S::Register<T>>::LEN };
    /// Rows in a strip.
    pub const WIDTH: usize = U * Self::LEN;

    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { simd, precision: PhantomData }
    }

    /// The same operations on a single register.
    #[inline(always)]
    pub fn single(self) -> Ops<S, T, 1> {
        Ops::new(self.simd)
    }

    /// The same operations on `V` of the widest registers.
    #[inline(always)]
    pub fn widest<const V: usize>(self) -> Ops<S::Simd, T, V> {
        Ops::new(self.simd.simd())
    }

    #[inline(always)]
    pub fn splat(self, value: T) -> Lanes<S, T, U> {
        Lanes([<S::Register<T>>::splat(self.simd.simd(), value); U])
    }

    #[inline(always)]
    pub fn constant(self, value: f64) -> Lanes<S, T, U> {
        self.splat(T::from_f64(value))
    }

    /// The values at the front of `buffer`.
    #[inline(always)]
    pub fn load(self, buffer: &[T]) -> Lanes<S, T, U> {
        let buffer = &buffer[..Self::WIDTH];
        each!(self.constant(0.0), k => {
            match S::IS_LONE {
                true => <S::Register<T>>::splat(self.simd.simd(), buffer[k]),
                false => <S::Register<T>>::from_slice(self.simd.simd(), &buffer[k * Self::LEN..][..Self::LEN]),
            }
        })
    }

    /// Entry `index` of a strip buffer.
    #[inline(always)]
    pub fn entry(self, buffer: &[T], index: usize) -> Lanes<S, T, U> {
        self.load(&buffer[index * Self::WIDTH..])
    }

    /// The entries of a strip buffer.
    #[inline(always)]
    pub fn entries(self, buffer: &[T]) -> core::slice::ChunksExact<'_, T> {
        buffer.chunks_exact(Self::WIDTH)
    }

    #[inline(always)]
    pub fn entries_mut(self, buffer: &mut [T]) -> core::slice::ChunksExactMut<'_, T> {
        buffer.chunks_exact_mut(Self::WIDTH)
    }

    /// The sum of a strip buffer's entries, and their sum with weights.
    #[inline(always)]
    pub fn sum_and_combine(self, buffer: &[T], weights: &[T]) -> [Lanes<S, T, U>; 2] {
        let [mut plain, mut weighted] = [self.constant(0.0); 2];
        for (entry, &weight) in self.entries(buffer).zip(weights) {
            let entry = self.load(entry);
            (plain, weighted) = (plain + entry, entry.mul_add(self.splat(weight), weighted));
        }
        [plain, weighted]
    }

    /// The sum of a strip buffer's entries, each times its weight.
    #[inline(always)]
    pub fn combine(self, buffer: &[T], weights: &[T]) -> Lanes<S, T, U> {
        self.sum_and_combine(buffer, weights)[1]
    }

    /// Copies the strip that starts at row `first` into a strip buffer. Past the end it is zero.
    #[inline(always)]
    pub fn gather(self, rows: &Rows<'_, T>, first: usize, buffer: &mut [T]) {
        let (len, width) = ((rows.len() - first).min(Self::WIDTH), rows.width());
        let (first, buffer) = (rows.first + first, &mut buffer[..width * Self::WIDTH]);
        if len < Self::WIDTH {
            buffer.fill(T::default());
        }
        match rows.storage {
            Storage::ByColumn(columns) => {
                for (column, entry) in columns.iter().zip(self.entries_mut(buffer)) {
                    if len == Self::WIDTH {
                        entry.copy_from_slice(&column[first..][..Self::WIDTH]);
                    } else {
                        entry[..len].copy_from_slice(&column[first..][..len]);
                    }
                }
            }
            Storage::ByRow(values) => {
                let values = &values[first * width..][..len * width];
                for (column, entry) in self.entries_mut(buffer).enumerate() {
                    for (row, slot) in entry[..len].iter_mut().enumerate() {
                        *slot = values[row * width + column];
                    }
                }
            }
        }
    }

    /// Copies one entry into a column of `table`, whose rows are `width` long, from row `first`.
    #[inline(always)]
    pub fn scatter(self, entry: &[T], table: &mut [T], width: usize, first: usize, column: usize) {
        let table = &mut table[first * width..];
        if width == 1 && table.len() >= Self::WIDTH {
            return table[..Self::WIDTH].copy_from_slice(&entry[..Self::WIDTH]);
        }
        for (row, &value) in table.chunks_exact_mut(width).zip(&entry[..Self::WIDTH]) {
            row[column] = value;
        }
    }

    /// The row weights of the strip that starts at row `first`, in a table of `len` rows: 1 if none
    /// are given, and 0 past the end. `spare` is one entry of working memory.
    #[inline(always)]
    pub fn row_weights(
        self,
        weights: Option<&[T]>,
        first: usize,
        len: usize,
        spare: &mut [T],
    ) -> Lanes<S, T, U> {
        let left = len - first;
        if left >= Self::WIDTH {
            return match weights {
                Some(weights) => self.load(&weights[first..]),
                None => self.constant(1.0),
            };
        }
        self.constant(0.0).store(spare);
        match weights {
            Some(weights) => spare[..left].copy_from_slice(&weights[first..]),
            None => spare[..left].fill(T::from_f64(1.0)),
        }
        self.load(spare)
    }
}

impl<S: Width, T: Real, const U: usize> Lanes<S, T, U> {
    /// Writes to the front of `buffer`.
    #[inline(always)]
    pub fn store(self, buffer: &mut [T]) {
        let len = Ops::<S, T, U>::LEN;
        let buffer = &mut buffer[..U * len];
        for k in 0..U {
            match S::IS_LONE {
                true => buffer[k] = self.0[k][0],
                false => self.0[k].store_slice(&mut buffer[k * len..][..len]),
            }
        }
    }

    /// `self * factor + term`
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        each!(self, k => self.0[k].mul_add(factor.0[k], term.0[k]))
    }

    /// The lane-wise minimum. If either operand is NaN, the result may be either operand.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        each!(self, k => self.0[k].min(other.0[k]))
    }

    /// The lane-wise maximum. If either operand is NaN, the result may be either operand.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        each!(self, k => self.0[k].max(other.0[k]))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        each!(self, k => self.0[k].abs())
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        each!(self, k => self.0[k].sqrt())
    }

    #[inline(always)]
    pub fn copysign(self, sign: Self) -> Self {
        each!(self, k => self.0[k].copysign(sign.0[k]))
    }

    /// `if self < limit { then } else { otherwise }`
    #[inline(always)]
    pub fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        each!(self, k => self.0[k].simd_lt(limit.0[k]).select(then.0[k], otherwise.0[k]))
    }

    #[inline(always)]
    pub fn any_below(self, limit: Self) -> bool {
        let mut below = self.0[0].simd_lt(limit.0[0]);
        for k in 1..U {
            below |= self.0[k].simd_lt(limit.0[k]);
        }
        below.any_true()
    }

    /// `if self.is_nan() { self } else { otherwise }`
    #[inline(always)]
    pub fn nan_or(self, otherwise: Self) -> Self {
        if S::IS_LONE {
            if self.0[0][0].to_f64().is_nan() {
                // A predicted branch, unlike a select, adds no latency to a single row's dependency chain.
                core::hint::cold_path();
                return self;
            }
            return otherwise;
        }
        each!(self, k => self.0[k].is_nan().select(self.0[k], otherwise.0[k]))
    }

    /// Adds the registers to `total`, a running sum that is one register long.
    #[inline(always)]
    pub fn add_to(self, total: &mut [T]) {
        let mut sum = self.0[0];
        for k in 1..U {
            sum += self.0[k];
        }
        (sum + <S::Register<T>>::from_slice(sum.token(), total)).store_slice(total);
    }

    /// Adds `self * factor` to `total`, a running sum that is one register long.
    #[inline(always)]
    pub fn add_product_to(self, factor: Self, total: &mut [T]) {
        let mut sum = <S::Register<T>>::from_slice(self.0[0].token(), total);
        for k in 0..U {
            sum = self.0[k].mul_add(factor.0[k], sum);
        }
        sum.store_slice(total);
    }
}

impl<S: Width, T: Real> Lanes<S, T, 1> {
    /// The sum of the lanes.
    #[inline(always)]
    pub fn total(self) -> f64 {
        self.0[0].reduce_sum().to_f64()
    }
}

macro_rules! operator {
    ($($trait:ident $method:ident $is_scalar_alone:literal),+) => {$(
        impl<S: Width, T: Real, const U: usize> $trait for Lanes<S, T, U> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                if S::IS_LONE && $is_scalar_alone {
                    let simd = self.0[0].token();
                    return each!(self, k => SimdBase::splat(simd, $trait::$method(self.0[k][0], other.0[k][0])));
                }
                each!(self, k => $trait::$method(self.0[k], other.0[k]))
            }
        }
    )+};
}
// For a single row, plain numbers spare the compiler from carrying idle lanes along. A running sum
// stays in its register, as spreading it over the lanes again would lengthen every step.
operator!(Add add false, Sub sub true, Mul mul true, Div div true);

impl<S: Width, T: Real, const U: usize> Arithmetic for Lanes<S, T, U> {
    #[inline(always)]
    fn like(self, value: f64) -> Self {
        Ops::new(S::of(self.0[0].token())).constant(value)
    }

    #[inline(always)]
    fn select_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        self.if_below(limit, then, otherwise)
    }
}
