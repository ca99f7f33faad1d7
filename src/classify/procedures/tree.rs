//! Section 6A(i): a histogram on a tree of cuts, grown deep and pruned by BIC.
//!
//! Growing before pruning finds patterns such as a checkerboard, where no first cut gains anything.

use serde::{Deserialize, Serialize};

use crate::classify::sample::{Columns, IMAGINARY, Sample};
use crate::numeric::simd::ln;

/// A node chooses its cut from at most this many of its rows.
const SEARCHED_ROWS: usize = 2048;
/// Bounds the work when cuts keep peeling off the smallest cell.
const MAX_DEPTH: usize = 40;
const SMALLEST_CELL: usize = 3;

/// The nodes in preorder, so that a cut's lower side comes right after it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(in crate::classify) struct Tree(Vec<Node>);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Node {
    /// Rows whose `input` exceeds `at` go to the node `above`.
    Cut { input: usize, at: f32, above: usize },
    /// The training rows of each class.
    Cell(Vec<u32>),
}

impl Tree {
    pub fn fit(sample: &Sample, rows: &[usize]) -> Self {
        let mut grower = Grower {
            sample,
            // A histogram is consistent if its cells hold ever more rows, yet an ever smaller share.
            smallest: (rows.len().isqrt() / 4).max(SMALLEST_CELL),
            cost_of_cut: sample.classes as f64 * (rows.len() as f64).ln() / 2.0,
            x_ln_x: (0..=rows.len().min(SEARCHED_ROWS))
                .map(|count| count as f32 * ln(count as f32))
                .collect(),
            nodes: Vec::new(),
        };
        grower.grow(rows.to_vec(), 0);
        Self(grower.nodes)
    }

    pub fn probabilities(&self, inputs: &Columns, out: &mut Columns) {
        for row in 0..inputs.rows {
            let mut node = 0;
            let counts = loop {
                match self.0[node] {
                    Node::Cut { input, at, above } => {
                        node = if inputs.column(input)[row] > at { above } else { node + 1 }
                    }
                    Node::Cell(ref counts) => break counts,
                }
            };
            let masses = counts.iter().map(|&count| count as f32 + IMAGINARY);
            let total: f32 = masses.clone().sum();
            out.iter_mut().zip(masses).for_each(|(class, mass)| class[row] = mass / total);
        }
    }

    /// Each cut adds its position and one cell's shares.
    pub fn parameters(&self, classes: usize) -> usize {
        classes - 1 + classes * (self.0.len() / 2)
    }

    pub fn is_valid(&self, classes: usize, width: usize) -> bool {
        let sound = |(index, node): (usize, &Node)| match node {
            Node::Cut { input, above, .. } => *input < width && (index + 2..self.0.len()).contains(above),
            Node::Cell(counts) => counts.len() == classes,
        };
        !self.0.is_empty() && self.0.iter().enumerate().all(sound)
    }
}

struct Grower<'a> {
    sample: &'a Sample,
    smallest: usize,
    cost_of_cut: f64,
    x_ln_x: Vec<f32>,
    nodes: Vec<Node>,
}

