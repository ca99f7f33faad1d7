//! Dates and times, as people write them.

use jiff::civil::{Date, Time};

use crate::data::{days_at, parse_time};

/// Which comes first in a date such as 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    DayFirst,
    MonthFirst,
}

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// The time in a cell, in days since 1970. A time of day alone falls on the first of those days.
pub(super) fn time(cell: &str, order: Order) -> Option<f64> {
    match cell.as_bytes() {
        [_, _, _, _, b'-', _, _, b'-', _, _, ..] if let Some(days) = parse_time(cell) => Some(days),
        [_, b':', _, _, b':' | b' ', ..] | [_, _, b':', ..] => {
            Some(days_at(jiff::civil::date(1970, 1, 1).to_datetime(clock(cell)?)))
        }
        _ => {
            // The clock starts with the digits before the first colon.
            let hour = cell
                .find(':')
                .map(|colon| cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
            let (day, rest) = cell.split_at(hour.unwrap_or(cell.len()));
            let clock = if rest.is_empty() { Time::midnight() } else { clock(rest)? };
            Some(days_at(date(day.trim_end_matches([' ', ',', 'T']), order)?.to_datetime(clock)))
        }
    }
}

fn date(text: &str, order: Order) -> Option<Date> {
    let mut parts = text.split(['/', '-', '.', ' ', ',']).filter(|part| !part.is_empty());
    let (year, month, day) = match (parts.next()?, parts.next()?, parts.next(), parts.next()) {
        (.., Some(_)) => return None,
        (month, year, None, _) if year.len() == 4 && (named_month(month).is_some() || text.contains('/')) => {
            (year, month, "1")
        }
        (year, month, None, _) if year.len() == 4 && month.len() == 2 && text.contains('-') => {
            (year, month, "1")
        }
        (_, _, None, _) => return None,
        (day, month, Some(year), _) if named_month(month).is_some() && day.len() <= 2 => (year, month, day),
        (month, day, Some(year), _) if named_month(month).is_some() => (year, month, day),
        (year, month, Some(day), _) if year.len() == 4 && !text.contains([' ', ',']) => (year, month, day),
        // Points always put the day first. With a short year, 1.2.10 is likelier a version.
        (day, month, Some(year), _)
            if text.matches('.').count() == 2 && (year.len() == 4 || text.len() == 8) =>
        {
            (year, month, day)
        }
        (first, second, Some(year), _) if text.contains('/') || (text.contains('-') && year.len() == 4) => {
            match order {
                Order::DayFirst => (year, second, first),
                Order::MonthFirst => (year, first, second),
            }
        }
        _ => return None,
    };
    let year = match (year.len(), year.parse().ok()?) {
        (4, year) => year,
        // The rule of POSIX for two digits.
        (2, year @ 69..) => 1900 + year,
        (2, year) => 2000 + year,
        _ => return None,
    };
    Date::new(year, month.parse().ok().or_else(|| named_month(month))?, day.parse().ok()?).ok()
}

fn named_month(word: &str) -> Option<i8> {
    let begins = |name: &&str| {
        word.len() >= 3 && name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    MONTHS.iter().position(begins).map(|index| index as i8 + 1)
}

fn clock(text: &str) -> Option<Time> {
    let text = text.strip_suffix(" UTC").unwrap_or(text);
    let patterns =
        if text.ends_with(['M', 'm']) { ["%I:%M:%S%.f %p", "%I:%M %p"] } else { ["%H:%M:%S%.f", "%H:%M"] };
    Time::strptime(patterns[usize::from(text.matches(':').count() == 1)], text).ok()
}

#[cfg(test)]
mod tests {
    use super::Order::{DayFirst, MonthFirst};
    use super::*;

    #[test]
    fn usual_spellings_name_the_same_day() {
        // 54 years with 13 leap days, then January and two days.
        let day = 54.0 * 365.0 + 13.0 + 31.0 + 2.0;
        for cell in
            ["2024-02-03", "2024/2/3", "03/02/2024", "3/2/24", "03-02-2024", "3-Feb-24", "February 3, 2024"]
        {
            assert_eq!(time(cell, DayFirst), Some(day), "{cell}");
        }
        for cell in
            ["2/3/2024 6:00 PM", "03.02.2024 18:00", "3 Feb 2024, 18:00:00.0", "2024-02-03 18:00:00 UTC"]
        {
            assert_eq!(time(cell, MonthFirst), Some(day + 0.75), "{cell}");
        }
        for cell in ["2024-02", "Feb 2024", "02/2024"] {
            assert_eq!(time(cell, DayFirst), Some(day - 2.0), "{cell}");
        }
        assert_eq!(time("06:00:00", DayFirst), Some(0.25));
    }

    #[test]
    fn other_text_is_no_time() {
        for cell in [
            "31/02/2024",
            "1.2.10",
            "10-11-12",
            "1:10",
            "1/2",
            "May",
            "1 2 2024",
            "2024.05",
            "2024 1 2",
            "é:é",
        ] {
            assert_eq!(time(cell, DayFirst), None, "{cell}");
        }
    }
}
