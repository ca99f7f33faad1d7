//! Named columns of equal length, which remember where their rows came from.

use std::collections::HashSet;

use super::column::number_in;
use super::{Categories, Column};
use crate::{Error, Result};

/// The most columns that a table may have.
pub(crate) const MAX_COLUMNS: usize = 10_000;

/// The most characters of a name or cell that go into a message.
const LONGEST: usize = 60;

/// Named columns of equal length.
#[derive(Clone, Debug)]
pub struct Table {
    names: Vec<String>,
    columns: Vec<Column>,
    places: Places,
    /// For a column that its reader left as text although it looks like numbers or dates: the reason.
    doubts: Vec<Option<String>>,
}

/// The number by which the user knows each row, stored as runs of consecutive numbers.
#[derive(Clone, Debug)]
pub(crate) struct Places {
    unit: &'static str,
    /// The first row of each run, and its number.
    runs: Vec<(usize, usize)>,
    rows: usize,
}

impl Places {
    /// No rows yet. `unit` is "line" or "row".
    pub(crate) fn new(unit: &'static str) -> Self {
        Self { unit, runs: Vec::new(), rows: 0 }
    }

    /// Appends `count` rows, numbered from `number`.
    #[inline]
    pub(crate) fn push(&mut self, number: usize, count: usize) {
        if self.runs.last().is_none_or(|&(row, first)| first + (self.rows - row) != number) {
            self.runs.push((self.rows, number));
        }
        self.rows += count;
    }

    #[cfg(feature = "files")]
    pub(crate) fn append(&mut self, more: &Self) {
        let ends = more.runs.iter().skip(1).map(|run| run.0).chain([more.rows]);
        more.runs.iter().zip(ends).for_each(|(&(start, number), end)| self.push(number, end - start));
    }

    #[cfg(feature = "files")]
    pub(crate) fn truncate(&mut self, rows: usize) {
        self.runs.retain(|run| run.0 < rows);
        self.rows = rows;
    }

    pub(crate) fn describe(&self, row: usize) -> String {
        format!("{} {}", self.unit, self.number(row))
    }

    fn number(&self, row: usize) -> usize {
        let begun = &self.runs[..self.runs.partition_point(|run| run.0 <= row)];
        begun.last().map_or(row + 1, |(start, number)| number + (row - start))
    }
}

impl Table {
    /// A table of these columns, which must have different names and the same length.
    pub fn new(columns: Vec<(String, Column)>) -> Result<Self> {
        check_width(columns.len())?;
        let rows = columns.first().map_or(0, |(_, column)| column.len());
        let mut seen = HashSet::new();
        for (name, column) in &columns {
            if !seen.insert(name) {
                return Err(Error::Data(format!("two columns are named {}", quoted(name))));
            }
            if column.len() != rows {
                let (name, length, first) = (quoted(name), column.len(), quoted(&columns[0].0));
                return Err(Error::Data(format!("column {name} has {length} rows, but {first} has {rows}")));
            }
            if let Column::Text(Categories { levels, codes }) = column
                && codes.iter().any(|&code| code != Categories::MISSING && code as usize >= levels.len())
            {
                return Err(Error::Data(format!("column {} has a code without a level", quoted(name))));
            }
        }
        let mut places = Places::new("row");
        places.push(1, rows);
        let (names, columns): (Vec<_>, _) = columns.into_iter().unzip();
        let doubts = vec![None; names.len()];
        Ok(Self::from_parts(names, columns, doubts, places))
    }

    /// A table of named numbers, such as slices or the columns of a matrix. NaN is a missing value.
    ///
    /// ```
    /// # use plurifit::data::Table;
    /// let matrix = nalgebra::Matrix3x2::new(1.0, 2.0, 3.0, 4.0, 5.0, 6.0);
    /// let table = Table::from_numbers(["x", "y"].into_iter().zip(matrix.column_iter()))?;
    /// assert_eq!(table.numbers("y")?, [2.0, 4.0, 6.0]);
    /// # Ok::<(), plurifit::Error>(())
    /// ```
    pub fn from_numbers<'a>(
        columns: impl IntoIterator<Item = (impl Into<String>, impl IntoIterator<Item = &'a f64>)>,
    ) -> Result<Self> {
        let columns = columns.into_iter();
        Self::new(
            columns
                .map(|(name, values)| (name.into(), Column::Numbers(values.into_iter().copied().collect())))
                .collect(),
        )
    }

    /// For readers, which vouch for the names and lengths.
    pub(crate) fn from_parts(
        names: Vec<String>,
        columns: Vec<Column>,
        doubts: Vec<Option<String>>,
        places: Places,
    ) -> Self {
        Self { names, columns, places, doubts }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.places.rows
    }

    /// The columns' names, in order.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The column of this name, or the only one whose name differs just in letter case.
    pub fn column(&self, name: &str) -> Result<&Column> {
        Ok(&self.columns[find_column(&self.names, name)?])
    }

    /// The values of a column of numbers or times.
    pub fn numbers(&self, name: &str) -> Result<&[f64]> {
        let index = find_column(&self.names, name)?;
        match &self.columns[index] {
            Column::Numbers(values) | Column::Times(values) => Ok(values),
            Column::Text(text) => {
                Err(Error::Data(self.doubts[index].clone().unwrap_or_else(|| self.first_text(index, text))))
            }
        }
    }

    /// Where the user finds this row: "line 17" in a text file, otherwise "row 3".
    pub fn place(&self, row: usize) -> String {
        self.places.describe(row)
    }

