//! Telling a header from the titles above it and the rows below it.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::cells::is_missing_value;
use super::notation::is_value;
use super::records::Separator;

/// One of the first records of a file.
pub(super) struct Record<'a> {
    pub cells: Vec<Cow<'a, str>>,
    pub starts_quoted: bool,
    pub after_blank: bool,
    /// The offset and line of its start, and of the next record's.
    pub start: (usize, usize),
    pub end: (usize, usize),
}

impl Record<'_> {
    /// The number of cells up to the last that is not empty.
    pub(super) fn reach(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn filled(&self, width: usize) -> usize {
        self.cells.iter().take(width).filter(|cell| !cell.is_empty()).count()
    }
}

/// What rows look like further down, against which the first records are judged.
pub(super) struct Shape {
    pub holds_values: Vec<bool>,
    /// How many cells a row usually fills.
    filled: usize,
}

impl Shape {
    pub(super) fn of(records: &[&Record], width: usize) -> Option<Self> {
        /// Enough rows to outvote a footer or a stray word.
        const VOTERS: usize = 15;
        let later = &records[(records.len() / 2).max(records.len().saturating_sub(VOTERS))..];
        let holds_values = |column: usize| {
            let cells = || {
                later.iter().filter_map(|row| row.cells.get(column)).filter(|cell| !is_missing_value(cell))
            };
            let values = cells().filter(|cell| is_value(cell)).count();
            values > 0 && 2 * values >= cells().count()
        };
        let filled = later.iter().map(|row| row.filled(width)).max()?;
        Some(Self { holds_values: (0..width).map(holds_values).collect(), filled })
    }

    /// How many values, and how many words, a record has in the columns of values.
    fn count(&self, record: &Record) -> (usize, usize) {
        self.value_cells(record).fold((0, 0), |(values, words), cell| match is_value(cell) {
            true => (values + 1, words),
            false => (values, words + usize::from(!is_missing_value(cell))),
        })
    }

    /// Whether a record in a table without a header is a row rather than a title.
    pub(super) fn may_be_row(&self, record: &Record) -> bool {
        let (values, words) = self.count(record);
        record.cells.len() >= self.holds_values.len() && (values > 0 || words == 0)
    }

    /// Whether a record is plainly a row, and fuller than a note such as "Year,2024".
    fn is_row(&self, record: &Record) -> bool {
        let (values, words) = self.count(record);
        values > 0 && words == 0 && record.filled(self.holds_values.len()) >= self.filled.min(3)
    }

    /// The fullest record of words above the first row. Of equals, a later one wins only after a blank line
    /// or if it is plainly names, so that a first row with stray text is not lost.
    pub(super) fn header(&self, records: &[&Record]) -> Option<usize> {
        let width = self.holds_values.len();
        if is_numbered_header(records) {
            return Some(0);
        }
        let all_words = !self.holds_values.contains(&true);
        let above = records.iter().position(|record| self.is_row(record)).unwrap_or(records.len());
        let mut best = None;
        for (index, record) in records[..above].iter().enumerate() {
            let (filled, (values, words)) = (record.filled(width), self.count(record));
            let is_title = filled == 1 && self.filled > 1 && (record.cells.len() == 1 || self.filled > 2);
            // An unnamed index leaves a header one short of its rows.
            let fill = (filled + usize::from(record.cells[0].is_empty() || record.starts_quoted)).min(width);
            let rank = (fill, values == 0, record.cells.len() == width);
            let wins = |&(known, _): &(_, usize)| {
                rank > known || (rank == known && !all_words && (record.after_blank || self.is_names(record)))
            };
            if (words > 0 || all_words) && !is_title && best.as_ref().is_none_or(wins) {
                best = Some((rank, index));
            }
            // Below a header that lacks only a few names, a fuller record with values is a row.
            if values > words && best.is_some_and(|((fill, ..), _)| 2 * fill > width) {
                break;
            }
        }
        best.map(|(_, index)| index)
    }

    /// Whether a record could only be names: different words above every column of values.
    fn is_names(&self, record: &Record) -> bool {
        let mut seen = HashSet::new();
        let is_name =
            |cell: &str| cell.starts_with(char::is_alphabetic) && !is_missing_value(cell) && !is_value(cell);
        self.value_cells(record).all(|cell| is_name(cell) && seen.insert(cell))
            && seen.len() > 1
            && !self.is_units(record)
    }

