//! The floating-point network, and its training by stochastic gradient descent.

use aireversi_engine::evaluation::{Counts, DISC, HEAD_STEPS, Network, ROWS};
use aireversi_engine::patterns::{PLACEMENTS, UNITS, VIEWS, indices};
use aireversi_games::Rng;
use aireversi_games::reversi::Board;
use zerocopy::FromZeros;

/// The number of discs that an output of 1 represents.
const DISCS: f32 = 16.0;

/// The quantization scale of the rows. A weight of 1 is stored as this integer.
const ROW_STEPS: f32 = 64.0;
const MAX_ROW_WEIGHT: f32 = i8::MAX as f32 / ROW_STEPS;
/// Larger output weights could overflow the engine's sum.
const MAX_HEAD_WEIGHT: f32 = 4.0;

/// The learning rate of a rare row. Once a row has more than about `COMMON` samples, its rate falls
/// with the square root of their number.
const ROW_RATE: f32 = 0.06;
const COMMON: f32 = 2000.0;
const ROW_DECAY: f32 = 0.001;
const HEAD_RATE: f32 = 0.001;

/// Errors are clipped to this value, as in the Huber loss, because labels come from imperfect play.
const MAX_ERROR: f32 = 0.6;

/// The number of head parts. Each head is the sum of three parts: one for its number of empty
/// squares, one shared with nearby numbers of the same parity, and one shared by all heads.
const HEAD_PARTS: usize = 64 + 16 + 1;

fn head_parts(empties: usize) -> [usize; 3] {
    [empties, 64 + empties / 8 * 2 + empties % 2, HEAD_PARTS - 1]
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub board: Board,
    /// The final margin in discs, for the side to move.
    pub label: f32,
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Vector([f32; UNITS]);

impl Vector {
    fn add(&mut self, factor: f32, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += factor * other);
    }

    fn dot(&self, other: &Self) -> f32 {
        self.0.iter().zip(other.0).map(|(own, other)| own * other).sum()
    }
}

pub struct Model {
    rows: Vec<Vector>,
    /// For each head part, the output weights for the totals and for their positive parts.
    heads: [[Vector; 2]; HEAD_PARTS],
    mobility: [[f32; 64]; 64],
}

fn rows_of(board: Board) -> [usize; PLACEMENTS.len()] {
    let indices = indices(board);
    std::array::from_fn(|lane| PLACEMENTS[lane].offset + usize::from(indices[lane]))
}

impl Model {
    pub fn new() -> Self {
        let mut rows = vec![Vector::default(); ROWS];
        let mut rng = Rng::new(0, "first rows");
        // Random weights break the symmetry between units. Rows of long shapes start at zero,
        // because they occur too rarely to unlearn a random start.
        for placement in PLACEMENTS.iter().filter(|placement| placement.length <= 8) {
            for row in &mut rows[placement.offset..][..3usize.pow(placement.length as u32)] {
                row.0.fill_with(|| rng.fraction() as f32 / 10.0 - 0.05);
            }
        }
        let mut heads = [[Vector::default(); 2]; HEAD_PARTS];
        heads[HEAD_PARTS - 1][1] = Vector(std::array::from_fn(|unit| [0.5, -0.5][unit % 2]));
        Self { rows, heads, mobility: [[0.0; 64]; 64] }
    }

    /// Trains on `samples` for `passes` epochs. All learning rates decay linearly to zero.
    pub fn fit(&mut self, mut samples: Vec<Sample>, passes: usize, rng: &mut Rng) {
        let mut counts = vec![0u32; ROWS];
        samples.iter().flat_map(|sample| rows_of(sample.board)).for_each(|row| counts[row] += 1);
        let rate = |count| ROW_RATE / (1.0 + count as f32 / COMMON).sqrt();
        let rates: Vec<_> = counts.into_iter().map(rate).collect();
        let steps = passes * samples.len();
        for pass in 0..passes {
            rng.shuffle(&mut samples);
            for (sample, step) in samples.iter().zip(pass * samples.len()..) {
                self.learn(sample, 1.0 - step as f32 / steps as f32, &rates);
            }
        }
    }

    fn learn(&mut self, &Sample { board, label }: &Sample, rate_scale: f32, rates: &[f32]) {
        let rows = rows_of(board);
        let counts = Counts::of(board);
        let mut common = Vector::default();
        counts.rows().iter().for_each(|&row| common.add(1.0, &self.rows[row]));
        let mut totals = [common; VIEWS];
        rows.iter()
            .enumerate()
            .for_each(|(lane, &row)| totals[lane % VIEWS].add(1.0, &self.rows[row]));
        let mut means = [Vector::default(); 2];
        for total in &totals {
            means[0].add(1.0 / VIEWS as f32, total);
            means[1].add(1.0 / VIEWS as f32, &Vector(total.0.map(|sum| sum.max(0.0))));
        }
        let head = self.head(counts.empties);
        let mobility = &mut self.mobility[counts.empties];
        let output = means[0].dot(&head[0])
            + means[1].dot(&head[1])
            + mobility[counts.mobility[0]]
            + mobility[counts.mobility[1]];
        let error = rate_scale * (label / DISCS - output).clamp(-MAX_ERROR, MAX_ERROR);

        counts.mobility.iter().for_each(|&count| mobility[count] += HEAD_RATE * error);
        for part in head_parts(counts.empties) {
            self.heads[part]
                .iter_mut()
                .zip(&means)
                .for_each(|(weights, mean)| weights.add(HEAD_RATE * error, mean));
        }
        let gradients = totals.map(|total| {
            let gated = |unit: usize| if total.0[unit] > 0.0 { head[1].0[unit] } else { 0.0 };
            Vector(std::array::from_fn(|unit| head[0].0[unit] + gated(unit)))
        });
        for (lane, &row) in rows.iter().enumerate() {
            let kept = 1.0 - ROW_DECAY * rate_scale * rates[row];
            let step = error * rates[row];
            for (number, gradient) in self.rows[row].0.iter_mut().zip(gradients[lane % VIEWS].0) {
                *number = (kept * *number + step * gradient).clamp(-MAX_ROW_WEIGHT, MAX_ROW_WEIGHT);
            }
        }
        for row in counts.rows() {
            gradients.iter().for_each(|gradient| {
                self.rows[row].add(HEAD_RATE * error / VIEWS as f32, gradient)
            });
        }
    }

    fn head(&self, empties: usize) -> [Vector; 2] {
        let mut head = [Vector::default(); 2];
        for part in head_parts(empties) {
            head.iter_mut().zip(&self.heads[part]).for_each(|(sum, part)| sum.add(1.0, part));
        }
        head
    }

    /// Returns the network quantized to integers, as the engine uses it.
    pub fn network(&self) -> Box<Network> {
        let mut network = Network::new_box_zeroed().expect("there is memory for it");
        for (quantized, row) in network.rows.iter_mut().zip(&self.rows) {
            *quantized = row.0.map(|number| (number * ROW_STEPS).round() as i8);
        }
        let score = DISCS * DISC as f32;
        let per_step = score * HEAD_STEPS as f32 / (VIEWS as f32 * ROW_STEPS);
        for (empties, head) in network.heads.iter_mut().enumerate() {
            let quantized = |weight: f32| {
                ((weight.clamp(-MAX_HEAD_WEIGHT, MAX_HEAD_WEIGHT) * per_step).round() as i16).into()
            };
            [head.of_totals, head.of_positive_parts] =
                self.head(empties).map(|weights| weights.0.map(quantized));
            head.of_mobility =
                self.mobility[empties].map(|weight| ((weight * score).round() as i16).into());
        }
        network
    }
}
