//! Labels of least cost when neighbours pay for disagreeing (the Potts model).
//!
//! Min-sum belief propagation, solved exactly along all rows, then all columns, in turn. Costs are
//! bytes in square tiles, so that one vector advances 32 chains; tiles are transposed between turns.

use crate::Runtime;
use crate::data::Plane;
use crate::numeric::simd::vectorized;

const SIDE: usize = 32;
/// How much of what the crossing chains said is believed in each round, in 256ths. Full trust from
/// the start would freeze the streaks that the first rows leave in featureless regions.
const TRUST: [[u16; 2]; 2] = [[0, 8], [45, 256]];

type Lanes = [u8; SIDE];
type Tile = [Lanes; SIDE];

fn blank(tiles: usize) -> Vec<Tile> {
    vec![[[0; SIDE]; SIDE]; tiles]
}

/// Tiles by strip, then by place along the strip and label.
type Strips = Vec<Vec<Tile>>;

/// The price of a label change between each pixel and the next, at most 127.
pub struct Smoothness {
    size: [usize; 2],
    along_rows: Strips,
    along_columns: Strips,
}

/// Exchanges rows and columns, in 8x8 blocks held as eight words.
#[inline(always)]
fn transpose(tile: &Tile, turned: &mut Tile) {
    for (block, rows) in tile.as_chunks::<8>().0.iter().enumerate() {
        let mut words = [[0; SIDE / 8]; 8];
        for (words, row) in words.iter_mut().zip(rows) {
            for (word, bytes) in words.iter_mut().zip(row.as_chunks().0) {
                *word = u64::from_le_bytes(*bytes);
            }
        }
        swap_blocks::<1>(&mut words, 0x00ff_00ff_00ff_00ff);
        swap_blocks::<2>(&mut words, 0x0000_ffff_0000_ffff);
        swap_blocks::<4>(&mut words, 0x0000_0000_ffff_ffff);
        for (i, words) in words.iter().enumerate() {
            for (j, word) in words.iter().enumerate() {
                turned[8 * j + i].as_chunks_mut().0[block] = word.to_le_bytes();
            }
        }
    }
}

/// Exchanges the off-diagonal squares of side `N` in every square of side `2 N`.
#[inline(always)]
fn swap_blocks<const N: usize>(words: &mut [[u64; SIDE / 8]; 8], mask: u64) {
    for pair in 0..4 {
        let upper = pair / N * 2 * N + pair % N;
        let (before, after) = words.split_at_mut(upper + N);
        for (upper, lower) in before[upper].iter_mut().zip(&mut after[0]) {
            let change = (*upper >> (8 * N) ^ *lower) & mask;
            *upper ^= change << (8 * N);
            *lower ^= change;
        }
    }
}

/// Cuts `count` images into strips of rows, padded with zeros. `fill` writes one row of one image.
fn tiled(
    [width, height]: [usize; 2],
    count: usize,
    runtime: &Runtime,
    fill: impl Fn(usize, usize, &mut [u8]) + Sync,
) -> Strips {
    runtime.map(0..height.div_ceil(SIDE), SIDE * width * count, |strip| {
        let mut tiles = blank(width.div_ceil(SIDE) * count);
        let mut row = vec![[0; SIDE]; width.div_ceil(SIDE)];
        for image in 0..count {
            for y in strip * SIDE..height.min((strip + 1) * SIDE) {
                fill(image, y, &mut row.as_flattened_mut()[..width]);
                tiles
                    .chunks_exact_mut(count)
                    .zip(&row)
                    .for_each(|(tiles, lanes)| tiles[image][y % SIDE] = *lanes);
            }
        }
        tiles
    })
}

/// Strips of rows whose lanes run across the rows.
fn turned(strips: &Strips, runtime: &Runtime) -> Strips {
    runtime.map(strips, strips[0].len() * SIDE * SIDE / 4, |tiles| {
        let mut turned = blank(tiles.len());
        vectorized!(for (tile, turned) in tiles.iter().zip(&mut turned) {
            transpose(tile, turned);
        });
        turned
    })
}

/// Strips of columns from strips of rows.
fn by_columns(strips: &Strips, count: usize) -> Strips {
    let column =
        |x: usize| strips.iter().map(|tiles| &tiles[x * count..][..count]).collect::<Vec<_>>().concat();
    (0..strips[0].len() / count).map(column).collect()
}

