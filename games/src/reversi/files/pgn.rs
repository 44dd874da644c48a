//! A format with tags and numbered moves that is based on PGN, the Portable Game Notation of chess.
//! Othello has no single standard for it. Numbered moves without tags, as people and the engine
//! Zebra write them, are read in the same way.

use std::borrow::Cow;
use std::ops::Range;

use super::result::WrittenResult;
use super::text::{
    COMMENT_STARTS, LINE_ENDS, escaped, is_blank, is_numeric_moves, leading_move_count, seems_game,
    seems_more_moves, span, unescaped,
};
use super::{Entry, FALLBACK_MARK, FileError, FileGame, board};
use crate::Move;
use crate::reversi::ReversiPosition;
use crate::reversi::transcript::{self, WrittenTurn, normalized};

const TURNS_PER_LINE: usize = 12;

/// The tags that a game has at most once. Other tags may repeat: the engine Edax writes `Date`
/// twice.
const UNIQUE_TAGS: [&str; 5] = ["event", "black", "white", "result", "fen"];

/// Reads all games in `text`.
pub fn read(text: &str) -> impl Iterator<Item = Entry> {
    let mut tokens = tokens(text).peekable();
    std::iter::from_fn(move || {
        let mut game = PartialGame::default();
        let start = tokens.peek()?.0.clone();
        let mut first_error = None;
        while let Some((place, token)) = tokens.next_if(|(_, token)| game.is_continued_by(token)) {
            if let Err(error) = game.take(token) {
                first_error.get_or_insert((place, Err(error)));
            }
        }
        Some(first_error.unwrap_or_else(|| (start, game.finish().map(Some))))
    })
}

/// Returns whether `line` may be the first line of a file in this format.
pub(super) fn is_first_line(line: &str) -> bool {
    let line = normalized(line);
    let (first, rest) = line.split_once(char::is_whitespace).unwrap_or((&line, ""));
    let (second, _) = board::first_word(rest);
    let starts_with_square = transcript::parse_turn(second, &[]).is_ok();
    line.starts_with(['[', '{'])
        || line.starts_with("1.")
        || (matches!(first, "1" | "1)") && starts_with_square)
}

enum Token<'a> {
    /// A tag's key, in lower case, and its value.
    Tag(String, String),
    /// A move number, such as `12.` or `12`. The `12...` before a move of White gives no token.
    Number {
        value: u32,
        has_dot: bool,
    },
    Result(WrittenResult),
    Word(Cow<'a, str>),
    /// The comment that marks the move before it as a fallback: a move that was chosen at random
    /// because the player gave no legal move.
    FallbackMark,
    Fault(FileError),
}

/// The tokens of one part of a text. Only a word such as `12.f5` has two. They are not a `Vec`,
/// because allocating one for each move would take a quarter of the time to read a large file.
type PartTokens<'a> = [Option<Token<'a>>; 2];

/// Splits `text` into tokens, skipping comments and variations.
fn tokens(text: &str) -> impl Iterator<Item = (Range<usize>, Token<'_>)> {
    let mut rest = text;
    let mut place = 0..0;
    let mut waiting = [None, None];
    std::iter::from_fn(move || {
        loop {
            if let Some(token) = waiting.iter_mut().find_map(Option::take) {
                return Some((place.clone(), token));
            }
            rest =
                rest.trim_start_matches(|letter| is_blank(letter) || matches!(letter, ',' | ')'));
            let (length, tokens) = leading_tokens(rest)?;
            waiting = tokens;
            place = span(text, &rest[..length]);
            rest = &rest[length..];
        }
    })
}

/// Returns the length of the tag, comment, variation or word that `text` starts with, and its
/// tokens.
fn leading_tokens(text: &str) -> Option<(usize, PartTokens<'_>)> {
    let line = || text.split(LINE_ENDS).next().unwrap_or(text);
    let unclosed = |open, close| (1, Some(Token::Fault(FileError::Unclosed { open, close })));
    let (length, token) = match text.chars().next()? {
        '{' => match comment_length(text) {
            Some(length) => {
                let is_mark = text[1..length - 1].trim() == FALLBACK_MARK;
                (length, is_mark.then_some(Token::FallbackMark))
            }
            None => unclosed("{", "}"),
        },
        '(' => variation_length(text).map_or_else(|| unclosed("(", ")"), |it| (it, None)),
        ';' if seems_more_moves(line()) => {
            (line().len(), Some(Token::Fault(FileError::MovesInComment)))
        }
        first if first == ';' || COMMENT_STARTS.contains(&first) => (line().len(), None),
        '[' => match tag(line()) {
            Some((length, tag)) => (length, Some(tag)),
            None => (line().len(), Some(Token::Fault(FileError::UnknownLine))),
        },
        _ => {
            let ends_word =
                |letter| is_blank(letter) || matches!(letter, '{' | '(' | ')' | ';' | ',');
            let length = text.find(ends_word).unwrap_or(text.len());
            let tokens = match normalized(&text[..length]) {
                Cow::Borrowed(word) => word_tokens(word, Cow::Borrowed),
                Cow::Owned(word) => word_tokens(&word, |it| it.to_owned().into()),
            };
            return Some((length, tokens));
        }
    };
    Some((length, [token, None]))
}

