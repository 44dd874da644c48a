//! A floating-point copy of the neural network with which the Reversi engine evaluates a position.
//! The copy is trained by stochastic gradient descent. The engine's `evaluation` module describes
//! the network in full.
//!
//! A *row* has one weight per hidden unit. A *shape* is a fixed group of squares, such as an edge,
//! and a *placement* is a shape in one of the board's eight symmetries (rotations and reflections).
//! The discs on each placement select a row, and the selected rows are added up into one *total*
//! per symmetry. A *head* is an output layer, and each number of empty squares has its own.
//! *Mobility* is a side's number of legal moves.

use aireversi_engine::evaluation::{CountFeatures, DISC, HEAD_SCALE, Network, ROWS};
use aireversi_engine::patterns::{HIDDEN_UNITS, PLACEMENTS, SYMMETRIES, indices};
use aireversi_games::Rng;
use aireversi_games::reversi::Board;
use zerocopy::FromZeros;

/// A network output of 1.0 means a lead of this many discs.
const DISCS_PER_OUTPUT: f32 = 16.0;

/// The engine stores row weights as 8-bit integers. A weight of 1.0 is stored as this integer.
const ROW_SCALE: f32 = 64.0;
const MAX_ROW_WEIGHT: f32 = i8::MAX as f32 / ROW_SCALE;
/// Larger output weights could overflow the engine's sum.
const MAX_HEAD_WEIGHT: f32 = 4.0;

/// The learning rate of a row that occurs in few samples.
const ROW_LEARNING_RATE: f32 = 0.06;
/// If a row occurs in more than about this many samples, its learning rate falls with the square
/// root of the number of samples.
const COMMON_ROW_SAMPLES: f32 = 2000.0;
const ROW_WEIGHT_DECAY: f32 = 0.001;
const HEAD_LEARNING_RATE: f32 = 0.001;

/// The difference between a sample's label and the network's output is clipped to this size (9.6
/// discs), as in the Huber loss. Labels come from imperfect play, so a few of them are far off.
const MAX_ERROR: f32 = 0.6;

/// The number of weight sets (*parts*) from which the heads are built. During training, each head
/// is the sum of three parts, so that similar heads learn from each other's samples. There are 64
/// parts that each belong to one number of empty squares, 16 parts that are each shared by four
/// numbers (such as 8, 10, 12 and 14, or 9, 11, 13 and 15), and one part that all heads share.
const HEAD_PARTS: usize = 64 + 16 + 1;

/// Returns the indices of the three parts that make up the head for this number of empty squares.
fn head_parts(empties: usize) -> [usize; 3] {
    [empties, 64 + empties / 8 * 2 + empties % 2, HEAD_PARTS - 1]
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub board: Board,
    /// The value to learn: the estimated lead in discs of the side to move at the end of the game.
    pub label: f32,
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Vector([f32; HIDDEN_UNITS]);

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
    /// For each head part, the output weights for the totals and for `max(total, 0)` (the ReLU).
    heads: [[Vector; 2]; HEAD_PARTS],
    /// The amounts that are added directly to the output. The first index is the number of empty
    /// squares. The second is the mobility of the side to move, or 32 plus that of the opponent.
    mobility: [[f32; 64]; 64],
}

fn rows_of(board: Board) -> [usize; PLACEMENTS.len()] {
    let indices = indices(board);
    std::array::from_fn(|placement| PLACEMENTS[placement].offset + usize::from(indices[placement]))
}

impl Model {
    pub fn new() -> Self {
        let mut rows = vec![Vector::default(); ROWS];
        let mut rng = Rng::new(0, "first rows");
        // The hidden units must start with different weights, or they would all learn the same
        // thing. But the rows of shapes with more than eight squares start at zero, because each of
        // those rows occurs too rarely for training to correct a random start.
        for placement in PLACEMENTS.iter().filter(|placement| placement.length <= 8) {
            for row in &mut rows[placement.offset..][..3usize.pow(placement.length as u32)] {
                row.0.fill_with(|| rng.fraction() as f32 / 10.0 - 0.05);
            }
        }
        let mut heads = [[Vector::default(); 2]; HEAD_PARTS];
        heads[HEAD_PARTS - 1][1] = Vector(std::array::from_fn(|unit| [0.5, -0.5][unit % 2]));
        Self { rows, heads, mobility: [[0.0; 64]; 64] }
    }

