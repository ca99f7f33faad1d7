//! The colour and the mark of each class. Class 0 is the outliers, and models count from 1.

use std::fmt;

/// Six of Okabe and Ito's colours. Each later one is the farthest in Oklab from all before it, for
/// normal sight and for the three kinds of dichromacy alike.
const MODELS: [u32; 24] = [
    0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x75003f, 0x3f1b99, 0x6c5100, 0x99d887,
    0xab367e, 0x9075f3, 0x09635a, 0xeaabbd, 0xa2ab75, 0x6c36b4, 0x483663, 0x996348, 0x00d8e1, 0x244809,
    0x878748, 0x753636, 0x6c7ec6, 0xf375cf,
];

/// Red, green and blue in sRGB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub [u8; 3]);

impl Colour {
    pub(super) const INK: Self = Self::hex(0x1c2330);
    pub(super) const MUTED: Self = Self::hex(0x5f6878);
    pub(super) const FAINT: Self = Self::hex(0xb9c0cb);
    pub(super) const GRID: Self = Self::hex(0xe9ecf1);
    pub(super) const PAPER: Self = Self::hex(0xffffff);

    const fn hex(code: u32) -> Self {
        let [_, red, green, blue] = code.to_be_bytes();
        Self([red, green, blue])
    }

    /// Dark grey for class 0, the outliers, and a colour of its own for each of 24 models. Then they repeat.
    pub fn of_class(class: usize) -> Self {
        Self::hex(class.checked_sub(1).map_or(0x3d434d, |model| MODELS[model % MODELS.len()]))
    }

    /// The colour that lies `share` of the way to `other`.
    pub(super) fn towards(self, other: Self, share: f64) -> Self {
        let blend = |at: usize| f64::from(self.0[at]) * (1.0 - share) + f64::from(other.0[at]) * share;
        Self([0, 1, 2].map(|at| blend(at).round() as u8))
    }

    /// A darker shade, which stands out among marks of this colour.
    pub(super) fn deep(self) -> Self {
        self.towards(Self::INK, 0.22)
    }
}

/// As CSS writes it.
impl fmt::Display for Colour {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(out, "#{red:02x}{green:02x}{blue:02x}")
    }
}

/// The corners of a model's mark, with about the area of a unit circle; none for that circle itself.
pub(super) fn corners(class: usize) -> &'static [[f64; 2]] {
    const SHAPES: [&[[f64; 2]]; 5] = [
        &[],
        &[[0.0, -1.3], [1.3, 0.0], [0.0, 1.3], [-1.3, 0.0]],
        &[[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]],
        &[[0.0, -1.4], [1.3, 0.9], [-1.3, 0.9]],
        &[[0.0, 1.4], [1.3, -0.9], [-1.3, -0.9]],
    ];
    SHAPES[class.saturating_sub(1) % SHAPES.len()]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::MOST_MODELS;

    type Matrix = [[f64; 3]; 3];

    /// Normal sight, protanopia, deuteranopia and tritanopia (Machado, Oliveira and Fernandes, 2009).
    const SIGHTS: [Matrix; 4] = [
        [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
        [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    ];

    fn times(matrix: &Matrix, [a, b, c]: [f64; 3]) -> [f64; 3] {
        matrix.map(|row| row[0] * a + row[1] * b + row[2] * c)
    }

    fn oklab(class: usize, sight: &Matrix) -> [f64; 3] {
        let linear = |v: f64| if v <= 0.04045 { v / 12.92 } else { ((v + 0.055) / 1.055).powf(2.4) };
        let seen = times(sight, Colour::of_class(class).0.map(|v| linear(f64::from(v) / 255.0)));
        let cones = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]];
        let opposed = [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]];
        times(&opposed, times(&cones, seen.map(|v| v.clamp(0.0, 1.0))).map(f64::cbrt))
    }

    #[test]
    fn models_that_share_a_colour_differ_in_shape() {
        let look = |class| (Colour::of_class(class), corners(class));
        assert!((1..=MOST_MODELS).all(|one| (1..one).all(|other| look(one) != look(other))));
    }

    #[test]
    fn any_two_colours_differ_to_any_eye() {
        /// Twice the difference in Oklab that is just noticeable.
        const PLAIN: f64 = 0.04;
        for sight in &SIGHTS {
            for (one, other) in (1..=MODELS.len()).flat_map(|one| (1..one).map(move |other| (one, other))) {
                let [a, b] = [one, other].map(|class| oklab(class, sight));
                assert!((a[0] - b[0]).hypot(a[1] - b[1]).hypot(a[2] - b[2]) > PLAIN, "{one} and {other}");
            }
        }
    }
}
