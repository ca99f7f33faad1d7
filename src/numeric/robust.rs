//! Summaries of a column that a few wild values cannot move.

/// The values at the given shares of the sorted column; `shares` must rise. Reorders `values`.
pub fn quantiles<const N: usize>(values: &mut [f64], shares: [f64; N]) -> [f64; N] {
    let ranks = shares.map(|share| (share * (values.len() - 1) as f64).round() as usize);
    settle(values, 0, &ranks);
    ranks.map(|rank| values[rank])
}

/// Puts the values of these ranks in their sorted places. `values` starts at rank `first`.
fn settle(values: &mut [f64], first: usize, ranks: &[usize]) {
    let Some(&rank) = ranks.get(ranks.len() / 2) else { return };
    let (below, _, above) = values.select_nth_unstable_by(rank - first, f64::total_cmp);
    settle(below, first, &ranks[..ranks.partition_point(|&other| other < rank)]);
    settle(above, rank + 1, &ranks[ranks.partition_point(|&other| other <= rank)..]);
}

/// A column's centre and unit.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Scaling {
    /// The value that becomes 0.
    pub centre: f64,
    /// The distance that becomes 1.
    pub unit: f64,
}

impl Scaling {
    /// Leaves values as they are.
    pub const NONE: Self = Self { centre: 0.0, unit: 1.0 };

    /// The median, and half the span of the middle 80 %; of all values if most are tied. Reorders `values`.
    pub fn of(values: &mut [f64]) -> Self {
        let [low, centre, high] = quantiles(values, [0.1, 0.5, 0.9]);
        let span = if high > low { high - low } else { extent(values)[1] - extent(values)[0] };
        let unit = [span / 2.0, centre.abs()].into_iter().find(|unit| unit.is_normal()).unwrap_or(1.0);
        Self { centre, unit }
    }

    /// From the user's units to standard ones.
    #[inline(always)]
    pub fn apply(self, value: f64) -> f64 {
        (value - self.centre) * (1.0 / self.unit)
    }

    /// From standard units to the user's.
    pub fn undo(self, value: f64) -> f64 {
        self.centre + value * self.unit
    }
}

/// The least and the greatest value.
pub fn extent(values: &[f64]) -> [f64; 2] {
    values.iter().fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], &v| [low.min(v), high.max(v)])
}

/// The step to which the values were rounded, or 0 if they lie on no grid. Reorders `values`.
pub fn resolution(values: &mut [f64]) -> f64 {
    /// Fewer steps than this are levels, and say nothing of rounding.
    const FEWEST_GAPS: usize = 3;
    const ENOUGH_GAPS: usize = 8;
    // The values nearest the median show the grid, if enough of them differ.
    let (middle, mut reach) = (values.len() / 2, 1024);
    let (gaps, looked_at) = loop {
        let ranks = [middle.saturating_sub(reach), (middle + reach).min(values.len() - 1)];
        settle(values, 0, &ranks);
        let central = &mut values[ranks[0]..=ranks[1]];
        central.sort_unstable_by(f64::total_cmp);
        let differ = |pair: &&[f64]| {
            pair[1] - pair[0] > 1e-14 * pair[0].abs().max(central[central.len() * 3 / 4].abs())
        };
        let gaps: Vec<f64> = central.windows(2).filter(differ).map(|pair| pair[1] - pair[0]).collect();
        if gaps.len() >= ENOUGH_GAPS || reach >= middle {
            break (gaps, central.len());
        }
        reach *= 8;
    };
    if gaps.len() < FEWEST_GAPS {
        return 0.0;
    }
    // A few values typed more finely than the rest must not hide the grid.
    let steps = quantiles(&mut gaps.clone(), [0.25, 0.5]);
    // Rounding leaves ties and skips steps. An even ramp is an exact response to evenly spaced inputs.
    let single_steps = gaps.iter().filter(|&&gap| (gap / steps[1] - 1.0).abs() < 0.02).count();
    if 10 * single_steps > 7 * looked_at && 8 * gaps.len() > 7 * looked_at {
        return 0.0;
    }
    let on_grid = |step: f64| {
        let whole = |gap: &&f64| (*gap / step - (*gap / step).round().max(1.0)).abs() < 0.02;
        gaps.iter().filter(whole).count() * 10 >= gaps.len() * 7
    };
    // Among few values no two need be neighbours on the grid, but two gaps may differ by one step.
    let mut sorted = gaps.clone();
    sorted.sort_unstable_by(f64::total_cmp);
    let finest = sorted
        .windows(2)
        .map(|pair| pair[1] - pair[0])
        .filter(|&step| step > 0.1 * steps[0])
        .fold(sorted[0], f64::min);
    let grid = [steps[1], steps[0], sorted[0], finest].into_iter().find(|&step| on_grid(step)).unwrap_or(0.0);
    // Many ties show a coarse instrument, even if its readings were converted and printed more finely.
    if 4 * gaps.len() < 3 * looked_at { grid.max(steps[0]) } else { grid }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resolution_is_the_rounding_step_in_any_unit() {
        let wave = |i: i32| (f64::from(i) * 0.7).sin() * 3.0;
        let mut rounded: Vec<_> = (0..200).map(|i| 5.0 + 0.37 * (wave(i) * 10.0).round()).collect();
        assert!((resolution(&mut rounded) - 0.37).abs() < 1e-9);
        assert_eq!(resolution(&mut [115.0, 117.0, 120.0, 123.0, 126.0, 129.0, 133.0, 137.0, 142.0]), 1.0);
        assert_eq!(resolution(&mut (0..200).map(wave).collect::<Vec<_>>()), 0.0);
    }

    #[test]
    fn scaling_ignores_a_wild_value() {
        let mut values: Vec<_> = (0..100).map(f64::from).chain([1e30]).collect();
        assert_eq!(Scaling::of(&mut values), Scaling { centre: 50.0, unit: 40.0 });
    }
}
