//! How a column writes its values, judged from its cells.

use super::cells::{Decimal, is_missing_value, number};
use super::dates::{Order, time};
use super::records::Separator;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Notation {
    Numbers(Decimal),
    Times(Order),
}

/// Numbers, then times, each in its two readings.
const READINGS: [[Notation; 2]; 2] = [
    [Notation::Numbers(Decimal::Point), Notation::Numbers(Decimal::Comma)],
    [Notation::Times(Order::DayFirst), Notation::Times(Order::MonthFirst)],
];

impl Notation {
    /// The value in a cell; NaN if it is missing.
    #[inline]
    pub(super) fn read(self, cell: &str) -> Option<f64> {
        self.value(cell).or_else(|| is_missing_value(cell).then_some(f64::NAN))
    }

    #[inline]
    pub(super) fn value(self, cell: &str) -> Option<f64> {
        match self {
            Self::Numbers(decimal) => number(cell, decimal),
            Self::Times(order) => time(cell, order),
        }
    }

    /// Whether the other decimal mark, or the other order of day and month, gives another value.
    pub(super) fn is_ambiguous_in(self, cell: &str) -> bool {
        let [one, other] = READINGS[usize::from(matches!(self, Self::Times(_)))];
        one.value(cell) != other.value(cell)
    }
}

/// Whether a cell is a number or a time in any notation.
pub(in crate::io) fn is_value(cell: &str) -> bool {
    READINGS.as_flattened().iter().any(|notation| notation.value(cell).is_some())
}

/// What is known of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Values(Notation),
    /// It has words. Any values among them have this notation.
    Words(Notation),
    /// Its cells fit this notation and its opposite, with different values.
    Ambiguous(Notation),
    /// Nothing so far tells one notation from another.
    Open,
}

/// The cells that fit either reading of one kind of value.
#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    cells: usize,
    /// Cells that fit only the first reading, and only the second.
    only: [usize; 2],
    differing: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Evidence {
    numbers: Tally,
    times: Tally,
    words: usize,
    /// The mark in a number such as 1.234 or 1,234.
    unclear_mark: Option<Decimal>,
    /// A cell starts with four digits, which in a date leaves one reading.
    year_first: bool,
}

/// What the file as a whole suggests for a number such as 1.234, and for one such as 1,234.
#[derive(Clone, Copy, Debug)]
pub(super) struct Custom {
    with_point: Option<Decimal>,
    with_comma: Option<Decimal>,
}

impl Custom {
    /// Follows the columns that leave no doubt, if they agree, and otherwise the separator.
    pub(super) fn of(columns: &[Evidence], separator: Separator) -> Self {
        use Decimal::{Comma, Point};
        let is_used = |mark| columns.iter().any(|column| column.words == 0 && column.numbers.only[mark] > 0);
        let (with_point, with_comma) = match (is_used(0), is_used(1), separator) {
            (true, false, _) | (false, false, Separator::Byte(b',')) => (Some(Point), Some(Point)),
            // Between commas, a quoted "1,2" may be a list, and so proves nothing about other columns.
            (false, true, Separator::Byte(b',')) => (None, Some(Comma)),
            (false, true, _) => (Some(Comma), Some(Comma)),
            (false, false, Separator::Byte(b';')) => (None, Some(Comma)),
            _ => (Some(Point), None),
        };
        Self { with_point, with_comma }
    }
}

impl Evidence {
    pub(super) fn add(&mut self, cell: &str) {
        for (tally, readings) in [&mut self.numbers, &mut self.times].into_iter().zip(READINGS) {
            match readings.map(|notation| notation.value(cell)) {
                [None, None] => continue,
                [Some(one), Some(other)] => tally.differing |= one != other,
                [one, _] => tally.only[usize::from(one.is_none())] += 1,
            }
            tally.cells += 1;
            self.year_first |= cell.bytes().take_while(u8::is_ascii_digit).count() == 4;
            if tally.differing && readings == READINGS[0] && self.unclear_mark.is_none() {
                self.unclear_mark = Some(if cell.contains('.') { Decimal::Point } else { Decimal::Comma });
            }
            return;
        }
        self.words += usize::from(!is_missing_value(cell));
    }

    /// `is_whole` says that every cell of the column has been seen.
    pub(super) fn verdict(&self, custom: Custom, is_whole: bool) -> Verdict {
        let is_time = self.times.cells > self.numbers.cells;
        let tally = if is_time { self.times } else { self.numbers };
        let readings = READINGS[usize::from(is_time)];
        let points_throughout = custom.with_comma == Some(Decimal::Point);
        let notation = match (tally.only, self.unclear_mark) {
            ([0, 0], _) if is_time => {
                (!tally.differing && (is_whole || self.year_first)).then_some(readings[0])
            }
            ([0, 0], None) => (is_whole || (points_throughout && tally.cells > 0)).then_some(readings[0]),
            // Thousands are a last resort: a later cell may yet prove the mark to be decimal.
            ([0, 0], Some(mark)) => {
                (if mark == Decimal::Point { custom.with_point } else { custom.with_comma })
                    .filter(|&decimal| is_whole || decimal == mark)
                    .map(Notation::Numbers)
            }
            ([one, other], _) => Some(readings[usize::from(other > one)]),
        };
        match notation {
            _ if self.words > 0 => Verdict::Words(notation.unwrap_or(readings[0])),
            Some(notation) => Verdict::Values(notation),
            None if is_whole => Verdict::Ambiguous(readings[0]),
            None => Verdict::Open,
        }
    }
}
