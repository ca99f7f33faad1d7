//! Where a table starts in its text, what separates its cells, and what its columns are called.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::cells::is_missing_value;
use super::notation::{Evidence, is_value};
use super::records::{Records, Separator, content, first_line};
use crate::data::check_width;
use crate::{Error, Result};

/// How many records decide the layout.
pub(super) const SAMPLE: usize = 200;

/// In order of preference. A file with semicolons or tabs often has commas in its numbers.
const SEPARATORS: [Separator; 6] = [
    Separator::Byte(b'\t'),
    Separator::Byte(b';'),
    Separator::Byte(b'|'),
    Separator::Byte(b','),
    Separator::Gap(1),
    Separator::Gap(2),
];

/// Who wrote the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    Unknown,
    /// This crate, from a worksheet: commas, but the table may start anywhere.
    Sheet,
    /// This crate, from typed columns: commas, a header, and then nothing but rows.
    #[cfg_attr(not(feature = "parquet"), expect(dead_code))]
    Columns,
}

#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub origin: Origin,
    pub separator: Separator,
    pub names: Vec<String>,
    pub has_header: bool,
    /// Where the rows start.
    pub offset: usize,
    pub line: usize,
    /// What the first rows show of each column.
    pub evidence: Vec<Evidence>,
    /// Whether there are columns of values, whether a header fits them, and the share of rows that do.
    merit: (bool, bool, f64),
}

struct Record<'a> {
    cells: Vec<Cow<'a, str>>,
    starts_quoted: bool,
    after_blank: bool,
    /// The offset and line of its start, and of the next record's.
    start: (usize, usize),
    end: (usize, usize),
}

impl Layout {
    /// The layout of a table that starts with `head`, or `None` if that is blank.
    pub(super) fn detect(head: &str, origin: Origin) -> Result<Option<Self>> {
        let (hint, rest) = head.split_at(first_line(head.as_bytes()));
        let read = |separator, start| Self::with(&sample(head, separator, start, origin), separator, origin);
        let layout = match hint.trim_end_matches(['\r', '\n']).trim_matches('"').as_bytes() {
            _ if origin == Origin::Columns => read(Separator::Byte(b','), (0, 0)),
            _ if origin == Origin::Sheet => read(Separator::Byte(b','), (0, 1)),
            &[b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', byte] => {
                read(if byte == b' ' { Separator::Gap(1) } else { Separator::Byte(byte) }, (hint.len(), 2))
            }
            _ => {
                let mut best: Option<Self> = None;
                for separator in SEPARATORS {
                    let occurs = !matches!(separator, Separator::Byte(byte) if !head.contains(byte as char));
                    if occurs && best.as_ref().is_none_or(|best| best.merit < (true, true, 1.0)) {
                        let is_better = |new: &Self| best.as_ref().is_none_or(|best| new.merit > best.merit);
                        let splits = |new: &Self| {
                            new.names.len() > 1 && (new.merit.0 || matches!(separator, Separator::Byte(_)))
                        };
                        best = read(separator, (0, 1)).filter(splits).filter(is_better).or(best);
                    }
                }
                // One name above lines such as "1,5" or "2024-01-02 03:04" is one column.
                let is_cell = |line: &str| is_value(line.trim()) || is_missing_value(line.trim());
                let is_single = |best: &Self| {
                    !best.has_header && best.line == 2 && rest.lines().take(SAMPLE).all(is_cell)
                };
                best.filter(|best| !is_single(best)).or_else(|| read(Separator::NONE, (0, 1)))
            }
        };
        let Some(layout) = layout else {
            let is_quoted = origin == Origin::Unknown && head.trim_start().starts_with('"');
            return if is_quoted {
                Err(Error::Data("the first line has a quote that is never closed".into()))
            } else {
                Ok(None)
            };
        };
        check_width(layout.names.len())?;
        Ok(Some(layout))
    }

    /// Whether it has several columns, and numbers or times in some.
    pub(super) fn holds_data(&self) -> bool {
        self.merit.0 && self.names.len() > 1
    }

