//! Lists everything that the runner can show and say to a model at Reversi: the prompts, sample
//! pictures in each style, and the health probes (simple questions by which the runner checks a
//! model's server).

use aireversi_games::reversi::{Colour, Reversi, ReversiPosition, squares};
use aireversi_games::{Coordinates, Game, Position, Rng, View};
use aireversi_protocol::{Reason, Rejection};
use aireversi_tour::toolkit::{BLANK_COLOUR, IMAGE_PROBE, PROBE_COLOUR, TEXT_PROBE};
use aireversi_vision::Prompt;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::cells::cell_flags;

/// A model gets six attempts by default, so its last prompt lists five rejections.
const MAX_REJECTIONS: usize = 5;

/// The number of sample pictures in each style. `pictures.py` works out from them how each disc and
/// each ring (the mark on a legal move) changes the picture. That takes at least one picture for
/// each of 193 unknowns: the empty board, and a black disc, a white disc and a ring on each of the
/// 64 squares.
const PICTURES_PER_STYLE: usize = 300;

pub fn all() -> Value {
    let prompts = Reversi.assets().prompts.iter().map(|it| toml::from_str(it.text));
    let prompts: Vec<Prompt> = prompts.collect::<Result<_, _>>().expect("they are bundled");
    let styles = [Coordinates::Cells, Coordinates::Edges, Coordinates::None];
    json!({
        "squares": Vec::from_iter(squares(u64::MAX).map(|it| it.name().to_uppercase())),
        "side_words": Vec::from_iter(prompts.iter().flat_map(|it| it.sides.values())),
        "moves": Vec::from_iter(prompts.iter().flat_map(move_questions)),
        "lists": Vec::from_iter(prompts.iter().map(|it| it.reading.lists.as_deref().map(str::trim))),
        "grids": Vec::from_iter(prompts.iter().map(|it| it.reading.grid.trim())),
        "text_probe": { "question": TEXT_PROBE.question, "answer": TEXT_PROBE.answer },
        "image_probe": { "question": IMAGE_PROBE.question, "answer": IMAGE_PROBE.answer },
        "probe_colour": PROBE_COLOUR,
        "blank_colour": BLANK_COLOUR,
        "styles": styles.map(sample_pictures),
    })
}

/// Returns the question for a move, for each side and each sequence of reasons for a rejection.
/// Every rejected move is A1, which the trainer replaces with other squares.
fn move_questions(prompt: &Prompt) -> Vec<Value> {
    let mut sequences = vec![Vec::new()];
    let mut next = 0;
    while sequences[next].len() < MAX_REJECTIONS {
        for reason in [Reason::Illegal, Reason::Repeated, Reason::Unreadable] {
            let rejection = Rejection { attempted: "a1".into(), reason };
            sequences.push([&sequences[next][..], &[rejection]].concat());
        }
        next += 1;
    }
    let mut questions = Vec::new();
    for (side, name) in Reversi.sides().iter().enumerate() {
        questions.extend(sequences.iter().map(|rejected| {
            let text = prompt.text(name, &[], rejected);
            json!({ "text": text, "side": side, "rejections": rejected.len() })
        }));
    }
    questions
}

/// Draws boards with rings on the legal moves. The discs are placed at random, because in a real
/// game the four centre squares are never empty, and the pictures would then not show what a disc
/// adds to them.
fn sample_pictures(coordinates: Coordinates) -> Vec<Value> {
    let view = View { coordinates, legal_marks: true, ..View::DEFAULT };
    let mut rng = Rng::new(0, "sample pictures");
    let sample = |_| {
        let occupied = rng.next_u64();
        let black = occupied & rng.next_u64();
        let position = ReversiPosition::new(black, occupied & !black, Colour::Black);
        let png = BASE64_STANDARD.encode(position.picture(&view).png());
        json!({ "cells": cell_flags(position.board()).to_vec(), "png": png })
    };
    (0..PICTURES_PER_STYLE).map(sample).collect()
}
