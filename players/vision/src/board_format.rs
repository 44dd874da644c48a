//! Writes a board as text for a model, and parses a board that a model has written.

use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::constraint::JsonFormat;

/// The keys of the two lists of squares that a model is asked for. Each comes with its *mark*,
/// which is the character that stands for that colour in the text of a position.
pub(crate) const COLOURS: [(&str, char); 2] = [("black", 'X'), ("white", 'O')];

/// The key of the list of legal moves.
pub(crate) const MOVES: &str = "moves";

/// The mark for a square that the model listed as both black and white.
const UNSURE: char = '?';

/// How a model is asked to write down the board that it sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BoardFormat {
    /// One list of occupied squares per colour.
    #[default]
    Lists,
    /// A string for each row.
    Grid,
    /// One list of the legal moves, instead of the board itself.
    #[serde(skip)]
    Moves,
}

/// The dimensions of a game's board, and the characters (marks) that stand for occupied cells.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BoardLayout {
    /// The one-character label of each column.
    pub columns: String,
    pub rows: usize,
    /// Whether a cell is named by its column label and row number.
    pub are_named: bool,
    /// The marks of occupied cells, such as `XO`. If a position has a mark that is not listed here,
    /// a diagram shows the first listed mark in its place.
    pub marks: String,
}

impl BoardLayout {
    /// Draws a position as rows of marks under the column labels.
    pub(crate) fn diagram(&self, position: &str) -> String {
        let mut marks = position.chars().map(|mark| match mark {
            '-' => '.',
            _ if self.marks.contains(mark) => mark,
            _ => self.marks.chars().next().unwrap_or(mark),
        });
        let spaced = |marks: &mut dyn Iterator<Item = char>| -> String {
            marks.take(self.columns.len()).flat_map(|mark| [' ', mark]).collect()
        };
        (1..=self.rows).fold(format!(" {}", spaced(&mut self.columns.chars())), |text, row| {
            let name = if self.are_named { row.to_string() } else { " ".to_owned() };
            format!("{text}\n{name}{}", spaced(&mut marks))
        })
    }

    /// Returns the names of all cells, row by row.
    pub(crate) fn names(&self) -> Vec<String> {
        let names = |row| self.columns.chars().map(move |column| format!("{column}{row}"));
        (1..=self.rows).flat_map(names).collect()
    }

    /// Returns a pattern for a cell's name: a character class for the column, then `between`, then
    /// a character class for the row. The syntax is valid both in regular expressions and in GBNF,
    /// the grammar format of llama.cpp.
    fn classes(&self, between: &str) -> String {
        format!("[{}]{between}[1-{}]", self.columns, self.rows)
    }
}

impl BoardFormat {
    /// Returns the JSON format in which the model must write the board, for a server that can force
    /// a reply into a format (constrained decoding).
    pub(crate) fn json_format(self, cells: &BoardLayout) -> JsonFormat {
        let width = cells.columns.len();
        let height = cells.rows;
        match self {
            Self::Lists | Self::Moves => {
                let colours = COLOURS.map(|(key, _)| key);
                let keys = if self == Self::Moves { &[MOVES][..] } else { &colours };
                let square = json!({ "type": "string", "enum": cells.names() });
                let list = json!({ "type": "array", "items": square, "maxItems": width * height });
                JsonFormat {
                    fields: keys
                        .iter()
                        .map(|&key| (key.to_owned(), list.clone(), "list".to_owned()))
                        .collect(),
                    rules: format!(
                        "list ::= \"[\" (square (\",\" square){{0,{}}})? \"]\"\nsquare ::= {}",
                        width * height - 1,
                        JsonFormat::quoted(&cells.classes(" "))
                    ),
                }
            }
            Self::Grid => {
                let marks = format!("[{}.]{{{width}}}", cells.marks);
                let row = json!({ "type": "string", "pattern": format!("^{marks}$") });
                let all = json!({ "type": "array", "items": row, "minItems": height, "maxItems": height });
                JsonFormat {
                    fields: vec![("rows".to_owned(), all, "rows".to_owned())],
                    rules: format!(
                        "rows ::= \"[\" row (\",\" row){{{}}} \"]\"\nrow ::= {}",
                        height - 1,
                        JsonFormat::quoted(&marks)
                    ),
                }
            }
        }
    }