    fn with(all: &[Record], separator: Separator, origin: Origin) -> Option<Self> {
        let width = usual_width(all)?;
        let is_kept = |record: &&Record| {
            let cells = &record.cells;
            origin == Origin::Columns || !is_remark(&cells[0], &cells[cells.len() - 1], cells.len(), width)
        };
        let records: Vec<&Record> = all.iter().filter(is_kept).collect();
        let shape = Shape::of(&records, width)?;
        let header = if origin == Origin::Columns { Some(0) } else { shape.header(&records) };
        let first_row = match header {
            Some(header) if origin == Origin::Columns => header + 1,
            Some(header) => {
                header + 1 + records[header + 1..].iter().take_while(|next| shape.is_units(next)).count()
            }
            None => records.iter().position(|record| shape.is_row(record, true)).unwrap_or(0),
        };
        let rows = &records[first_row..];
        let (offset, line) = if header.is_some() { records[first_row - 1].end } else { rows[0].start };

        let reach = rows.iter().map(|row| row.reach()).max().unwrap_or(0);
        let mut names: Vec<&str> = match header {
            Some(header) => records[header].cells.iter().map(|cell| &**cell).collect(),
            None => commented_header(all, offset, width, separator),
        };
        let has_header = !names.is_empty();
        let lacks_index = names.len() + 1 == width && reach == width && has_row_names(rows, separator);
        if lacks_index {
            names.insert(0, "");
        }
        let fits = names.len() == width || (names.len() > width && matches!(separator, Separator::Byte(_)));
        // Only a separator leaves an unnamed column that is empty throughout.
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let room = if origin == Origin::Sheet {
            usize::MAX
        } else if has_header {
            names.len()
        } else {
            width
        };
        names.resize(named.max(reach.min(room)).max(1), "");

        let mut evidence = vec![Evidence::default(); names.len()];
        for row in rows {
            evidence.iter_mut().zip(&row.cells).for_each(|(evidence, cell)| evidence.add(cell));
        }
        let regular = rows.iter().filter(|row| row.cells.len() == width).count();
        let merit =
            (shape.holds_values.contains(&true), fits, (regular + 1) as f64 / (rows.len() + 1) as f64);
        Some(Self {
            origin,
            separator,
            names: distinct_names(&names, has_header),
            has_header,
            offset,
            line,
            evidence,
            merit,
        })
    }
}

/// Whether a record with these outer cells is a comment, a ruled line or a code fence rather than a row.
/// A row may start with a cell such as "#N/A" or "#ff0000".
pub(super) fn is_remark(first: &str, last: &str, cells: usize, width: usize) -> bool {
    let is_rule = first.contains("---") || first.starts_with("===");
    (first.starts_with('#') && (cells != width || first.starts_with("# ") || first.starts_with("##")))
        || (is_rule && first.chars().chain(last.chars()).all(|c| "-=+: ".contains(c)))
        || first.starts_with("```")
}

fn sample(
    head: &str,
    separator: Separator,
    (offset, line): (usize, usize),
    origin: Origin,
) -> Vec<Record<'_>> {
    let mut reader = Records::new(head, separator, line);
    reader.offset = offset;
    let (mut records, mut spans, mut after_blank, mut rows) = (Vec::new(), Vec::new(), false, 0);
    while !reader.is_done() && rows < SAMPLE {
        let start = (reader.offset, reader.line);
        spans.clear();
        if reader.read(&mut spans).is_err() {
            break;
        }
        spans.truncate(crate::data::MAX_COLUMNS + 2);
        let cells: Vec<_> = spans.iter().map(|span| content(span.of(head))).collect();
        let is_blank = cells.iter().all(|cell| cell.is_empty()) && origin != Origin::Columns;
        if !is_blank {
            rows += usize::from(!cells[0].starts_with("# ") && cells[0] != "#");
            let starts_quoted = spans[0].of(head).starts_with('"');
            records.push(Record {
                cells,
                starts_quoted,
                after_blank,
                start,
                end: (reader.offset, reader.line),
            });
        }
        after_blank = is_blank;
    }
    records
}

/// The median number of cells in the later half of the records, which lies below any titles.
fn usual_width(records: &[Record]) -> Option<usize> {
    let widths = |with_comments: bool| -> Vec<usize> {
        let counts = |record: &&Record| with_comments || !record.cells[0].starts_with(['#', '`']);
        records.iter().filter(counts).map(|record| record.cells.len()).collect()
    };
    let mut widths = Some(widths(false)).filter(|widths| !widths.is_empty()).unwrap_or_else(|| widths(true));
    let mut later = widths.split_off(widths.len() / 2);
    later.sort_unstable();
    later.get(later.len() / 2).copied()
}

impl Record<'_> {
    /// The number of cells up to the last that is not empty.
    fn reach(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn filled(&self, width: usize) -> usize {
        self.cells.iter().take(width).filter(|cell| !cell.is_empty()).count()
    }
}

/// What rows look like further down, against which the first records are judged.
struct Shape {
    holds_values: Vec<bool>,
    /// How many cells a row usually fills.
    filled: usize,
}

