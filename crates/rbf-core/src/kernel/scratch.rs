use super::Real;
use super::real::{Job, UNROLL};
use crate::Error;
use alloc::string::{String, ToString};
use alloc::{vec, vec::Vec};
use core::fmt;
use fearless_simd::{Level, Simd, SimdBase, dispatch};

/// A set of vector instructions that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet {
    pub(super) level: Level,
}

impl InstructionSet {
    /// The instruction set that the kernels use by default: the widest. The environment variable
    /// `RBF_INSTRUCTIONS` can name another that is [available](Self::available), such as
    /// `portable`. Without the `std` feature, it is the widest that the compile target promises.
    pub fn best() -> Self {
        #[cfg(feature = "std")]
        {
            extern crate std;
            static CHOSEN: std::sync::OnceLock<InstructionSet> = std::sync::OnceLock::new();
            let named = || std::env::var("RBF_INSTRUCTIONS").ok()?.parse().ok();
            *CHOSEN.get_or_init(|| named().unwrap_or_else(Self::widest))
        }
        #[cfg(not(feature = "std"))]
        Self::widest()
    }

    fn widest() -> Self {
        Self { level: Level::try_detect().unwrap_or(Level::baseline()) }
    }

    /// Plain arithmetic: slow, and the same bits on every processor.
    pub fn portable() -> Self {
        Self { level: Level::fallback() }
    }

    /// Every instruction set that this processor can run, from narrowest to widest.
    pub fn available() -> Vec<Self> {
        let best = Self::widest().level;
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            best.as_sse2().map(Simd::level),
            best.as_sse4_2().map(Simd::level),
            best.as_avx2().map(Simd::level),
            best.as_avx512().map(Simd::level),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let levels = [Some(best)];
        [Self::portable()]
            .into_iter()
            .chain(levels.into_iter().flatten().map(|level| Self { level }))
            .collect()
    }
}

/// Parses the printed name of an instruction set that this processor can run.
impl core::str::FromStr for InstructionSet {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let names: Vec<String> = Self::available().iter().map(Self::to_string).collect();
        let sets: Vec<_> = names.iter().map(String::as_str).zip(Self::available()).collect();
        Error::choose("RBF_INSTRUCTIONS", text, &sets)
    }
}

impl fmt::Display for InstructionSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self.level {
            Level::Fallback(_) => "portable",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Sse2(_) => "SSE2",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Sse4_2(_) => "SSE4.2",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx2(_) => "AVX2",
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Level::Avx512(_) => "AVX-512",
            #[cfg(target_arch = "aarch64")]
            Level::Neon(_) => "NEON",
            _ => "native",
        })
    }
}

/// Working memory for the kernels. It grows to what a call needs, so reuse it between calls.
#[derive(Clone, Debug)]
pub struct Scratch<T> {
    pub(crate) instructions: InstructionSet,
    memory: Vec<T>,
}

/// The size in bytes of a cache line, and of the widest register.
const ALIGNMENT: usize = 64;

impl<T: Real> Scratch<T> {
    /// Empty memory, for the best instruction set.
    pub fn new() -> Self {
        Self::on(InstructionSet::best())
    }

    /// Empty memory. Calls that use it run on the given instruction set.
    pub fn on(instructions: InstructionSet) -> Self {
        Self { instructions, memory: Vec::new() }
    }

    /// Replaces each `x`, which must not be above 0, by `2^x`, with the approximation that bumps use.
    pub fn exp2(&mut self, exponents: &mut [T]) {
        let strip = self.strip();
        self.aligned(strip).fill(T::default());
        self.run(Job::Exp2(exponents), strip);
    }

    /// The number of rows in a strip.
    pub(super) fn strip(&self) -> usize {
        fn lanes<S: Simd, T: Real>(_: S) -> usize {
            <T::Native<S>>::LEN
        }
        UNROLL * dispatch!(self.instructions.level, simd => lanes::<_, T>(simd))
    }

    pub(super) fn reserve(&mut self, len: usize) {
        if self.memory.len() < len + ALIGNMENT {
            self.memory = vec![T::default(); len + ALIGNMENT];
        }
    }

    /// The instruction set and all the memory, for a job that has reserved what it needs.
    #[inline(always)]
    pub(super) fn as_reserved(&mut self) -> (Level, &mut [T]) {
        (self.instructions.level, &mut self.memory)
    }

    /// Runs a job that needs `len` values of memory.
    pub(super) fn run(&mut self, job: Job<'_, T>, len: usize) {
        T::run(job, self.instructions, self.aligned(len));
    }

    pub(super) fn aligned(&mut self, len: usize) -> &mut [T] {
        self.reserve(len);
        let offset = self.memory.as_ptr().align_offset(ALIGNMENT).min(ALIGNMENT);
        &mut self.memory[offset..][..len]
    }
}

impl<T: Real> Default for Scratch<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// Splits `len` values off the front of `memory`.
#[inline(always)]
pub(super) fn take<'a, T>(memory: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    let (front, rest) = core::mem::take(memory).split_at_mut(len);
    *memory = rest;
    front
}
