//! Numbers and missing values, as people write them.

use std::ops::Range;

/// The mark between a number's whole part and its fraction. The other one may group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Decimal {
    Point,
    Comma,
}

/// Whether a cell is missing in any column. "None", "Na" and "-" can be labels.
pub(super) fn is_missing(cell: &str) -> bool {
    matches!(cell, "" | "NA" | "N/A" | "n/a" | "#N/A" | "<NA>" | "NaN" | "nan" | "NULL" | "null" | "\\N")
}

/// Whether a cell is missing in a column of numbers or times.
pub(super) fn is_missing_value(cell: &str) -> bool {
    const SPELLINGS: [&str; 24] = [
        "na", "n.a.", "n/a", "nan", "-nan", "nat", "none", "null", "nil", "missing", ".", "..", "-", "--",
        "–", "—", "?", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!", "#NV",
    ];
    is_missing(cell) || SPELLINGS.iter().any(|spelling| spelling.eq_ignore_ascii_case(cell))
}

/// The number in a cell, which may have groups of thousands, a currency or percent sign, or an accountant's
/// minus.
#[inline]
pub(super) fn number(cell: &str, decimal: Decimal) -> Option<f64> {
    let plain = match decimal {
        Decimal::Point => fast_float2::parse(cell).ok(),
        Decimal::Comma => with_decimal_comma(cell),
    };
    plain.filter(|value: &f64| !value.is_nan()).or_else(|| dressed_number(cell, decimal))
}

/// The number in `bytes[cell]`, if that is a minus sign at most and up to 16 digits and marks, as most
/// cells are. It has no branch on the cell's length, which a general parser spends most of its time on.
#[inline(always)]
pub(super) fn short_number(bytes: &[u8], cell: Range<usize>, decimal: Decimal) -> Option<f64> {
    const ONES: u128 = u128::from_le_bytes([1; 16]);
    const ZEROS: u128 = ONES * b'0' as u128;
    const TENS: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let is_negative = *bytes.get(cell.start)? == b'-';
    let length = cell.len().wrapping_sub(is_negative.into());
    if !(1..=16).contains(&length) {
        return None;
    }
    // One digit's value in each byte, the last in the lowest, with zeros above the first.
    let word =
        (u128::from_be_bytes(*bytes[..cell.end].last_chunk()?) ^ ZEROS) & (u128::MAX >> (128 - 8 * length));
    let mark = if decimal == Decimal::Point { b'.' } else { b',' } ^ b'0';
    let unmarked = word ^ (ONES * u128::from(mark));
    let hits = unmarked.wrapping_sub(ONES) & !unmarked & (ONES << 7);
    let fraction = ((hits & hits.wrapping_neg()) >> 7).wrapping_sub(1);
    let digits = (word & fraction) | ((word >> 8) & !fraction);
    if (digits.wrapping_add(ONES * (127 - 9)) | digits) & (ONES << 7) != 0 || (length == 1 && hits != 0) {
        return None;
    }
    let eight = |digits: u64| {
        let pairs = ((digits >> 8) * 10 + digits) & 0x00FF_00FF_00FF_00FF;
        let fours = ((pairs >> 16) * 100 + pairs) & 0x0000_FFFF_0000_FFFF;
        (fours >> 32) * 10_000 + (fours & 0xFFFF)
    };
    let whole = eight((digits >> 64) as u64) * 100_000_000 + eight(digits as u64);
    // With a mark there are at most 15 digits, so both are exact and the quotient is correctly rounded.
    let size = whole as i64 as f64 / TENS[hits.trailing_zeros() as usize / 8 % 16];
    Some(f64::from_bits(size.to_bits() | u64::from(is_negative) << 63))
}

fn with_decimal_comma(cell: &str) -> Option<f64> {
    let mut buffer = [0; 32];
    let swapped = buffer.get_mut(..cell.len())?;
    for (to, from) in swapped.iter_mut().zip(cell.bytes()) {
        *to = match from {
            b',' => b'.',
            b'.' => b',',
            other => other,
        };
    }
    fast_float2::parse(swapped).ok()
}

#[cold]
fn dressed_number(cell: &str, decimal: Decimal) -> Option<f64> {
    const MINUS: [char; 3] = ['-', '\u{2212}', '\u{2013}'];
    let is_unit = |c: char| matches!(c, '$' | '€' | '£' | '¥' | '%') || c.is_whitespace();
    let cell = cell.trim_matches(is_unit);
    let negative = (cell.strip_prefix(MINUS).or_else(|| cell.strip_suffix('-')))
        .or_else(|| cell.strip_prefix('(')?.strip_suffix(')'));
    let digits = negative.unwrap_or(cell).trim_matches(is_unit);
    if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') {
        return None;
    }
    let (mark, other) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let groups: Vec<&str> = whole.split([other, ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’']).collect();
    if let [first, rest @ ..] = &groups[..]
        && !rest.is_empty()
    {
        let is_digits = |group: &&str| group.bytes().all(|byte| byte.is_ascii_digit());
        let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
        if !(leads && rest.iter().all(|group| group.len() == 3) && groups.iter().all(is_digits)) {
            return None;
        }
    }
    let point = if digits.contains(mark) { "." } else { "" };
    let size: f64 = fast_float2::parse((groups.concat() + point + fraction).replace(MINUS, "-")).ok()?;
    Some(if negative.is_some() { -size } else { size })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Decimal::{Comma, Point};
    use super::*;

    #[test]
    fn numbers_are_read_as_people_write_them() {
        for (cell, decimal, value) in [
            ("1,234,567.5", Point, 1_234_567.5),
            ("1.234,5", Comma, 1234.5),
            ("1\u{a0}234,5", Comma, 1234.5),
            ("1'234.5", Point, 1234.5),
            ("-1,5E-02", Comma, -0.015),
            ("\u{2212}2.5e\u{2212}1", Point, -0.25),
            ("($1,200.50)", Point, -1200.5),
            ("-$3", Point, -3.0),
            ("7,5-", Comma, -7.5),
            ("12.5 %", Point, 12.5),
        ] {
            assert_eq!(number(cell, decimal), Some(value), "{cell}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

        #[test]
        fn the_short_cut_agrees_with_the_standard_library(cell in "-?[0-9]{0,9}[.,/e é-]?[0-9]{0,9}[.:]?") {
            let text = format!("1.5,-2,é,3.25,-4,{cell},7");
            let short = short_number(text.as_bytes(), text.len() - 2 - cell.len()..text.len() - 2, Point);
            let is_short = cell.trim_start_matches('-').len() <= 16 && !cell.contains('e');
            let expected = cell.parse::<f64>().ok().filter(|_| is_short);
            prop_assert_eq!(short.map(f64::to_bits), expected.map(f64::to_bits));
        }
    }

    #[test]
    fn near_numbers_are_not_numbers() {
        for cell in [
            "1,5", "0,123", "1234,567", "1,23,4", "1.2.3", "1 2", "--1", "(-1)", "$", ".", "nan", "1-2",
            "3 kg",
        ] {
            assert_eq!(number(cell, Point), None, "{cell}");
        }
        assert_eq!(number("1.5", Comma), None);
    }
}
