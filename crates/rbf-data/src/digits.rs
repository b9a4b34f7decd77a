//! Formatting numbers for people to read.

/// A number to `digits` significant digits, without trailing zeros.
pub fn rounded(value: f64, digits: usize) -> String {
    let shift = digits.max(1) as f64 - 1.0 - value.abs().log10().floor();
    // Within these limits the power of ten is exact, and arithmetic is far cheaper than text.
    let value = if (0.0..=22.0).contains(&shift) && digits <= 12 {
        let power = 10f64.powi(shift as i32);
        (value * power).round_ties_even() / power
    } else {
        format!("{value:.*e}", digits.max(1) - 1).parse().unwrap_or(value)
    };
    if value == 0.0 || (1e-4..1e15).contains(&value.abs()) {
        format!("{}", value + 0.0)
    } else {
        format!("{value:e}")
    }
}

/// The significant digits needed to tell the value `place` from others that are a fraction of `spread` away.
pub fn place_digits(place: f64, spread: f64) -> usize {
    4 + (place.abs() / spread).log10().clamp(0.0, 12.0) as usize
}

/// An input's value as its table would have it: a level's name, a number, or `missing`.
pub fn shown_value(input: &rbf_core::Input, value: f64, digits: usize) -> String {
    match input.level(value) {
        Some(level) => level.into(),
        None if value.is_nan() => "missing".into(),
        None => rounded(value, digits),
    }
}
