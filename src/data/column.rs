//! One column of a table.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::format_time;

/// The cells of one column.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// Numbers; NaN is a missing cell.
    Numbers(Vec<f64>),
    /// Fractional days since 1970-01-01 UTC; NaN is a missing cell.
    Times(Vec<f64>),
    /// Labels.
    Text(Categories),
}

/// Labels, each stored once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Categories {
    /// The distinct labels.
    pub levels: Vec<String>,
    /// For each row, an index into `levels` or [`Categories::MISSING`].
    pub codes: Vec<u32>,
}

impl Column {
    /// The number of rows.
    pub fn len(&self) -> usize {
        match self {
            Self::Numbers(values) | Self::Times(values) => values.len(),
            Self::Text(text) => text.codes.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the cell in this row is missing.
    pub fn is_missing(&self, row: usize) -> bool {
        match self {
            Self::Numbers(values) | Self::Times(values) => values[row].is_nan(),
            Self::Text(text) => text.codes[row] == Categories::MISSING,
        }
    }

    /// The column as labels. The levels are those that occur, in an order that does not depend on the
    /// rows': numbers by size, then text by the alphabet.
    pub fn categories(&self) -> Categories {
        match self {
            Self::Numbers(values) => Categories::of_values(values, |value| value.to_string()),
            Self::Times(values) => Categories::of_values(values, format_time),
            Self::Text(text) => text.sorted(),
        }
    }

    /// Whether more than `limit` different values occur. Stops as soon as that is known.
    pub(crate) fn has_more_values_than(&self, limit: usize) -> bool {
        let mut seen = std::collections::BTreeSet::new();
        (0..self.len()).filter(|&row| !self.is_missing(row)).any(|row| {
            seen.insert(match self {
                Self::Numbers(values) | Self::Times(values) => (values[row] + 0.0).to_bits(),
                Self::Text(text) => text.codes[row].into(),
            });
            seen.len() > limit
        })
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        fn pick<T: Copy>(cells: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| cells[row]).collect()
        }
        match self {
            Self::Numbers(values) => Self::Numbers(pick(values, rows)),
            Self::Times(values) => Self::Times(pick(values, rows)),
            Self::Text(Categories { levels, codes }) => {
                Self::Text(Categories { levels: levels.clone(), codes: pick(codes, rows) })
            }
        }
    }
}

impl Categories {
    /// The code of a missing cell.
    pub const MISSING: u32 = u32::MAX;

    /// The label in this row, unless it is missing.
    pub fn get(&self, row: usize) -> Option<&str> {
        self.levels.get(self.codes[row] as usize).map(String::as_str)
    }

    fn of_values(values: &[f64], label: impl Fn(f64) -> String) -> Self {
        // Adding zero makes -0 the same label as 0.
        let mut distinct: Vec<f64> = values.iter().filter(|v| !v.is_nan()).map(|v| v + 0.0).collect();
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        let code = |value: &f64| {
            if value.is_nan() { Self::MISSING } else { distinct.partition_point(|v| v < value) as u32 }
        };
        let codes = values.iter().map(code).collect();
        Self { levels: distinct.into_iter().map(label).collect(), codes }
    }

    fn sorted(&self) -> Self {
        let mut counts = vec![0_usize; self.levels.len()];
        for &code in self.codes.iter().filter(|&&code| code != Self::MISSING) {
            counts[code as usize] += 1;
        }
        let mut order: Vec<_> = (self.levels.iter().enumerate().filter(|&(code, _)| counts[code] > 0))
            .map(|(code, level)| {
                (number_in(level).unwrap_or(f64::INFINITY), composed(level).to_lowercase(), level, code)
            })
            .collect();
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then_with(|| (&a.1, a.2).cmp(&(&b.1, b.2))));

