//! Where a table starts in its text, what separates its cells, and what its columns are called.

use super::cells::is_missing_value;
use super::header::{Record, Shape, commented_header, distinct_names, has_row_names};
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
    /// Whether there are columns of values, whether a header fits them, the share of rows that do, and
    /// whether all columns hold values.
    merit: (bool, bool, f64, bool),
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
                    if occurs && best.as_ref().is_none_or(|best| best.merit < (true, true, 1.0, false)) {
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
                    !best.has_header
                        && best.line == 2
                        && !hint.contains(',')
                        && rest.lines().take(SAMPLE).all(is_cell)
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
        let mut records: Vec<&Record> = all.iter().filter(is_kept).collect();
        if records.len() > 2 && origin != Origin::Columns {
            records.pop_if(|last| last.cells.iter().any(|cell| is_total(cell)));
        }
        let shape = Shape::of(&records, width)?;
        let header = if origin == Origin::Columns { Some(0) } else { shape.header(&records) };
        let first_row = match header {
            Some(header) if origin == Origin::Columns => header + 1,
            Some(header) => {
                header + 1 + records[header + 1..].iter().take_while(|next| shape.is_units(next)).count()
            }
            None => records.iter().position(|record| shape.may_be_row(record)).unwrap_or(0),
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
        let merit = (
            shape.holds_values.contains(&true),
            fits,
            (regular + 1) as f64 / (rows.len() + 1) as f64,
            !shape.holds_values.contains(&false),
        );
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
        || ((first.starts_with('%') || first.starts_with("//")) && cells != width)
        || first.starts_with("```")
}

/// Whether a cell may be the label of a row of totals.
pub(super) fn is_total(cell: &str) -> bool {
    const TOTALS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];
    TOTALS.iter().any(|total| total.eq_ignore_ascii_case(cell.trim_end_matches(':')))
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
