//! From cells to typed columns.

use std::sync::OnceLock;

use super::TableSource;
use super::cells::{Decimal, is_missing, is_missing_value};
use super::grid::Grid;
use super::notation::{Custom, Evidence, Notation, Verdict};
use crate::Result;
use crate::data::{Categories, Column, Places, Table, find_column, not_a_number, quoted};

/// Reads some columns of a source. A column's notation is the same in every block.
pub(in crate::io) struct Decoder<'a> {
    source: &'a TableSource,
    /// The wanted columns, in the order of the file.
    pub(super) columns: Vec<usize>,
    custom: Custom,
    /// The verdict on each column of the file from its first rows.
    early: Vec<Verdict>,
    /// The same from as many rows as it takes, found only if a block needs it.
    surveyed: OnceLock<Vec<Verdict>>,
}

impl<'a> Decoder<'a> {
    pub(in crate::io) fn new(source: &'a TableSource, wanted: Option<&[String]>) -> Result<Self> {
        let layout = &source.layout;
        let mut columns: Vec<usize> = match wanted {
            Some(wanted) => {
                wanted.iter().map(|name| find_column(&layout.names, name)).collect::<Result<_>>()?
            }
            None => (0..layout.names.len()).collect(),
        };
        columns.sort_unstable();
        columns.dedup();
        let custom = Custom::of(&layout.evidence, layout.separator);
        let early = layout.evidence.iter().map(|evidence| evidence.verdict(custom, false)).collect();
        Ok(Self { source, columns, custom, early, surveyed: OnceLock::new() })
    }

    /// The wanted columns of one block.
    pub(in crate::io) fn table(&self, grid: &Grid) -> Table {
        self.finish(
            self.columns.iter().map(|&column| self.column(grid, column)).collect(),
            grid.places.clone(),
        )
    }

    /// The value of a cell in a column of numbers with decimal commas, which other programs would misread.
    pub(in crate::io) fn comma_reader(&self, column: usize) -> Option<impl Fn(&str) -> Option<f64> + use<>> {
        let notation = Notation::Numbers(Decimal::Comma);
        (self.early[column] == Verdict::Values(notation)).then_some(move |cell: &str| notation.value(cell))
    }

    /// One column of one block: values if every cell is one, and otherwise text.
    pub(super) fn column(&self, grid: &Grid, column: usize) -> Column {
        let whole_number = |cell: &str| match is_missing(cell) {
            true => Some(f64::NAN),
            false => cell.parse::<i64>().ok().map(|number| number as f64),
        };
        if self.early[column] == Verdict::Open
            && let Some(values) = values(grid, column, |_| None, whole_number)
        {
            return Column::Numbers(values);
        }
        let typed = match self.verdict(column) {
            Verdict::Values(notation @ Notation::Numbers(decimal)) => {
                let short = |row| grid.short_number(row, column, decimal);
                values(grid, column, short, |cell| notation.read(cell)).map(Column::Numbers)
            }
            Verdict::Values(times) => {
                values(grid, column, |_| None, |cell| times.read(cell)).map(Column::Times)
            }
            _ => None,
        };
        typed.unwrap_or_else(|| Column::Text(labels(grid, column)))
    }

    /// The table of the wanted columns.
    pub(super) fn finish(&self, columns: Vec<Column>, places: Places) -> Table {
        let names = self.columns.iter().map(|&index| self.source.layout.names[index].clone()).collect();
        let doubt = |(column, &index): (&Column, &usize)| match column {
            Column::Text(text) => self.doubt(index, text, &places),
            _ => None,
        };
        let doubts = columns.iter().zip(&self.columns).map(doubt).collect();
        Table::from_parts(names, columns, doubts, places)
    }

    fn verdict(&self, column: usize) -> Verdict {
        match self.early[column] {
            Verdict::Open => self.surveyed.get_or_init(|| self.survey())[column],
            known => known,
        }
    }