    /// Whether a record below the header gives units, or rules the header off.
    pub(super) fn is_units(&self, record: &Record) -> bool {
        const UNITS: &str =
            "% $ € £ s ms min h d yr mm cm m km mg g kg t ml l K °C °F C V A W kW kWh Hz N Pa m/s px";
        let is_unit = |cell: &Cow<str>| {
            (cell.starts_with(['(', '[']) && cell.ends_with([')', ']']))
                || cell.chars().all(|c| "-=:".contains(c))
                || UNITS.split(' ').any(|unit| unit == cell)
        };
        let is_gap = self.value_cells(record).all(is_missing_value)
            && !record.cells.iter().any(|cell| cell.contains("---"));
        self.count(record).0 == 0 && !is_gap && record.cells.iter().all(is_unit)
    }

    fn value_cells<'r>(&self, record: &'r Record) -> impl Iterator<Item = &'r str> {
        record.cells.iter().zip(&self.holds_values).filter(|(_, holds)| **holds).map(|(cell, _)| &**cell)
    }
}

/// Whether the first record names its columns by numbers: after an index, the 0, 1, 2, ... of pandas, or
/// after labels, rising years above other values.
fn is_numbered_header(records: &[&Record]) -> bool {
    let counts =
        |cells: &[Cow<str>]| cells.iter().enumerate().all(|(index, cell)| *cell == index.to_string());
    let is_year = |cell: &Cow<str>| matches!(cell.parse(), Ok(1800..2100));
    let cells = &records[0].cells;
    let labels = cells.iter().take_while(|cell| !is_value(cell)).count();
    let (numbers, below) = (&cells[labels..], records.get(1).and_then(|next| next.cells.get(labels..)));
    let are_years = numbers.iter().all(is_year)
        && numbers.is_sorted_by(|a, b| a < b)
        && below.is_some_and(|below| !below.iter().any(is_year));
    labels > 0 && numbers.len() > 1 && (are_years || (cells[0].is_empty() && counts(numbers)))
}

/// The names in a comment just above the rows, as NumPy and gnuplot write them; otherwise none.
pub(super) fn commented_header<'a>(
    records: &'a [Record],
    offset: usize,
    width: usize,
    separator: Separator,
) -> Vec<&'a str> {
    let Some(above) =
        records.iter().find(|record| record.end.0 == offset && record.cells[0].starts_with('#'))
    else {
        return Vec::new();
    };
    let mut names: Vec<&str> = above.cells.iter().map(|cell| cell.trim_start_matches(['#', ' '])).collect();
    if names[0].is_empty() && matches!(separator, Separator::Gap(_)) {
        names.remove(0);
    }
    if names.len() == width && !names.iter().any(|name| is_value(name)) { names } else { Vec::new() }
}

/// Whether each row starts with a name of its own that the header leaves out, as R and pandas print them.
pub(super) fn has_row_names(rows: &[&Record], separator: Separator) -> bool {
    let mut seen = HashSet::new();
    let is_name = |row: &Record| match separator {
        Separator::Byte(_) => row.starts_quoted || !is_value(&row.cells[0]),
        Separator::Gap(_) => row.cells[0].parse::<f64>().is_err() || row.cells[0].parse::<u64>().is_ok(),
    };
    rows.iter().all(|row| is_name(row) && seen.insert(&row.cells[0]))
}

/// Names for all columns, no two alike: R's for a table without a header, and otherwise those of pandas.
pub(super) fn distinct_names(cells: &[&str], has_header: bool) -> Vec<String> {
    let given = |(index, cell): (usize, &&str)| match *cell {
        _ if !has_header => format!("V{}", index + 1),
        "" => format!("Unnamed: {index}"),
        name => name.split_whitespace().collect::<Vec<_>>().join(" "),
    };
    let mut names: Vec<String> = cells.iter().enumerate().map(given).collect();
    let mut taken: HashSet<String> = names.iter().cloned().collect();
    let mut repeats = HashMap::new();
    for name in &mut names {
        let count = repeats.entry(name.clone()).and_modify(|count| *count += 1).or_insert(0);
        if *count > 0 {
            while !taken.insert(format!("{name}.{count}")) {
                *count += 1;
            }
            *name = format!("{name}.{count}");
        }
    }
    names
}