impl Shape {
    fn of(records: &[&Record], width: usize) -> Option<Self> {
        /// Enough rows to outvote a footer or a stray word.
        const VOTERS: usize = 15;
        let later = &records[(records.len() / 2).max(records.len().saturating_sub(VOTERS))..];
        let vote = |cell: &str| if is_value(cell) { 1 } else { -i32::from(!is_missing_value(cell)) };
        let holds_values = |column: usize| {
            later.iter().filter_map(|row| row.cells.get(column)).map(|cell| vote(cell)).sum::<i32>() > 0
        };
        let filled = later.iter().map(|row| row.filled(width)).max()?;
        Some(Self { holds_values: (0..width).map(holds_values).collect(), filled })
    }

    /// How many values, and how many words, a record has in the columns of values.
    fn count(&self, record: &Record) -> (usize, usize) {
        let cells = record.cells.iter().zip(&self.holds_values).filter(|(_, holds)| **holds);
        cells.fold((0, 0), |(values, words), (cell, _)| match is_value(cell) {
            true => (values + 1, words),
            false => (values, words + usize::from(!is_missing_value(cell))),
        })
    }

    /// Whether a record is a row of data. Unless `loosely`, it must fill more cells than a note such as
    /// "Year,2024" would.
    fn is_row(&self, record: &Record, loosely: bool) -> bool {
        let (values, words) = self.count(record);
        let width = self.holds_values.len();
        let is_full = if loosely {
            record.cells.len() >= width
        } else {
            record.filled(width) > 2.min(self.filled.saturating_sub(1))
        };
        values > 0 && is_full && (words == 0 || loosely)
    }

    /// The fullest record of words above the first row. Of equals, the first after the last blank line.
    fn header(&self, records: &[&Record]) -> Option<usize> {
        let width = self.holds_values.len();
        if is_numbered_header(records[0]) {
            return Some(0);
        }
        let all_words = !self.holds_values.contains(&true);
        let above = records.iter().position(|record| self.is_row(record, false)).unwrap_or(records.len());
        let mut best = None;
        for (index, record) in records[..above].iter().enumerate() {
            let (filled, (values, words)) = (record.filled(width), self.count(record));
            let is_title = filled == 1 && self.filled > 1 && (record.cells.len() == 1 || self.filled > 2);
            // An unnamed index leaves a header one short of its rows.
            let fill = (filled + usize::from(record.cells[0].is_empty() || record.starts_quoted)).min(width);
            let rank = (fill, values == 0, record.cells.len() == width);
            let wins = |&(known, _): &(_, usize)| {
                rank > known || (rank == known && record.after_blank && !all_words)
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

    /// Whether a record below the header gives units, or rules the header off.
    fn is_units(&self, record: &Record) -> bool {
        const UNITS: &str = "- % s ms min h d yr mm cm m km mg g kg t ml l K °C °F C V A W kW kWh Hz N Pa kPa bar m/s km/h px";
        let is_unit = |cell: &str| {
            (cell.starts_with(['(', '[']) && cell.ends_with([')', ']']))
                || cell.chars().all(|c| "-=:".contains(c))
                || UNITS.split(' ').any(|unit| unit == cell)
        };
        let under_values = record.cells.iter().zip(&self.holds_values).filter(|(_, holds)| **holds);
        let units = under_values.filter(|(cell, _)| !cell.is_empty() && is_unit(cell)).count();
        let labels =
            record.cells.iter().zip(&self.holds_values).any(|(cell, holds)| !holds && !is_unit(cell));
        self.count(record).0 == 0 && units > 0 && !labels
    }
}

/// Whether a record is the 0, 1, 2, ... that pandas writes for unnamed columns. A bare "0,1" may be a row.
fn is_numbered_header(record: &Record) -> bool {
    let numbers = &record.cells[usize::from(record.cells[0].is_empty())..];
    record.cells.len() > 2
        && record.cells[0].is_empty()
        && numbers.iter().enumerate().all(|(index, cell)| *cell == index.to_string())
}

/// The names in a comment just above the rows, as NumPy and gnuplot write them; otherwise none.
fn commented_header<'a>(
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
fn has_row_names(rows: &[&Record], separator: Separator) -> bool {
    let mut seen = HashSet::new();
    let is_name = |row: &Record| match separator {
        Separator::Byte(_) => row.starts_quoted || !is_value(&row.cells[0]),
        Separator::Gap(_) => row.cells[0].parse::<f64>().is_err() || row.cells[0].parse::<u64>().is_ok(),
    };
    rows.iter().all(|row| is_name(row) && seen.insert(&row.cells[0]))
}

/// Names for all columns, no two alike: R's for a table without a header, and otherwise those of pandas.
fn distinct_names(cells: &[&str], has_header: bool) -> Vec<String> {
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
