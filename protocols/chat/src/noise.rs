//! Detects two kinds of useless output: the noise that a broken server sends, such as `GGGG`, and
//! the endless repetition of a model that is stuck in a loop.

/// A letter that occurs this many times in a row is noise. Normal text never has such a run.
const MIN_LETTER_RUN: usize = 16;

/// A symbol that occurs this many times in a row is noise. The threshold is high because normal
/// text has long runs of symbols in horizontal rules and padding.
const MIN_SYMBOL_RUN: usize = 256;

/// This many question marks or Unicode replacement characters in a row are noise.
const MIN_QUESTION_MARK_RUN: usize = 4;

/// A broken server typically repeats one token. Repeats are detected for tokens up to this length.
const MAX_TOKEN_CHARS: usize = 16;

/// Returns whether an answer consists of one repeated token, such as `GGGG`, or contains an
/// abnormally long run of one character, such as `????`.
pub(crate) fn has_noise(answer: &str) -> bool {
    let chars = Vec::from_iter(answer.trim().chars());
    let is_burst = |run: &[char]| match run[0] {
        '?' | char::REPLACEMENT_CHARACTER => run.len() >= MIN_QUESTION_MARK_RUN,
        letter if letter.is_alphabetic() => run.len() >= MIN_LETTER_RUN,
        symbol => !symbol.is_whitespace() && run.len() >= MIN_SYMBOL_RUN,
    };
    is_one_token_repeated(&chars) || chars.chunk_by(|a, b| a == b).any(is_burst)
}

/// Returns whether a model's thoughts consist of nothing but one repeated token. This is a narrower
/// test than [`has_noise`], because a model may draw a board in its thoughts with long runs of any
/// character.
pub(crate) fn is_all_noise(thoughts: &str) -> bool {
    let chars = Vec::from_iter(thoughts.trim().chars());
    !chars.iter().any(|c| c.is_whitespace()) && is_one_token_repeated(&chars)
}

fn is_one_token_repeated(chars: &[char]) -> bool {
    (1..=MAX_TOKEN_CHARS).any(|period| {
        let min_repeats = if period == 1 { 4 } else { 8 };
        chars.len() >= period * min_repeats && has_period(chars, period)
    })
}

/// Returns whether the text ends with one passage that is repeated at least `min_repeats` times in
/// a row. The repeats must together be at least `min_bytes` long.
pub(crate) fn ends_in_loop(text: &str, min_repeats: usize, min_bytes: usize) -> bool {
    const MAX_PASSAGE_BYTES: usize = 4096;
    let bytes = text.as_bytes();
    (1..=MAX_PASSAGE_BYTES).any(|period| {
        let start = bytes.len().checked_sub(min_bytes.max(period * min_repeats));
        start.is_some_and(|start| has_period(&bytes[start..], period))
    })
}

/// Returns whether `items` consists of its first `period` items, repeated. The last repeat may be
/// incomplete.
fn has_period<T: PartialEq>(items: &[T], period: usize) -> bool {
    items[period..] == items[..items.len() - period]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_tokens_are_noise_but_boards_and_horizontal_rules_are_not() {
        for noise in [
            "GGGG",
            "////",
            &"<unused24>".repeat(9),
            "The move ???? is",
            &format!("I play {}", "G".repeat(30)),
            &format!("I play {}", "/".repeat(300)),
        ] {
            assert!(has_noise(noise), "{noise}");
        }
        let rules = ["-", "#", "═", "~"].map(|symbol| format!("{}\nD3", symbol.repeat(80)));
        let board = format!("{}D3", "0 0 0 0 ? ? ? ?\n".repeat(9));
        for text in
            ["", "4", "D3", "What?", &board].into_iter().chain(rules.each_ref().map(|it| &**it))
        {
            assert!(!has_noise(text), "{text}");
        }
    }

    #[test]
    fn thoughts_are_noise_only_if_they_contain_nothing_else() {
        assert!(is_all_noise(&"G".repeat(40)));
        assert!(!is_all_noise("Row 1 is ???????? and then"));
    }

    #[test]
    fn a_repeated_passage_is_a_loop_only_if_it_is_long_and_ends_the_text() {
        let looped = format!("Let me see. {}", "Is C4 legal? No, wait. ".repeat(50));
        assert!(ends_in_loop(&looped[..looped.len() - 7], 4, 1000));
        assert!(!ends_in_loop(&looped, 4, 2000));
        assert!(!ends_in_loop(&(looped + "So I play F5."), 4, 1000));
    }
}
