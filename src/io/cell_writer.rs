//! Cells of comma-separated text.

use super::table::is_value;
use crate::data::{Column, format_time};

/// The shortest digits that read back as the same number; nothing for NaN.
#[inline]
pub(super) fn push_number(out: &mut Vec<u8>, value: f64) {
    let digit = value as u8;
    if digit < 10 && f64::from(digit) == value {
        out.push(b'0' + digit);
    } else if !value.is_nan() {
        let mut buffer = zmij::Buffer::new();
        let digits = buffer.format(value);
        out.extend_from_slice(digits.strip_suffix(".0").unwrap_or(digits).as_bytes());
    }
}

/// Text, in quotes if it needs them. Some spreadsheets also split a line at semicolons and tabs.
#[inline]
pub(super) fn push_quoted(out: &mut Vec<u8>, text: &str) {
    if text.bytes().fold(false, |found, byte| found | matches!(byte, b',' | b';' | b'"' | ..b' ')) {
        out.push(b'"');
        out.extend_from_slice(text.replace('"', "\"\"").as_bytes());
        out.push(b'"');
    } else {
        out.extend_from_slice(text.as_bytes());
    }
}

/// Text that stays text in a spreadsheet: what would run as a formula gets an apostrophe before it.
#[inline]
pub(super) fn push_text(out: &mut Vec<u8>, text: &str) {
    let is_formula = match text.trim_ascii_start().as_bytes() {
        [b'=' | b'@', ..] => true,
        [b'+' | b'-', rest @ ..] => {
            let is_inert = rest.iter().fold(true, |inert, byte| inert & matches!(byte, b'0'..=b'9' | b'.'));
            !is_inert && !is_value(text) && text != "--"
        }
        _ => false,
    };
    if is_formula { push_quoted(out, &format!("'{text}")) } else { push_quoted(out, text) }
}

#[inline]
pub(super) fn push_cell(out: &mut Vec<u8>, column: &Column, row: usize) {
    match column {
        Column::Numbers(values) => push_number(out, values[row]),
        Column::Times(values) if values[row].is_nan() => {}
        Column::Times(values) => out.extend_from_slice(format_time(values[row]).as_bytes()),
        Column::Text(text) => push_text(out, text.get(row).unwrap_or_default()),
    }
}
