//! Whole columns from the columns of blocks.

use std::collections::{BTreeMap, HashMap};

use crate::data::{Categories, Column, Places};

/// Takes blocks in any order, and joins them in the order of the file.
pub(super) struct Joiner {
    columns: Vec<Joined>,
    places: Places,
    next: usize,
    early: BTreeMap<usize, (Vec<Column>, Places)>,
}

impl Joiner {
    pub(super) fn new(width: usize, places: Places) -> Self {
        Self { columns: (0..width).map(|_| Joined::Empty).collect(), places, next: 0, early: BTreeMap::new() }
    }

    pub(super) fn add(&mut self, index: usize, columns: Vec<Column>, places: Places) {
        self.early.insert(index, (columns, places));
        while let Some((columns, places)) = self.early.remove(&self.next) {
            self.columns.iter_mut().zip(columns).for_each(|(joined, column)| joined.push(column));
            self.places.append(&places);
            self.next += 1;
        }
    }

    /// A column is `None` if its blocks disagree on its type, so that it must be read again as text.
    pub(super) fn finish(self) -> (Vec<Option<Column>>, Places) {
        (self.columns.into_iter().map(Joined::into_column).collect(), self.places)
    }
}

enum Joined {
    Empty,
    Values { values: Vec<f64>, are_times: bool },
    Labels { known: HashMap<String, u32>, codes: Vec<u32> },
    Mixed,
}

impl Joined {
    fn push(&mut self, block: Column) {
        let is_time = matches!(block, Column::Times(_));
        let is_blank = |values: &[f64]| values.iter().all(|value| value.is_nan());
        match (&mut *self, block) {
            (Self::Empty, Column::Numbers(values) | Column::Times(values)) => {
                *self = Self::Values { values, are_times: is_time }
            }
            (Self::Empty, text) => {
                *self = Self::Labels { known: HashMap::new(), codes: Vec::new() };
                self.push(text);
            }
            // A block of missing cells arrives as numbers.
            (Self::Values { values, are_times }, Column::Numbers(more) | Column::Times(more))
                if *are_times == is_time || is_blank(if is_time { values } else { &more }) =>
            {
                *are_times |= is_time;
                values.extend(more);
            }
            (Self::Labels { known, codes }, Column::Text(more)) => {
                let code = |level| {
                    let next = known.len() as u32;
                    *known.entry(level).or_insert(next)
                };
                let recoded: Vec<u32> = more.levels.into_iter().map(code).collect();
                codes.extend(
                    more.codes.iter().map(|&code| recoded.get(code as usize).unwrap_or(&Categories::MISSING)),
                );
            }
            _ => *self = Self::Mixed,
        }
    }

    fn into_column(self) -> Option<Column> {
        Some(match self {
            Self::Empty | Self::Mixed => return None,
            Self::Values { values, are_times: true } => Column::Times(values),
            Self::Values { values, .. } => Column::Numbers(values),
            Self::Labels { known, codes } => {
                let mut levels = vec![String::new(); known.len()];
                known.into_iter().for_each(|(level, code)| levels[code as usize] = level);
                Column::Text(Categories { levels, codes })
            }
        })
    }
}