impl Smoothness {
    /// `price(axis, y, row)` writes the prices towards the right (axis 0) or downwards (axis 1).
    pub fn new(size: [usize; 2], runtime: &Runtime, price: impl Fn(usize, usize, &mut [u8]) + Sync) -> Self {
        let across = tiled(size, 1, runtime, |_, y, row| price(0, y, row));
        let down = tiled(size, 1, runtime, |_, y, row| price(1, y, row));
        Self { size, along_rows: turned(&across, runtime), along_columns: by_columns(&down, 1) }
    }

    /// Labels from 0 to `count - 1`. `cost(label, y, row)` writes what one row pays for one label.
    pub fn solve(
        &self,
        count: usize,
        runtime: &Runtime,
        cost: impl Fn(usize, usize, &mut [u8]) + Sync,
    ) -> Plane<u8> {
        let costs = tiled(self.size, count, runtime, cost);
        let row_costs = turned(&costs, runtime);
        let silence =
            |prices: &Strips| -> Strips { prices.iter().map(|strip| blank(strip.len() * count)).collect() };
        let (mut from_rows, mut from_columns) = (silence(&self.along_rows), silence(&self.along_columns));
        let work = |prices: &Strips| prices[0].len() * count * SIDE * SIDE / 2;
        let mut labels = Vec::new();
        for (round, [row_trust, column_trust]) in (1..).zip(TRUST) {
            runtime.map(from_rows.iter_mut().enumerate(), work(&self.along_rows), |(strip, messages)| {
                let costs = row_costs[strip].chunks_exact(count);
                pass(
                    &gather(costs, &from_columns, strip, count, row_trust),
                    &self.along_rows[strip],
                    messages,
                );
            });
            let columns = from_columns.iter_mut().enumerate();
            labels = runtime.map(columns, work(&self.along_columns), |(strip, messages)| {
                let costs = costs.iter().map(|tiles| &tiles[strip * count..][..count]);
                let evidence = gather(costs, &from_rows, strip, count, column_trust);
                pass(&evidence, &self.along_columns[strip], messages);
                if round == TRUST.len() { cheapest(&evidence, messages, count) } else { Vec::new() }
            });
        }
        Plane::from_rows(self.size, 0, runtime, |y, row| {
            for (part, tiles) in row.chunks_mut(SIDE).zip(&labels) {
                part.copy_from_slice(&tiles[y / SIDE][y % SIDE][..part.len()]);
            }
        })
    }
}

/// One strip's own costs, plus the messages from the strips that cross it.
fn gather<'a>(
    costs: impl Iterator<Item = &'a [Tile]>,
    crossing: &Strips,
    strip: usize,
    count: usize,
    trust: u16,
) -> Vec<Tile> {
    let mut evidence = blank(crossing.len() * count);
    vectorized!(for ((sums, costs), messages) in evidence.chunks_exact_mut(count).zip(costs).zip(crossing) {
        for ((sum, cost), message) in sums.iter_mut().zip(costs).zip(&messages[strip * count..]) {
            transpose(message, sum);
            for (sum, cost) in sum.as_flattened_mut().iter_mut().zip(cost.as_flattened()) {
                *sum = (((u16::from(*sum) * trust + 128) >> 8) as u8).saturating_add(*cost);
            }
        }
    });
    evidence
}

/// What the rest of its chain tells each pixel: the sum of the messages from before and from after it.
fn pass(evidence: &[Tile], prices: &[Tile], messages: &mut [Tile]) {
    let count = evidence.len() / prices.len();
    let prices = prices.as_flattened();
    let (evidence, messages) = (evidence.as_flattened(), messages.as_flattened_mut());
    vectorized!(for forwards in [true, false] {
        // The least cost of the chain so far for each label, above the least for any label.
        let mut excess = vec![[0; SIDE]; count];
        let mut least = [0; SIDE];
        for turn in 0..prices.len() {
            let step = if forwards { turn } else { prices.len() - 1 - turn };
            let price = prices[if forwards { step.saturating_sub(1) } else { step }];
            let mut next_least = [u8::MAX; SIDE];
            for (label, excess) in excess.iter_mut().enumerate() {
                let at = (step / SIDE * count + label) * SIDE + step % SIDE;
                let message = each(each(*excess, least, u8::saturating_sub), price, u8::min);
                messages[at] =
                    if forwards { message } else { each(messages[at], message, u8::saturating_add) };
                *excess = each(message, evidence[at], u8::saturating_add);
                next_least = each(next_least, *excess, u8::min);
            }
            least = next_least;
        }
    });
}