    /// Trains on `samples` for `epochs` epochs. All learning rates decay linearly to zero.
    pub fn fit(&mut self, mut samples: Vec<Sample>, epochs: usize, rng: &mut Rng) {
        let mut counts = vec![0u32; ROWS];
        samples.iter().flat_map(|sample| rows_of(sample.board)).for_each(|row| counts[row] += 1);
        let rate = |count| ROW_LEARNING_RATE / (1.0 + count as f32 / COMMON_ROW_SAMPLES).sqrt();
        let rates: Vec<_> = counts.into_iter().map(rate).collect();
        let steps = epochs * samples.len();
        for epoch in 0..epochs {
            rng.shuffle(&mut samples);
            for (sample, step) in samples.iter().zip(epoch * samples.len()..) {
                self.learn(sample, 1.0 - step as f32 / steps as f32, &rates);
            }
        }
    }

    /// Takes one gradient step for one sample. `rates` has the learning rate of each row, and
    /// `rate_scale` multiplies all learning rates.
    fn learn(&mut self, &Sample { board, label }: &Sample, rate_scale: f32, rates: &[f32]) {
        let rows = rows_of(board);
        let counts = CountFeatures::of(board);
        // The rows for mobility and for the number of empty squares go into all eight totals.
        let mut common = Vector::default();
        counts.rows().iter().for_each(|&row| common.add(1.0, &self.rows[row]));
        let mut totals = [common; SYMMETRIES];
        rows.iter()
            .enumerate()
            .for_each(|(placement, &row)| totals[placement % SYMMETRIES].add(1.0, &self.rows[row]));
        // These are the mean of the totals, and the mean of `max(total, 0)`.
        let mut means = [Vector::default(); 2];
        for total in &totals {
            means[0].add(1.0 / SYMMETRIES as f32, total);
            means[1].add(1.0 / SYMMETRIES as f32, &Vector(total.0.map(|sum| sum.max(0.0))));
        }
        let head = self.head(counts.empties);
        let mobility = &mut self.mobility[counts.empties];
        let output = means[0].dot(&head[0])
            + means[1].dot(&head[1])
            + mobility[counts.mobility[0]]
            + mobility[counts.mobility[1]];
        let error = rate_scale * (label / DISCS_PER_OUTPUT - output).clamp(-MAX_ERROR, MAX_ERROR);

        counts.mobility.iter().for_each(|&count| mobility[count] += HEAD_LEARNING_RATE * error);
        for part in head_parts(counts.empties) {
            self.heads[part]
                .iter_mut()
                .zip(&means)
                .for_each(|(weights, mean)| weights.add(HEAD_LEARNING_RATE * error, mean));
        }
        let gradients = totals.map(|total| {
            let gated = |unit: usize| if total.0[unit] > 0.0 { head[1].0[unit] } else { 0.0 };
            Vector(std::array::from_fn(|unit| head[0].0[unit] + gated(unit)))
        });
        for (placement, &row) in rows.iter().enumerate() {
            let kept = 1.0 - ROW_WEIGHT_DECAY * rate_scale * rates[row];
            let step = error * rates[row];
            for (weight, gradient) in
                self.rows[row].0.iter_mut().zip(gradients[placement % SYMMETRIES].0)
            {
                *weight = (kept * *weight + step * gradient).clamp(-MAX_ROW_WEIGHT, MAX_ROW_WEIGHT);
            }
        }
        for row in counts.rows() {
            gradients.iter().for_each(|gradient| {
                self.rows[row].add(HEAD_LEARNING_RATE * error / SYMMETRIES as f32, gradient)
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
            *quantized = row.0.map(|weight| (weight * ROW_SCALE).round() as i8);
        }
        let output_scale = DISCS_PER_OUTPUT * DISC as f32;
        let head_scale = output_scale * HEAD_SCALE as f32 / (SYMMETRIES as f32 * ROW_SCALE);
        for (empties, head) in network.heads.iter_mut().enumerate() {
            let quantized = |weight: f32| {
                ((weight.clamp(-MAX_HEAD_WEIGHT, MAX_HEAD_WEIGHT) * head_scale).round() as i16)
                    .into()
            };
            [head.total_weights, head.relu_weights] =
                self.head(empties).map(|weights| weights.0.map(quantized));
            head.mobility_scores = self.mobility[empties]
                .map(|weight| ((weight * output_scale).round() as i16).into());
        }
        network
    }
}
