//! Round values along an axis, and their labels.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

use super::axis::{Axis, Scale};
use crate::data::days_at;
use crate::numeric::robust::extent;
use crate::report::number;

const DAY: f64 = 86_400.0;
/// A month's mean length in days.
const MONTH: f64 = 30.44;
/// Round steps of the clock and the calendar that have a fixed length, in seconds.
const CLOCK_STEPS: [f64; 18] = [
    1.0,
    2.0,
    5.0,
    15.0,
    30.0,
    60.0,
    120.0,
    300.0,
    900.0,
    1800.0,
    3600.0,
    7200.0,
    10_800.0,
    21_600.0,
    43_200.0,
    DAY,
    2.0 * DAY,
    7.0 * DAY,
];

pub(super) type Tick = (f64, String);

/// About `count` ticks, in rising order; for levels, at most that many.
pub(super) fn ticks(axis: &Axis, count: usize) -> Vec<Tick> {
    let [low, high] = extent(&axis.ends);
    let rough = (high - low) / count as f64;
    let mut ticks = match &axis.scale {
        Scale::Numbers => numbers(low, high, rough),
        Scale::Times => times(low, high, rough).unwrap_or_else(|| numbers(low, high, rough)),
        Scale::Decades => decades(low, high, rough),
        Scale::Levels(levels) => {
            let labelled = levels.iter().enumerate().map(|(at, level)| (at as f64, level.clone()));
            labelled.step_by(levels.len().div_ceil(count).max(1)).collect()
        }
    };
    ticks.retain(|tick| (low..=high).contains(&tick.0));
    ticks
}

/// The 1, 2 or 5 times a power of ten that is nearest in ratio.
pub(crate) fn round_step(rough: f64) -> f64 {
    let power = 10_f64.powf(rough.log10().floor());
    let choices = [(2_f64, 1.0), (10.0, 2.0), (50.0, 5.0)];
    power * choices.iter().find(|(limit, _)| rough / power < limit.sqrt()).map_or(10.0, |choice| choice.1)
}

fn multiples(low: f64, high: f64, step: f64) -> impl Iterator<Item = f64> {
    ((low / step).ceil() as i64..=(high / step).floor() as i64).map(move |at| at as f64 * step)
}

fn numbers(low: f64, high: f64, rough: f64) -> Vec<Tick> {
    /// Plain labels up to this length read better than shorter ones with exponents.
    const PLAIN_LENGTH: usize = 8;
    let step = round_step(rough);
    let magnitude = |value: f64| (value.log10() + 1e-9).floor();
    let values: Vec<f64> = multiples(low, high, step).collect();
    let plain = |value: &f64| format!("{value:.*}", (-magnitude(step)).max(0.0) as usize);
    let scientific = |value: &f64| match *value {
        0.0 => "0".into(),
        _ => format!("{value:.*e}", (magnitude(value.abs()) - magnitude(step)).max(0.0) as usize),
    };
    let longest = |label: &dyn Fn(&f64) -> String| values.iter().map(|v| label(v).len()).max().unwrap_or(0);
    let is_plain = longest(&plain) <= longest(&scientific).max(PLAIN_LENGTH);
    let label = |value: &f64| if is_plain { plain(value) } else { scientific(value) }.replace('-', "−");
    values.iter().map(|value| (*value, label(value))).collect()
}

fn decades(low: f64, high: f64, rough: f64) -> Vec<Tick> {
    let leads: &[f64] = if rough < 0.5 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let tick = |power: f64, lead: f64| (power + lead.log10(), number(lead * 10_f64.powf(power), 1));
    multiples(low.floor(), high, rough.round().max(1.0))
        .flat_map(|power| leads.iter().map(move |&lead| tick(power, lead)))
        .collect()
}

fn civil(days: f64) -> Option<DateTime> {
    Some(Offset::UTC.to_datetime(Timestamp::from_millisecond((days * DAY * 1e3).round() as i64).ok()?))
}

