//! A whole board in words: written out for a model, or read back from one.

use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Pattern;
use crate::constraint::Form;

/// The lists that a model is asked for, each with its mark in a position.
const COLOURS: [(&str, char); 2] = [("black", 'X'), ("white", 'O')];

/// A square that is in both lists.
const UNSURE: char = '?';

/// How a model is asked to write down the board that it sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    /// The occupied squares, by colour.
    #[default]
    Lists,
    /// A string for each row.
    Grid,
}

/// A position as rows of marks, under the names of the columns.
pub fn diagram(squares: &Pattern, position: &str) -> String {
    let (columns, rows) = squares.axes();
    let mut marks = position.chars().map(|mark| if mark == '-' { '.' } else { mark });
    let spaced = |marks: &mut dyn Iterator<Item = char>| -> String {
        marks.take(columns.len()).flat_map(|mark| [' ', mark]).collect()
    };
    let heading = format!(" {}", spaced(&mut columns.iter().copied()));
    rows.iter().fold(heading, |text, row| format!("{text}\n{row}{}", spaced(&mut marks)))
}

impl Layout {
    pub(crate) fn form(self, squares: &Pattern) -> Form {
        let (columns, rows) = squares.axes();
        let (width, height) = (columns.len(), rows.len());
        match self {
            Self::Lists => {
                let square = json!({ "type": "string", "enum": squares.values() });
                let list = json!({ "type": "array", "items": square, "maxItems": width * height });
                Form {
                    fields: COLOURS.map(|(key, _)| (key.to_owned(), list.clone(), "list")).into(),
                    rules: format!(
                        "list ::= \"[\" (square (\",\" square){{0,{}}})? \"]\"\nsquare ::= {}",
                        width * height - 1,
                        Form::quoted(&squares.joined(" "))
                    ),
                }
            }
            Self::Grid => {
                let row = json!({ "type": "string", "pattern": format!("^[XO.]{{{width}}}$") });
                let all = json!({ "type": "array", "items": row, "minItems": height, "maxItems": height });
                Form {
                    fields: vec![("rows".to_owned(), all, "rows")],
                    rules: format!(
                        "rows ::= \"[\" row (\",\" row){{{}}} \"]\"\nrow ::= {}",
                        height - 1,
                        Form::quoted(&format!("[XO.]{{{width}}}"))
                    ),
                }
            }
        }
    }

    /// The marks of the squares, row by row. Of several boards in a reply, the last counts.
    pub(crate) fn read(self, squares: &Pattern, reply: &str) -> Option<String> {
        match self {
            Self::Lists => read_lists(squares, reply),
            Self::Grid => read_grid(squares, reply),
        }
    }
}

fn regex(pattern: String) -> Regex {
    Regex::new(&format!("(?im){pattern}")).expect("its parts are letters and digits")
}

fn read_lists(squares: &Pattern, reply: &str) -> Option<String> {
    let (columns, rows) = squares.axes();
    let square = squares.joined("");
    let (mut marks, named) =
        (vec!['-'; columns.len() * rows.len()], regex(format!(r"\b{square}\b")));
    for (key, mark) in COLOURS {
        let list = regex(format!(
            r#"\b{key}(?:[ _]\w+)?["'* ]*[:=][* ]*(\s*\[[^\]]*\]|none\b|{square}\b(?:(?:[ ,]|and)+{square}\b)*)"#
        ));
        for name in named.find_iter(list.captures_iter(reply).last()?.get(1)?.as_str()) {
            let place = |axis: &[char], at: usize| {
                let wanted = char::from(name.as_str().as_bytes()[at]);
                axis.iter().position(|own| own.eq_ignore_ascii_case(&wanted))
            };
            let cell = &mut marks[place(&rows, 1)? * columns.len() + place(&columns, 0)?];
            *cell = if *cell == '-' || *cell == mark { mark } else { UNSURE };
        }
    }
    Some(marks.into_iter().collect())
}

fn read_grid(squares: &Pattern, reply: &str) -> Option<String> {
    let (columns, rows) = squares.axes();
    let mark_of = |written: char| match written.to_ascii_uppercase() {
        'X' | 'B' => Some('X'),
        'O' | 'W' => Some('O'),
        '.' | '-' | '_' => Some('-'),
        _ => None,
    };
    let is_spacing = |c: &char| c.is_whitespace() || c.is_ascii_digit() || "\"'|:,[]".contains(*c);
    let row_of = |text: &str| {
        let row: String =
            text.chars().filter(|c| !is_spacing(c)).map(mark_of).collect::<Option<_>>()?;
        (row.len() == columns.len()).then_some(row)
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
    let block = found.split(Option::is_none).rfind(|block| block.len() == rows.len())?;
    Some(block.iter().flatten().map(String::as_str).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = "---------------------------OX------XO---------------------------";

    fn squares() -> Pattern {
        "[A-H][1-8]".to_owned().try_into().unwrap()
    }

    #[test]
    fn lists_may_be_written_in_many_ways() {
        for reply in [
            r#"{"black": ["E4", "D5"], "white": ["D4", "E5"]}"#,
            "```json\n{\"white\":\n [\"d4\",\n\"e5\", \"Z9\"], \"black\": [\"e4\", \"d5\", \"d5\"]}\n```",
            "**Black discs:** E4 and D5, White discs: D4, E5. A1 is empty.",
            "black: A1\nwhite: none\nNo, wait.\nblack: E4 D5\nwhite: D4 E5",
        ] {
            assert_eq!(Layout::Lists.read(&squares(), reply).as_deref(), Some(START), "{reply}");
        }
        let both = Layout::Lists.read(&squares(), r#"{"black": ["B1"], "white": ["A1", "B1"]}"#);
        assert!(both.unwrap().starts_with("O?--"));
        for reply in [r#"{"black": ["E4"]}"#, "I see black and white discs."] {
            assert_eq!(Layout::Lists.read(&squares(), reply), None, "{reply}");
        }
    }

    #[test]
    fn a_grid_needs_every_row_whole() {
        let rows: Vec<_> = (0..8).map(|row| START[8 * row..][..8].replace('-', ".")).collect();
        let read = |reply: String| Layout::Grid.read(&squares(), &reply);
        assert_eq!(read(json!({ "rows": rows }).to_string()).as_deref(), Some(START));
        assert_eq!(read(diagram(&squares(), &format!("{START} X"))).as_deref(), Some(START));
        assert_eq!(read(json!({ "rows": rows[1..] }).to_string()), None);
        assert_eq!(read(json!({ "rows": rows }).to_string().replace("OX", "O")), None);
    }

    #[test]
    fn a_diagram_has_a1_at_the_top_left() {
        let text = diagram(&squares(), &format!("-X{} O", &START[2..]));
        assert!(text.starts_with("  A B C D E F G H\n1 . X . . . . . .\n2 "), "{text}");
        assert!(text.ends_with("\n8 . . . . . . . ."));
    }
}
