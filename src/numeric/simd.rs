//! Run-time dispatch to the widest vector instructions, and the elementary functions that vectorise.
//!
//! Kernels are plain loops. Sums run over [`LANES`] accumulators and nothing uses fused multiply-add,
//! so every instruction set gives the same bits.

/// Accumulators in a sum, whatever the width of the processor's vectors.
pub const LANES: usize = 16;

/// Compiles a block once for each instruction set, and runs the best that the processor has.
/// Functions that the block calls must be `#[inline(always)]` to benefit.
macro_rules! vectorized {
    ($body:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), _simd => $body)
    };
}
pub(crate) use vectorized;

/// The larger of two numbers, in one instruction; `floor` if `value` is NaN.
#[inline(always)]
pub fn at_least(value: f32, floor: f32) -> f32 {
    if value > floor { value } else { floor }
}

/// The smaller of two numbers, in one instruction; `ceiling` if `value` is NaN.
#[inline(always)]
pub fn at_most(value: f32, ceiling: f32) -> f32 {
    if value < ceiling { value } else { ceiling }
}

/// e^x to a relative error of 3e-7. The argument is clamped to [-60, 60], so that products of
/// results stay clear of the slow subnormal numbers.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits.
    const ROUND: f32 = 12_582_912.0;
    // ln 2 in two parts, of which the first multiplies exactly.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    let x = at_most(at_least(x, -60.0), 60.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUND;
    let twos = shifted - ROUND;
    let r = x - twos * LN_2[0] - twos * LN_2[1];
    let square = r * r;
    let high = 1.0 / 24.0 + r * (1.0 / 120.0) + square * (1.0 / 720.0);
    let series = 1.0 + r + square * (0.5 + r * (1.0 / 6.0) + square * high);
    f32::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 23))
}

/// The natural logarithm of a positive number, to a relative error of 3e-7. Zero gives about -88.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    // x = 2^twos * m with m between sqrt(1/2) and sqrt(2); ln m = 2 atanh((m - 1) / (m + 1)).
    let bits = x.to_bits() as i32;
    let twos = bits.wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let m = f32::from_bits(bits.wrapping_sub(twos << 23) as u32);
    let t = (m - 1.0) / (m + 1.0);
    let square = t * t;
    let series = 2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0)));
    twos as f32 * std::f32::consts::LN_2 + t * series
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_and_ln_agree_with_the_standard_library() {
        for step in -6000..6000 {
            let x = step as f32 * 0.009_97;
            let exact = f64::from(x).exp();
            assert!((f64::from(exp(x)) / exact - 1.0).abs() < 4e-7, "exp({x})");
            let y = exact as f32;
            let error = f64::from(ln(y)) - f64::from(y).ln();
            assert!(error.abs() < 4e-7 * f64::from(x.abs()).max(0.1), "ln({y})");
        }
    }
}