    /// These rows, in this order. They keep their places.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        let mut places = Places::new(self.places.unit);
        for &row in rows {
            places.push(self.places.number(row), 1);
        }
        let columns = self.columns.iter().map(|column| column.select(rows)).collect();
        Self::from_parts(self.names.clone(), columns, self.doubts.clone(), places)
    }

    /// Whether a column holds labels, rather than numbers or times that stray text has spoilt.
    pub(super) fn holds_labels(&self, index: usize) -> bool {
        let Column::Text(text) = &self.columns[index] else { return false };
        let vote: Vec<i64> = text.levels.iter().map(|level| number_in(level).map_or(-1, |_| 1)).collect();
        let lead: i64 = text.codes.iter().filter_map(|&code| vote.get(code as usize)).sum();
        // Text that is numeric throughout was made text on purpose.
        self.doubts[index].is_none() && (lead <= 0 || !vote.contains(&-1))
    }

    /// Whether a column is the row index that R and pandas write without a name.
    pub(super) fn is_row_index(&self, index: usize) -> bool {
        let name = self.names[index].as_str();
        (index == 0 && matches!(name, "" | "Unnamed: 0" | "...1")) || name == "__index_level_0__"
    }

    /// Whether a column has rows, and all are missing.
    pub(super) fn is_blank(&self, index: usize) -> bool {
        self.rows() > 0 && (0..self.rows()).all(|row| self.columns[index].is_missing(row))
    }

    fn first_text(&self, index: usize, text: &Categories) -> String {
        let mut cells = (0..self.rows()).filter_map(|row| Some((row, text.get(row)?)));
        match cells.find(|(_, cell)| number_in(cell).is_none()) {
            Some((row, cell)) => not_a_number(&self.place(row), &self.names[index], cell),
            None => format!("column {} holds text, not numbers", quoted(&self.names[index])),
        }
    }
}

pub(crate) fn not_a_number(place: &str, column: &str, cell: &str) -> String {
    format!("{place}: {} in column {} is not a number", quoted(cell), quoted(column))
}

pub(crate) fn check_width(columns: usize) -> Result<()> {
    if columns > MAX_COLUMNS {
        return Err(Error::Limit(format!("the table has more than the limit of {MAX_COLUMNS} columns")));
    }
    Ok(())
}

/// The position of `name`, or of the only name that differs from it just in letter case.
pub(crate) fn find_column(names: &[String], name: &str) -> Result<usize> {
    /// The Jaro-Winkler similarity from which a name is likelier a slip than another word.
    const ALIKE: f64 = 0.75;
    if let Some(index) = names.iter().position(|known| known == name) {
        return Ok(index);
    }
    let lower = name.to_lowercase();
    let mut same = (0..names.len()).filter(|&index| names[index].to_lowercase() == lower);
    if let (Some(index), None) = (same.next(), same.next()) {
        return Ok(index);
    }
    let start = |text: &str| text.chars().take(LONGEST).collect::<String>().to_lowercase();
    let likeness = |known: &str| strsim::jaro_winkler(&start(known), &start(name));
    let nearest = names.iter().rev().map(|known| (likeness(known), known)).max_by(|a, b| a.0.total_cmp(&b.0));
    let hint = match nearest {
        Some((score, known)) if score >= ALIKE => format!("did you mean {}?", quoted(known)),
        _ => format!("the columns are {}", listed(names)),
    };
    Err(Error::Data(format!("there is no column {}; {hint}", quoted(name))))
}

/// The user's text as it stands in a message: in quotes, short, and without control characters.
pub(crate) fn quoted(text: &str) -> String {
    let shown: String = text.chars().take(LONGEST).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("'{shown}{}'", if text.chars().nth(LONGEST).is_some() { "..." } else { "" })
}

/// The first few of some names, for a message.
pub(crate) fn listed(names: &[String]) -> String {
    const MOST: usize = 12;
    let shown = names.iter().take(MOST).map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
    if names.len() > MOST { format!("{shown} and {} more", names.len() - MOST) } else { shown }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table() -> Table {
        let dose = [Some("1"), None, Some("n.d."), Some("4")].into_iter().collect();
        let weight = Column::Numbers(vec![5.0, 6.0, 7.0, 8.0]);
        Table::new(vec![("Weight".into(), weight), ("dose".into(), Column::Text(dose))]).unwrap()
    }

    #[test]
    fn names_forgive_case_and_suggest_the_nearest() {
        assert_eq!(table().numbers("weight").unwrap(), [5.0, 6.0, 7.0, 8.0]);
        let message = |name| table().column(name).unwrap_err().to_string();
        assert_eq!(message("wieght"), "there is no column 'wieght'; did you mean 'Weight'?");
        assert_eq!(message("z"), "there is no column 'z'; the columns are 'Weight', 'dose'");
    }

    #[test]
    fn text_among_numbers_is_named_with_its_original_row() {
        let message = table().select(&[3, 2]).numbers("dose").unwrap_err().to_string();
        assert_eq!(message, "row 3: 'n.d.' in column 'dose' is not a number");
    }

    #[test]
    fn inconsistent_columns_are_refused() {
        let column = |name: &str, rows| (name.to_owned(), Column::Numbers(vec![0.0; rows]));
        assert!(Table::new(vec![column("a", 2), column("b", 3)]).is_err());
        assert!(Table::new(vec![column("a", 2), column("a", 2)]).is_err());
        let stray = Categories { levels: vec![], codes: vec![0] };
        assert!(Table::new(vec![("a".into(), Column::Text(stray))]).is_err());
    }
}