        // Where any label is in mixed case, as genotypes and generated IDs are, case carries meaning.
        let ignores_case = order.iter().all(|(_, _, level, _)| is_plainly_cased(level));
        let is_one_level = |a: &(f64, String, &String, usize), b: &(f64, String, &String, usize)| {
            a.1 == b.1 && if ignores_case { is_same_word(a.2, b.2) } else { composed(a.2) == composed(b.2) }
        };
        let mut levels: Vec<String> = Vec::with_capacity(order.len());
        let mut rank = vec![Self::MISSING; self.levels.len()];
        for spellings in order.chunk_by(is_one_level) {
            spellings.iter().for_each(|&(.., code)| rank[code] = levels.len() as u32);
            levels.extend(
                spellings.iter().max_by_key(|&&(.., code)| counts[code]).map(|usual| usual.2.clone()),
            );
        }
        let recode = |&code: &u32| rank.get(code as usize).copied().unwrap_or(Self::MISSING);
        Self { levels, codes: self.codes.iter().map(recode).collect() }
    }
}

/// Levels are numbered as they first appear.
impl<'a> FromIterator<Option<&'a str>> for Categories {
    fn from_iter<I: IntoIterator<Item = Option<&'a str>>>(cells: I) -> Self {
        let mut levels = Vec::new();
        let mut known = HashMap::new();
        let mut code = |label: &'a str| {
            *known.entry(label).or_insert_with(|| {
                levels.push(label.to_owned());
                levels.len() as u32 - 1
            })
        };
        let codes = cells.into_iter().map(|cell| cell.map_or(Self::MISSING, &mut code)).collect();
        Self { levels, codes }
    }
}

/// Whether each word is in lower case, in upper case or capitalised.
fn is_plainly_cased(label: &str) -> bool {
    let is_plain =
        |word: &str| !word.chars().any(char::is_lowercase) || !word.chars().skip(1).any(char::is_uppercase);
    label.split(|letter: char| !letter.is_alphanumeric()).all(is_plain)
}

/// One spelling for accents, which systems store in one character or two, and for wide letters.
fn composed(label: &str) -> String {
    label.nfkc().collect()
}

/// Whether labels are one, or are words that differ only in letter case: `Aa` and `aa` are two genotypes,
/// but `no` and `NO` one answer.
pub(super) fn is_same_word(a: &str, b: &str) -> bool {
    let (a, b) = (composed(a), composed(b));
    let lower = a.to_lowercase();
    let letters: std::collections::BTreeSet<char> =
        lower.chars().filter(|letter| letter.is_alphabetic()).collect();
    a == b || lower == b.to_lowercase() && letters.len() > 1
}

/// The finite number that a label spells, if any.
pub(super) fn number_in(label: &str) -> Option<f64> {
    label.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_become_labels_in_numeric_order() {
        let labels = Column::Numbers(vec![10.0, 2.0, f64::NAN, -0.0, 0.0, 2.5]).categories();
        assert_eq!(labels.levels, ["0", "2", "2.5", "10"]);
        assert_eq!(labels.codes, [3, 1, Categories::MISSING, 0, 0, 2]);
    }

    #[test]
    fn a_word_in_another_case_takes_its_usual_spelling_but_a_code_does_not() {
        let levels =
            |cells: &[&str]| Column::Text(cells.iter().copied().map(Some).collect()).categories().levels;
        assert_eq!(levels(&["SOUTH", "South", "North", "South", "south"]), ["North", "South"]);
        assert_eq!(levels(&["Caf\u{e9}", "Cafe\u{301}", "Caf\u{e9}", "McKay"]), ["Caf\u{e9}", "McKay"]);
        assert_eq!(levels(&["AA", "Aa", "aa"]).len(), 3);
        assert_eq!(levels(&["AABB", "AaBb", "aabb"]).len(), 3);
    }

    #[test]
    fn text_levels_are_sorted_and_unused_ones_dropped() {
        let cells = [Some("gone"), Some("b"), Some("10"), None, Some("C"), Some("9"), Some("a")];
        let labels = Column::Text(cells.into_iter().collect()).select(&[1, 2, 3, 4, 5, 6]).categories();
        assert_eq!(labels.levels, ["9", "10", "a", "b", "C"]);
        assert_eq!((0..6).map(|row| labels.get(row)).collect::<Vec<_>>(), cells[1..]);
    }
}