    /// Parses the board in a reply, and returns its marks row by row. If the reply has several
    /// boards, the last one is used. For `Moves`, it returns the listed squares or `none`.
    pub fn read(self, cells: &BoardLayout, reply: &str) -> Option<String> {
        match self {
            Self::Lists => read_lists(cells, reply),
            Self::Grid => read_grid(cells, reply),
            Self::Moves => read_moves(cells, reply),
        }
    }
}

fn regex(pattern: String) -> Regex {
    Regex::new(&format!("(?im){pattern}")).expect("its parts are letters and digits")
}

/// Returns the squares of the last list that follows a label, which is a regular expression.
fn listed_squares<'a>(cells: &BoardLayout, label: &str, reply: &'a str) -> Option<Vec<&'a str>> {
    let square = cells.classes("");
    // This captures what follows the label: a list in brackets, `none`, or squares separated by
    // spaces, commas or `and`.
    let list =
        regex(format!(r"{label}(\s*\[[^\]]*\]|none\b|{square}\b(?:(?:[ ,]|and)+{square}\b)*)"));
    let list = list.captures_iter(reply).last()?.get(1)?.as_str();
    Some(regex(format!(r"\b{square}\b")).find_iter(list).map(|name| name.as_str()).collect())
}

/// Returns a pattern for a key, perhaps one more word, and `:` or `=`.
fn key_label(key: &str) -> String {
    format!(r#"\b{key}(?:[ _]\w+)?["'* ]*\s*[:=][* ]*"#)
}

fn read_lists(cells: &BoardLayout, reply: &str) -> Option<String> {
    let names = cells.names();
    let mut marks = vec!['-'; names.len()];
    for (key, mark) in COLOURS {
        for name in listed_squares(cells, &key_label(key), reply)? {
            let cell = &mut marks[names.iter().position(|own| own.eq_ignore_ascii_case(name))?];
            *cell = if *cell == '-' || *cell == mark { mark } else { UNSURE };
        }
    }
    Some(marks.into_iter().collect())
}

fn read_moves(cells: &BoardLayout, reply: &str) -> Option<String> {
    let after_key = || listed_squares(cells, &key_label(&format!("(?:legal_)?{MOVES}")), reply);
    let in_sentence = || listed_squares(cells, &format!(r"\b{MOVES}[ \w]* are\b[:* ]*"), reply);
    let mut moves = after_key().or_else(in_sentence)?;
    moves.sort_unstable();
    moves.dedup();
    Some(if moves.is_empty() { "none".to_owned() } else { moves.join(" ") })
}

fn read_grid(cells: &BoardLayout, reply: &str) -> Option<String> {
    let mark_of = |written: char| match written.to_ascii_uppercase() {
        'X' | 'B' | '#' => Some('X'),
        'O' | 'W' => Some('O'),
        '.' | '-' | '_' => Some('-'),
        _ => None,
    };
    let is_spacing = |c: &char| c.is_whitespace() || c.is_ascii_digit() || "\"'|:,[]".contains(*c);
    let row_of = |text: &str| {
        let row: String =
            text.chars().filter(|c| !is_spacing(c)).map(mark_of).collect::<Option<_>>()?;
        (row.len() == cells.columns.len()).then_some(row)
    };
    let as_json = |value: &Value| {
        value["rows"].as_array().map(|rows| rows.iter().map(Value::to_string).collect())
    };
    let object =
        reply.rfind('{').zip(reply.rfind('}')).and_then(|(open, close)| reply.get(open..=close));
    let lines: Vec<String> = object
        .and_then(|object| as_json(&serde_json::from_str(object).ok()?))
        .unwrap_or_else(|| reply.lines().map(String::from).collect());
    let found: Vec<_> = lines.iter().map(|line| row_of(line)).collect();
    let block = found.split(Option::is_none).rfind(|block| block.len() == cells.rows)?;
    Some(block.iter().flatten().map(String::as_str).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = "---------------------------OX------XO---------------------------";

    fn squares() -> BoardLayout {
        BoardLayout {
            columns: "ABCDEFGH".to_owned(),
            rows: 8,
            are_named: true,
            marks: "XO".to_owned(),
        }
    }

    #[test]
    fn the_last_list_of_moves_is_read() {
        for (reply, moves) in [
            (r#"{"moves": ["D3", "C4", "D3"]}"#, Some("C4 D3")),
            ("{\"moves\"\n\n : [\"A1\",\"B8\"]}\n", Some("A1 B8")),
            (r#"I see E5. ```json {"legal_moves": ["f5"]} ```"#, Some("f5")),
            (r#"{"moves": ["A1"]} No: {"moves": []}"#, Some("none")),
            ("The legal moves for Black are D3, C4 and F5.", Some("C4 D3 F5")),
            ("Black has discs on D5 and E4.", None),
        ] {
            assert_eq!(BoardFormat::Moves.read(&squares(), reply).as_deref(), moves, "{reply}");
        }
    }

    #[test]
    fn lists_may_be_written_in_many_ways() {
        for reply in [
            r#"{"black": ["E4", "D5"], "white": ["D4", "E5"]}"#,
            "```json\n{\"white\":\n [\"d4\",\n\"e5\", \"Z9\"], \"black\": [\"e4\", \"d5\", \"d5\"]}\n```",
            "{\"black\"\n:\n[\"E4\", \"D5\"], \"white\"\t:\t[\"D4\", \"E5\"]}",
            "**Black discs:** E4 and D5, White discs: D4, E5. A1 is empty.",
            "black: A1\nwhite: none\nNo, wait.\nblack: E4 D5\nwhite: D4 E5",
        ] {
            assert_eq!(
                BoardFormat::Lists.read(&squares(), reply).as_deref(),
                Some(START),
                "{reply}"
            );
        }
        let both =
            BoardFormat::Lists.read(&squares(), r#"{"black": ["B1"], "white": ["A1", "B1"]}"#);
        assert!(both.unwrap().starts_with("O?--"));
        for reply in [r#"{"black": ["E4"]}"#, "I see black and white discs."] {
            assert_eq!(BoardFormat::Lists.read(&squares(), reply), None, "{reply}");
        }
    }

    #[test]
    fn a_grid_is_read_only_if_no_row_or_cell_is_missing() {
        let rows: Vec<_> = (0..8).map(|row| START[8 * row..][..8].replace('-', ".")).collect();
        let read = |reply: String| BoardFormat::Grid.read(&squares(), &reply);
        assert_eq!(read(json!({ "rows": rows }).to_string()).as_deref(), Some(START));
        assert_eq!(read(squares().diagram(&format!("{START} X"))).as_deref(), Some(START));
        assert_eq!(read(json!({ "rows": rows[1..] }).to_string()), None);
        assert_eq!(read(json!({ "rows": rows }).to_string().replace("OX", "O")), None);
    }

    #[test]
    fn a_diagram_has_a1_at_the_top_left() {
        let text = squares().diagram(&format!("-X{} O", &START[2..]));
        assert!(text.starts_with("  A B C D E F G H\n1 . X . . . . . .\n2 "), "{text}");
        assert!(text.ends_with("\n8 . . . . . . . ."));
    }

    #[test]
    fn a_diagram_of_unnamed_cells_shows_only_the_cells_and_can_be_read_back() {
        let cells =
            BoardLayout { columns: "012".into(), rows: 2, are_named: false, marks: "X".into() };
        let text = cells.diagram("-T-OO- S Z");
        assert_eq!(text, "  0 1 2\n  . X .\n  X X .");
        assert_eq!(BoardFormat::Grid.read(&cells, &text).as_deref(), Some("-X-XX-"));
    }
}
