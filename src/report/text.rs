//! Numbers and aligned tables for a terminal.

use crate::data::format_time;

/// A number to `digits` significant digits, without trailing zeros.
pub fn number(value: f64, digits: usize) -> String {
    let scientific = format!("{value:.*e}", digits.saturating_sub(1));
    let rounded: f64 = scientific.parse().unwrap_or(value);
    match rounded.abs() {
        0.0 => "0".into(),
        1e-4..1e9 => {
            format!("{}", if value.abs() >= 10_f64.powi(digits as i32) { value.round() } else { rounded })
        }
        _ => format!("{rounded:e}"),
    }
}

/// A number with enough digits to show differences of `step`.
pub(super) fn resolved(value: f64, step: f64) -> String {
    number(value, ((value.abs() / step).log10().ceil().clamp(4.0, 15.0) as usize).max(4))
}

/// A position along a domain column, to a thousandth of its spread.
pub(super) fn position(value: f64, column: &crate::model::DomainColumn) -> String {
    match column.time {
        true if column.unit > 30.0 => format_time(value.floor()),
        true => format_time((value * 86_400.0).round() / 86_400.0),
        false => resolved(value, column.unit / 1e3),
    }
}

/// A share as a percentage.
pub(super) fn percent(share: f64) -> String {
    if share > 0.0 && share < 0.0005 {
        format!("{} %", number(100.0 * share, 1))
    } else {
        format!("{:.1} %", 100.0 * share)
    }
}

/// A count and its noun, such as "1 row" or "2 rows".
pub(super) fn counted(count: usize, noun: &str) -> String {
    let plural = if noun.ends_with("ch") || noun.ends_with('s') { "es" } else { "s" };
    format!("{count} {noun}{}", if count == 1 { "" } else { plural })
}

/// Indented lines with the cells in columns. Control characters in users' text become spaces.
pub(super) fn aligned(rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let line = |row: &Vec<String>| {
        let pad = |(column, cell): (usize, &String)| format!("  {cell:0$}", width(column).unwrap_or(0));
        row.iter()
            .enumerate()
            .map(pad)
            .collect::<String>()
            .replace(char::is_control, " ")
            .trim_end()
            .to_owned()
            + "\n"
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_significant_digits() {
        let cases =
            [(0.123_456, "0.1235"), (-20760.4, "-20760"), (2.0, "2"), (1.5e-7, "1.5e-7"), (-0.0, "0")];
        for (value, text) in cases {
            assert_eq!(number(value, 4), text);
        }
        assert_eq!(resolved(1_700_000_123.4, 10.0), "1.70000012e9");
    }
}