/// Returns the length of the comment that `text` starts with. Comments do not nest, so another `{`
/// shows that this one was left open, and that the next `}` would hide moves.
fn comment_length(text: &str) -> Option<usize> {
    let end = 1 + text[1..].find(['{', '}'])?;
    text[end..].starts_with('}').then_some(end + 1)
}

/// Returns the length of the variation that `text` starts with. It must end before the next tag.
fn variation_length(text: &str) -> Option<usize> {
    let mut depth = 0usize;
    let mut at = 0;
    loop {
        at += text[at..].find(['(', ')', '{', '['])?;
        match text.as_bytes()[at] {
            b'(' => depth += 1,
            b')' if depth == 1 => return Some(at + 1),
            b')' => depth -= 1,
            b'{' => at += comment_length(&text[at..])? - 1,
            _ => return None,
        }
        at += 1;
    }
}

/// Parses the tag at the start of a line. Returns its length in bytes and the tag.
fn tag(line: &str) -> Option<(usize, Token<'static>)> {
    let (key, value) = line.strip_prefix('[')?.split_once('"')?;
    let (value, after) = unescaped(value, '"')?;
    let after = after.trim_start().strip_prefix(']')?;
    Some((line.len() - after.len(), Token::Tag(key.trim().to_lowercase(), value)))
}

/// Splits a word such as `12.f5!` into its number and its move. `keep` borrows or copies the move.
fn word_tokens<'w, 'a>(word: &'w str, keep: impl Fn(&'w str) -> Cow<'a, str>) -> PartTokens<'a> {
    if let Some(result) = WrittenResult::parse(word) {
        return [Some(Token::Result(result)), None];
    }
    let mut tokens = [None, None];
    let mut written = word;
    let after = word.trim_start_matches(|letter: char| letter.is_ascii_digit());
    if after.is_empty() || after.starts_with('.') {
        let value = word[..word.len() - after.len()].parse().ok();
        let value = value.filter(|_| !after.starts_with(".."));
        tokens[0] = value.map(|value| Token::Number { value, has_dot: !after.is_empty() });
        written = after.trim_start_matches('.');
    }
    let written = written.trim_end_matches(['!', '?']);
    // Zebra writes `-` for a pass, and people write it between moves. It can be dropped in both
    // cases, because the rules imply the passes. A word such as `$1` is an annotation.
    if !(written.is_empty() || written == "-" || written.starts_with('$')) {
        // A square may be written as `@f5`, but `@@@@` is a pass.
        let square = written.strip_prefix('@').filter(|square| !square.starts_with('@'));
        tokens[1] = Some(Token::Word(keep(square.unwrap_or(written))));
    }
    tokens
}

/// The part of a game that has been read.
#[derive(Default)]
struct PartialGame {
    tags: Vec<(String, String)>,
    start: Option<ReversiPosition>,
    turns: Vec<WrittenTurn>,
    fallbacks: Vec<Move>,
    last_number: u32,
    result: Option<WrittenResult>,
}

impl PartialGame {
    fn tag(&self, wanted: &str) -> Option<&str> {
        self.tags.iter().find(|(key, _)| key == wanted).map(|(_, value)| value.as_str())
    }

    /// Returns whether `token` belongs to this game, instead of starting the next one.
    fn is_continued_by(&self, token: &Token) -> bool {
        match token {
            Token::Tag(..) | Token::Number { value: 1, .. } if self.result.is_some() => false,
            Token::Tag(key, _) => {
                let is_repeated = UNIQUE_TAGS.contains(&key.as_str()) && self.tag(key).is_some();
                self.turns.is_empty() && self.last_number == 0 && !is_repeated
            }
            Token::Number { value, .. } => *value != 1 || self.turns.is_empty(),
            _ => true,
        }
    }