    /// Reads on until each open column shows its notation. A fault in the file ends the survey, and is
    /// reported when its block is reached.
    fn survey(&self) -> Vec<Verdict> {
        let TableSource { text, layout } = self.source;
        let mut evidence = vec![Evidence::default(); layout.names.len()];
        let mut open: Vec<usize> =
            self.columns.iter().copied().filter(|&c| self.early[c] == Verdict::Open).collect();
        let mut grids = text
            .blocks(layout)
            .into_iter()
            .flatten()
            .map_while(|block| Grid::split(block.ok()?, layout).ok());
        while !open.is_empty()
            && let Some(grid) = grids.next()
        {
            open.retain(|&column| {
                (0..grid.rows()).for_each(|row| evidence[column].add(&grid.cell(row, column)));
                evidence[column].verdict(self.custom, false) == Verdict::Open
            });
        }
        evidence.iter().map(|evidence| evidence.verdict(self.custom, true)).collect()
    }

    /// Why a column that looks like numbers or times was left as text.
    fn doubt(&self, column: usize, text: &Categories, places: &Places) -> Option<String> {
        /// More doses or sizes than this, each with its unit, are measurements rather than labels.
        const FEW_LABELS: usize = 12;
        let name = &self.source.layout.names[column];
        let first = |test: &dyn Fn(&str) -> bool| {
            let level = text.levels.iter().position(|level| test(level))?;
            let row = text.codes.iter().position(|&code| code as usize == level)?;
            Some((places.describe(row), text.levels[level].as_str()))
        };
        let notation = match self.verdict(column) {
            Verdict::Ambiguous(notation) => {
                let (place, cell) = first(&|cell| notation.is_ambiguous_in(cell))?;
                let problem = match notation {
                    Notation::Times(_) => {
                        "the day or the month could come first; write dates as year-month-day"
                    }
                    Notation::Numbers(_) => {
                        "the mark could be decimal or group thousands; write numbers without thousands marks, or with another count of decimals"
                    }
                };
                return Some(format!(
                    "{place}: {} in column {} is ambiguous: {problem}",
                    quoted(cell),
                    quoted(name)
                ));
            }
            Verdict::Values(notation) | Verdict::Words(notation) => notation,
            Verdict::Open => return None,
        };
        let has_many = text.levels.len() > FEW_LABELS;
        let vote = |level: &String| {
            let bare = if has_many {
                level.trim_end_matches(|c: char| c.is_alphabetic() || " °/".contains(c))
            } else {
                level
            };
            if notation.value(bare).is_some() { 1 } else { -i64::from(!is_missing_value(level)) }
        };
        let votes: Vec<i64> = text.levels.iter().map(vote).collect();
        if text.codes.iter().filter_map(|&code| votes.get(code as usize)).sum::<i64>() <= 0 {
            return None;
        }
        let (place, cell) = first(&|cell| notation.read(cell).is_none())?;
        Some(match notation {
            Notation::Numbers(_) => not_a_number(&place, name, cell),
            Notation::Times(_) => {
                format!("{place}: {} in column {} is not a date like the others", quoted(cell), quoted(name))
            }
        })
    }
}

/// The column's values, if every cell has one. Each row is first offered to `short_cut`.
#[inline]
fn values(
    grid: &Grid,
    column: usize,
    short_cut: impl Fn(usize) -> Option<f64>,
    read: impl Fn(&str) -> Option<f64>,
) -> Option<Vec<f64>> {
    let mut values = Vec::with_capacity(grid.rows());
    for row in 0..grid.rows() {
        values.push(short_cut(row).or_else(|| read(&grid.cell(row, column)))?);
    }
    Some(values)
}

pub(super) fn labels(grid: &Grid, column: usize) -> Categories {
    let cells: Vec<_> = (0..grid.rows()).map(|row| grid.cell(row, column)).collect();
    cells.iter().map(|cell| Some(&**cell).filter(|cell| !is_missing(cell))).collect()
}
