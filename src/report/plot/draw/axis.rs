//! An axis, and the choice of its range.

use crate::numeric::robust::{extent, quantiles};

/// Values of one class that are enough to judge its range by.
const JUDGED_ROWS: usize = 4096;
/// The axis reaches a value that lies within this many spans of the bulk.
const REACH: f64 = 1.25;
/// Outliers that are a tenth of all rows count as bulk, within this many spans of the models' rows.
const CROWD_REACH: f64 = 12.0;
/// The empty share of the range at each end.
const MARGIN: f64 = 0.04;
/// Differences of larger values would overflow.
const LARGEST: f64 = 1e300;
/// Half the width of a level's strip, where levels are 1 apart.
pub(crate) const HALF_WIDTH: f64 = 0.36;

/// A row's distance from the middle of its level's strip. Multiples of the golden ratio spread evenly.
pub(crate) fn scatter(row: usize) -> f64 {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    1.7 * HALF_WIDTH * ((row as f64 * GOLDEN).fract() - 0.5)
}

/// What positions along an axis stand for.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Scale {
    Numbers,
    /// Days since 1970.
    Times,
    /// Logarithms to base 10, labelled with the values themselves.
    Decades,
    /// These labels, at 0, 1, 2, ...
    Levels(Vec<String>),
}

#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub label: String,
    pub scale: Scale,
    /// The values at the left and right ends, or at the bottom and top. They may fall.
    pub ends: [f64; 2],
}

impl Axis {
    /// An axis of numbers from `low` to `high`, widened if they are too close to tell apart.
    pub fn between(label: &str, [low, high]: [f64; 2]) -> Self {
        let [low, high] =
            if low <= high { [low, high].map(|end| end.clamp(-LARGEST, LARGEST)) } else { [0.0; 2] };
        let is_flat = high - low <= (1e-13 * high.abs()).max(1.0 / LARGEST);
        let spare = if is_flat { (0.01 * high.abs()).max(1.0) } else { 0.0 };
        Self { label: label.to_owned(), scale: Scale::Numbers, ends: [low - spare, high + spare] }
    }

    /// An axis that shows the bulk of every class, however small, but not wild values. `classes`
    /// lists the rows of the outliers and then of each model.
    pub fn around(label: &str, values: &[f64], classes: &[Vec<usize>]) -> Self {
        let bulks: Vec<f64> = classes[1..].iter().flat_map(|rows| bulk(values, rows.iter(), 0.01)).collect();
        let crowd = bulk(values, classes.iter().flatten(), 0.1);
        let [least, most] = widened(extent(if bulks.is_empty() { &crowd } else { &bulks }), CROWD_REACH);
        let near = crowd.iter().filter(|&&end| least == most || (least..=most).contains(&end));
        let [least, most] = widened(extent(&near.chain(&bulks).copied().collect::<Vec<_>>()), REACH);
        let shown = (classes.iter().flatten().map(|&row| values[row]))
            .filter(|value| value.is_finite() && (least == most || (least..=most).contains(value)));
        let ends = shown.fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)]);
        Self::between(label, ends).padded()
    }

    /// An axis with these labels at 0, 1, 2, ...
    pub fn levels(label: &str, levels: Vec<String>) -> Self {
        Self::between(label, [-0.5, levels.len() as f64 - 0.5]).with_scale(Scale::Levels(levels))
    }

    #[must_use]
    pub fn padded(self) -> Self {
        Self { ends: widened(self.ends, MARGIN), ..self }
    }

    #[must_use]
    pub fn with_scale(self, scale: Scale) -> Self {
        Self { scale, ..self }
    }

    /// How far along a value lies, from 0 at the first end to 1 at the second.
    #[inline]
    pub fn share(&self, value: f64) -> f64 {
        (value - self.ends[0]) / self.span()
    }

    /// The value at a [`share`](Self::share).
    pub fn value(&self, share: f64) -> f64 {
        self.ends[0] + share * self.span()
    }

    pub fn span(&self) -> f64 {
        self.ends[1] - self.ends[0]
    }
}

fn widened([low, high]: [f64; 2], spans: f64) -> [f64; 2] {
    [low - spans * (high - low), high + spans * (high - low)]
}

/// The range without `tail` of the values at each end, and without the last of a handful. Empty for no rows.
fn bulk<'a>(values: &[f64], rows: impl Iterator<Item = &'a usize> + Clone, tail: f64) -> Vec<f64> {
    let stride = rows.clone().count().div_ceil(JUDGED_ROWS).max(1);
    let mut judged: Vec<f64> =
        rows.step_by(stride).map(|&row| values[row]).filter(|v| v.is_finite()).collect();
    let tail = match judged.len() {
        0 => return Vec::new(),
        1..8 => 0.0,
        count => tail.max(1.0 / count as f64),
    };
    quantiles(&mut judged, [tail, 1.0 - tail]).to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ends(extra: &[f64], class: usize) -> [f64; 2] {
        let values: Vec<f64> = (0..=100).map(f64::from).chain(extra.iter().copied()).collect();
        let mut classes = vec![Vec::new(), (0..=100).collect(), Vec::new()];
        classes[class].extend(101..values.len());
        Axis::around("", &values, &classes).ends
    }

    #[test]
    fn a_wild_value_is_left_out_whatever_its_class() {
        assert_eq!(ends(&[1e9], 0), [-4.0, 104.0]);
        assert_eq!(ends(&[-1e300], 1), [-4.0, 104.0]);
    }

    #[test]
    fn near_outliers_crowds_of_them_and_far_models_are_kept() {
        assert_eq!(ends(&[200.0], 0), [-8.0, 208.0]);
        assert_eq!(ends(&[800.0; 30], 0), [-32.0, 832.0]);
        assert_eq!(ends(&[5000.0; 3], 2), [-200.0, 5200.0]);
    }
}