    fn take(&mut self, token: Token) -> Result<(), FileError> {
        match token {
            Token::Tag(key, value) => {
                let fen = (key == "fen").then(|| board::leading_fen(&value).map(|(it, _)| it));
                self.tags.push((key, value));
                self.start = fen.transpose()?.or(self.start);
            }
            // A number without a dot may be a square that is written as digits, such as 56 for f5,
            // unless it is the next move number.
            Token::Number { value, has_dot }
                if has_dot || value.checked_sub(1) == Some(self.last_number) =>
            {
                self.last_number = value;
            }
            Token::Number { value, .. } => self.take_move(&value.to_string())?,
            Token::Result(result) => self.result = self.result.or(Some(result)),
            Token::Word(word) => self.take_move(&word)?,
            Token::FallbackMark => {
                self.fallbacks.extend(self.turns.last().and_then(|turn| turn.played));
            }
            Token::Fault(error) => return Err(error),
        }
        Ok(())
    }

    fn take_move(&mut self, word: &str) -> Result<(), FileError> {
        let is_chess_move =
            || word.starts_with(['N', 'Q', 'K', 'R']) && leading_move_count(&word[1..]) == 1;
        let played = transcript::parse_turn(word, &self.turns).map_err(|error| match word {
            _ if is_numeric_moves(word) => FileError::NumericMoves,
            _ if is_chess_move() => FileError::OtherGame,
            _ if self.tags.is_empty() && leading_move_count(word) > 1 => FileError::NumberedList,
            _ => error.into(),
        })?;
        if self.result.is_some() {
            return Err(FileError::MovesAfterResult);
        }
        self.turns.push(WrittenTurn { colour: None, played });
        Ok(())
    }

    fn finish(self) -> Result<FileGame, FileError> {
        // A game that was forfeited before its first move has tags and a result, but no moves. It
        // is accepted unless another tag seems to hold its moves, as in `[Moves "f5d6"]`.
        let is_empty_game = self.result.is_some()
            && !self.tags.is_empty()
            && !self
                .tags
                .iter()
                .any(|(key, value)| !UNIQUE_TAGS.contains(&key.as_str()) && seems_game(value));
        if self.turns.is_empty() && self.start.is_none() && !is_empty_game {
            return Err(FileError::NoMoves);
        }
        let results = [self.tag("result").and_then(WrittenResult::parse), self.result];
        Ok(FileGame {
            players: ["black", "white"].map(|key| self.tag(key).map(String::from)),
            margin: results.into_iter().find_map(|result| result?.margin),
            is_forfeit: self.tag("termination") == Some("forfeit"),
            fallbacks: self.fallbacks,
            ..FileGame::new(self.start.unwrap_or(ReversiPosition::START), &self.turns)?
        })
    }
}

/// Writes one game, ending with a newline. Passes are omitted, as in PGN files that were converted
/// from the WTHOR database.
pub fn write(imported: &FileGame) -> String {
    let result = imported
        .margin
        .filter(|margin| (-64..=64).contains(margin))
        // An odd margin leaves out an empty square, which goes to the winner.
        .map(|margin| (margin + margin.signum()) / 2)
        .map_or("*".to_owned(), |half| format!("{}-{}", 32 + half, 32 - half));
    let [black, white] = imported.players.clone().map(|name| Some(name.unwrap_or("?".to_owned())));
    let fallbacks = imported.fallback_counts();
    let tags = [
        ("Event", Some("?".to_owned())),
        ("Black", black),
        ("White", white),
        ("Result", Some(result.clone())),
        ("Termination", imported.is_forfeit.then(|| "forfeit".to_owned())),
        ("BlackFallbacks", fallbacks.map(|counts| counts[0].to_string())),
        ("WhiteFallbacks", fallbacks.map(|counts| counts[1].to_string())),
        (
            "FEN",
            (imported.start.to_string() != ReversiPosition::START.to_string())
                .then(|| board::to_fen(&imported.start)),
        ),
    ];
    let mut text = String::from_iter(
        tags.into_iter()
            .filter_map(|(key, value)| Some(format!("[{key} \"{}\"]\n", escaped(&value?, '"')))),
    );
    for (index, played) in imported.moves.iter().enumerate() {
        text.push(if index % TURNS_PER_LINE == 0 { '\n' } else { ' ' });
        if index % 2 == 0 {
            text += &format!("{}. ", index / 2 + 1);
        }
        text += &played.name().to_uppercase();
        if imported.fallbacks.contains(played) {
            text += &format!(" {{{FALLBACK_MARK}}}");
        }
    }
    format!("{text} {result}\n")
}
