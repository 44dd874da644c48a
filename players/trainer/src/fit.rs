//! Fitting one stage's weights to its labels, by stochastic gradient descent on squared error.

use aireversi_engine::evaluation::features;
use aireversi_games::Rng;
use aireversi_games::reversi::Board;

const PASSES: usize = 3;

/// A weight's rate is `PULL` over the number of its samples, up to `FASTEST`: the more common it
/// is, the less one sample moves it. All rates fall in a straight line to zero at the last step.
const PULL: f32 = 8.0;
const FASTEST: f32 = 0.014;

pub struct Sample {
    pub board: Board,
    /// The final margin in discs, for the side to move.
    pub label: f32,
}

/// Weights are in discs.
pub fn fit(weights: &mut [f32], mut samples: Vec<Sample>, rng: &mut Rng) {
    let mut counts = vec![0u32; weights.len()];
    samples
        .iter()
        .flat_map(|sample| features(sample.board))
        .for_each(|feature| counts[feature as usize] += 1);
    let rates: Vec<_> = counts.into_iter().map(|count| FASTEST.min(PULL / count as f32)).collect();
    let steps = PASSES * samples.len();
    for pass in 0..PASSES {
        rng.shuffle(&mut samples);
        for (sample, step) in samples.iter().zip(pass * samples.len()..) {
            let features = features(sample.board).map(|feature| feature as usize);
            let error =
                sample.label - features.iter().map(|&feature| weights[feature]).sum::<f32>();
            let change = (1.0 - step as f32 / steps as f32) * error;
            features.iter().for_each(|&feature| weights[feature] += change * rates[feature]);
        }
    }
}
