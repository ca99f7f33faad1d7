//! Dates and times as numbers: fractional days since 1970-01-01 UTC.

use jiff::civil::{DateTime, Time};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

const SECONDS_A_DAY: f64 = 86_400.0;

/// Writes a time in ISO 8601 to the millisecond, and midnight as a bare date.
///
/// A value beyond the calendar's range is written as a number.
pub fn format_time(days: f64) -> String {
    let milliseconds = (days * SECONDS_A_DAY * 1e3).round();
    match Timestamp::from_millisecond(milliseconds as i64) {
        Ok(instant) if days.is_finite() => {
            let civil = Offset::UTC.to_datetime(instant);
            if civil.time() == Time::midnight() {
                civil.date().to_string()
            } else {
                format!("{} {}", civil.date(), civil.time())
            }
        }
        _ => days.to_string(),
    }
}

/// Reads an ISO 8601 date, or a date and time. A time without an offset is taken as UTC.
pub fn parse_time(iso: &str) -> Option<f64> {
    let iso = iso.trim();
    match iso.parse::<Timestamp>() {
        Ok(instant) => Some(days_in(instant.as_duration())),
        Err(_) => iso.parse().ok().map(days_at),
    }
}

/// The number that stands for a time on the UTC clock.
pub(crate) fn days_at(civil: DateTime) -> f64 {
    days_in(civil.duration_since(jiff::civil::date(1970, 1, 1).into()))
}

fn days_in(duration: SignedDuration) -> f64 {
    duration.as_secs_f64() / SECONDS_A_DAY
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_count_days_from_1970() {
        assert_eq!(parse_time("1970-01-02"), Some(1.0));
        assert_eq!(parse_time("1969-12-31 18:00"), Some(-0.25));
        assert_eq!(parse_time("2000-01-01T12:00:00Z"), Some(10_957.5));
        assert_eq!(parse_time("2000-01-01T12:00:00+06:00"), Some(10_957.25));
        assert_eq!(parse_time("2023-02-29"), None);
    }

    #[test]
    fn a_time_is_written_as_it_was_read() {
        for text in ["1871-01-01", "2024-02-29 23:59:59", "2031-07-04 01:02:03.456"] {
            assert_eq!(format_time(parse_time(text).unwrap()), text);
        }
        assert_eq!(format_time(1e12), "1000000000000");
    }
}