/// `None` beyond the calendar. A label names the larger units only where they change.
fn times(low: f64, high: f64, rough: f64) -> Option<Vec<Tick>> {
    /// A step may fall short of the rough one by this factor.
    const SLACK: f64 = 0.75;
    let (first, last, seconds) = (civil(low)?, civil(high)?, rough * DAY);
    let (moments, own, larger): (Vec<DateTime>, _, _) = match CLOCK_STEPS
        .into_iter()
        .find(|&step| step >= SLACK * seconds)
    {
        Some(step) => {
            let step = if seconds < 0.5 { round_step(seconds.max(1e-3)) } else { step };
            let (own, larger) = match step {
                ..1.0 => ("%H:%M:%S%.3f", "%-d %b %Y"),
                ..60.0 => ("%H:%M:%S", "%-d %b %Y"),
                ..DAY => ("%H:%M", "%-d %b %Y"),
                _ => ("%-d %b", "%Y"),
            };
            (multiples(low, high, step / DAY).filter_map(civil).collect(), own, larger)
        }
        None if rough < 20.0 => {
            let halves = months(first, last, 1.0).flat_map(|start| [1, 15].map(|day| start.with().day(day)));
            (halves.filter_map(|day| day.build().ok()).collect(), "%-d %b", "%Y")
        }
        None => match [1.0, 2.0, 3.0, 6.0].into_iter().find(|step| step * MONTH >= SLACK * rough) {
            Some(step) => (months(first, last, step).collect(), "%b", "%Y"),
            None => {
                (months(first, last, 12.0 * round_step(rough / MONTH / 12.0).max(1.0)).collect(), "%Y", "")
            }
        },
    };
    let mut named = String::new();
    let tick = |moment: DateTime| {
        let (own, larger) = (moment.strftime(own).to_string(), moment.strftime(larger).to_string());
        let is_new = std::mem::replace(&mut named, larger) != named;
        (days_at(moment), if is_new { format!("{own}\n{named}") } else { own })
    };
    Some(moments.into_iter().filter(|moment| (first..=last).contains(moment)).map(tick).collect())
}

/// The start of every `step`th month, from that of `first` to that of `last`.
fn months(first: DateTime, last: DateTime, step: f64) -> impl Iterator<Item = DateTime> {
    let index = |moment: DateTime| 12.0 * f64::from(moment.year()) + f64::from(moment.month() - 1);
    let start = |at: f64| Date::new(at.div_euclid(12.0) as i16, at.rem_euclid(12.0) as i8 + 1, 1).ok();
    multiples(index(first), index(last), step).filter_map(start).map(DateTime::from)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::data::parse_time;

    fn labels(ends: [f64; 2], scale: Scale) -> String {
        let ticks = ticks(&Axis::between("", ends).with_scale(scale), 5);
        ticks.into_iter().map(|tick| tick.1).collect::<Vec<_>>().join("|")
    }

    #[test]
    fn numbers_are_round_and_short() {
        assert_eq!(labels([-0.25, 0.7], Scale::Numbers), "−0.2|0.0|0.2|0.4|0.6");
        assert_eq!(labels([1867.0, 1974.0], Scale::Numbers), "1880|1900|1920|1940|1960");
        assert_eq!(labels([0.0, 4.5e12], Scale::Numbers), "0|1e12|2e12|3e12|4e12");
        assert_eq!(labels([-0.1, 1.5], Scale::Decades), "1|2|5|10|20");
    }

    #[test]
    fn times_fall_on_the_calendar() {
        let between = |from, to| labels([from, to].map(|text| parse_time(text).unwrap()), Scale::Times);
        assert_eq!(between("1871-03-01", "1970-01-01"), "1880|1900|1920|1940|1960");
        assert_eq!(between("2023-06-10", "2024-07-20"), "Jul\n2023|Oct|Jan\n2024|Apr|Jul");
        assert_eq!(
            between("2024-02-28 13:00", "2024-02-29 12:30"),
            "18:00\n28 Feb 2024|00:00\n29 Feb 2024|06:00|12:00"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(0), ..ProptestConfig::default() })]
        #[test]
        fn any_range_gets_a_few_different_labels(start in -9.0..9.0, size in -290..290, span in -16.0..2.0) {
            let low = start * 10_f64.powi(size);
            let ticks = ticks(&Axis::between("", [low, low + 10_f64.powf(f64::from(size) + span)]), 5);
            prop_assert!((2..=9).contains(&ticks.len()), "{ticks:?}");
            prop_assert!(ticks.windows(2).all(|pair| pair[0].1 != pair[1].1), "{ticks:?}");
        }
    }
}
