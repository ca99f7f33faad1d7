//! Numbers and missing values, as people write them.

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