impl Grower<'_> {
    /// Appends the pruned subtree of `rows`, and returns its negative log-likelihood plus the cost of its cuts.
    fn grow(&mut self, rows: Vec<usize>, depth: usize) -> f64 {
        let counts = self.count_classes(&rows);
        let term = |&count: &u32| f64::from(count) * (rows.len() as f64 / f64::from(count.max(1))).ln();
        let as_cell: f64 = counts.iter().map(term).sum();
        let start = self.nodes.len();
        if let Some((input, at)) =
            (as_cell > self.cost_of_cut && depth < MAX_DEPTH).then(|| self.best_cut(&rows)).flatten()
        {
            let (upper, lower) = rows.into_iter().partition(|&row| self.sample.inputs[input][row] > at);
            self.nodes.push(Node::Cell(Vec::new()));
            let mut as_subtree = self.cost_of_cut + self.grow(lower, depth + 1);
            self.nodes[start] = Node::Cut { input, at, above: self.nodes.len() };
            as_subtree += self.grow(upper, depth + 1);
            if as_subtree < as_cell {
                return as_subtree;
            }
            self.nodes.truncate(start);
        }
        self.nodes.push(Node::Cell(counts));
        as_cell
    }

    fn count_classes(&self, rows: &[usize]) -> Vec<u32> {
        let mut counts = vec![0; self.sample.classes];
        rows.iter().for_each(|&row| counts[self.sample.labels[row]] += 1);
        counts
    }

    /// The input and position of the cut with the highest likelihood. If that does not pay for itself it is
    /// likely a sliver of noise, and a cut that leaves a third on each side shows more of what lies beneath.
    fn best_cut(&self, rows: &[usize]) -> Option<(usize, f32)> {
        let searched = &rows[..rows.len().min(SEARCHED_ROWS)];
        let smallest = (self.smallest * searched.len() / rows.len()).max(SMALLEST_CELL);
        if searched.len() < 2 * smallest {
            return None;
        }
        let (all, x_ln_x) = (self.count_classes(searched), &self.x_ln_x);
        let undivided = x_ln_x[searched.len()];
        let (mut best, mut balanced) = (Cut::NONE, Cut::NONE);
        let (middle, mut keys) = (searched.len() / 3..searched.len() - searched.len() / 3, Vec::new());
        for (input, values) in self.sample.inputs.iter().enumerate() {
            keys.clear();
            keys.extend(searched.iter().map(|&row| Key::new(values[row], self.sample.labels[row])));
            keys.sort_unstable();
            // The log-likelihood is the sum of x ln x over both sides' class counts, less that over their sizes.
            let (mut below, mut change) = (vec![0; all.len()], 0.0);
            for (index, pair) in keys[..=keys.len() - smallest].windows(2).enumerate() {
                let class = pair[0].class();
                let (lower, upper) = (below[class], all[class] as usize - below[class]);
                change += (x_ln_x[lower + 1] - x_ln_x[lower]) + (x_ln_x[upper - 1] - x_ln_x[upper]);
                below[class] += 1;
                let gain = undivided + change - x_ln_x[index + 1] - x_ln_x[keys.len() - index - 1];
                let (low, high) = (pair[0].value(), pair[1].value());
                if index + 1 >= smallest && low < high {
                    let cut = Cut { gain, input, between: (low, high) };
                    if gain > best.gain {
                        best = cut;
                    }
                    if gain > balanced.gain && middle.contains(&index) {
                        balanced = cut;
                    }
                }
            }
        }
        let pays = f64::from(best.gain) > self.cost_of_cut;
        let Cut { gain, input, between: (low, high) } =
            if pays || balanced.gain.is_infinite() { best } else { balanced };
        gain.is_finite().then(|| (input, low.midpoint(high).min(high.next_down())))
    }
}

#[derive(Clone, Copy)]
struct Cut {
    gain: f32,
    input: usize,
    between: (f32, f32),
}

impl Cut {
    const NONE: Self = Self { gain: f32::NEG_INFINITY, input: 0, between: (0.0, 0.0) };
}

/// A value and a class in one integer, which sorts by the value several times as fast as a pair does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key(i64);

impl Key {
    fn new(value: f32, class: usize) -> Self {
        Self(i64::from(Self::ordered(value.to_bits() as i32)) << 32 | class as i64)
    }

    fn value(self) -> f32 {
        f32::from_bits(Self::ordered((self.0 >> 32) as i32) as u32)
    }

    fn class(self) -> usize {
        self.0 as u32 as usize
    }

    /// Reverses the order of the negative numbers' bits. It is its own inverse.
    fn ordered(bits: i32) -> i32 {
        if bits < 0 { bits ^ i32::MAX } else { bits }
    }
}