#[inline(always)]
fn each(mut first: Lanes, second: Lanes, operation: impl Fn(u8, u8) -> u8) -> Lanes {
    for i in 0..SIDE {
        first[i] = operation(first[i], second[i]);
    }
    first
}

fn cheapest(evidence: &[Tile], messages: &[Tile], count: usize) -> Vec<Tile> {
    let mut labels = blank(evidence.len() / count);
    vectorized!(for (place, labels) in labels.iter_mut().enumerate() {
        let mut least = [u8::MAX; SIDE * SIDE];
        for label in 0..count {
            let at = place * count + label;
            let offers = evidence[at].as_flattened().iter().zip(messages[at].as_flattened());
            for ((best, least), (evidence, message)) in
                labels.as_flattened_mut().iter_mut().zip(&mut least).zip(offers)
            {
                let belief = evidence.saturating_add(*message);
                // Labels come in rising order, so a maximum replaces without a branch.
                *best = (*best).max(u8::from(belief < *least).wrapping_neg() & label as u8);
                *least = belief.min(*least);
            }
        }
    });
    labels
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn a_chain_gets_the_labels_that_trying_them_all_would_give() {
        const LENGTH: usize = 7;
        const LABELS: usize = 3;
        for seed in 0..40 {
            let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
            let costs: [[u8; LABELS]; LENGTH] =
                [(); LENGTH].map(|()| [(); LABELS].map(|()| random.random_range(0..60)));
            let prices: [u8; LENGTH] = [(); LENGTH].map(|()| random.random_range(0..40));
            let energy = |labels: &[usize]| -> u32 {
                let changes = (1..LENGTH).filter(|&i| labels[i] != labels[i - 1]).map(|i| prices[i - 1]);
                (0..LENGTH).map(|i| costs[i][labels[i]]).chain(changes).map(u32::from).sum()
            };
            let spell =
                |code: usize| (0..LENGTH).map(|i| code / LABELS.pow(i as u32) % LABELS).collect::<Vec<_>>();
            let mut all: Vec<_> = (0..LABELS.pow(LENGTH as u32)).map(spell).collect();
            all.sort_by_key(|labels| energy(labels));
            if energy(&all[0]) == energy(&all[1]) {
                continue;
            }
            let runtime = Runtime::new(1);
            for size in [[LENGTH, 1], [1, LENGTH]] {
                let smoothness = Smoothness::new(size, &runtime, |axis, y, row| {
                    row.iter_mut()
                        .zip(&prices[y..])
                        .for_each(|(to, &price)| *to = price * u8::from(size[axis] > 1));
                });
                let labels = smoothness.solve(LABELS, &runtime, |label, y, row| {
                    row.iter_mut().zip(&costs[y..]).for_each(|(to, costs)| *to = costs[label]);
                });
                assert!(
                    labels.values().iter().map(|&label| usize::from(label)).eq(all[0].clone()),
                    "seed {seed}"
                );
            }
        }
    }

    #[test]
    fn labels_spread_across_tiles_up_to_an_edge() {
        let (runtime, size) = (Runtime::new(2), [75, 70]);
        let side = |x: usize, y: usize| u8::from(x + y > 70);
        let smoothness = Smoothness::new(size, &runtime, |axis, y, row| {
            for (x, price) in row.iter_mut().enumerate() {
                *price = if side(x, y) == side(x + 1 - axis, y + axis) { 40 } else { 0 };
            }
        });
        let labels = smoothness.solve(2, &runtime, |label, y, row| {
            for (x, cost) in row.iter_mut().enumerate() {
                let known = !(6..=68).contains(&x);
                *cost = if known && side(x, y) != label as u8 { 30 } else { 0 };
            }
        });
        assert!((0..70).all(|y| (0..75).all(|x| labels.at(x, y) == side(x, y))));
    }
}
