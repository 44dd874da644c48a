//! Writes a leaderboard as Markdown, for pasting into a README or a forum.

use super::Leaderboard;
use crate::report::table::ResultTable;
use crate::text::printable;

impl Leaderboard {
    pub fn markdown(&self) -> String {
        let mut parts = Vec::from_iter(self.main_tables().iter().map(table));
        parts.push(list(self.notes()));
        if !self.set_apart.is_empty() {
            parts.push(format!("### Set apart\n\n{}", list(&self.set_apart)));
        }
        parts.join("\n")
    }
}

fn table(table: &ResultTable) -> String {
    let (header, rows) = table.texts(|_| true);
    let line = |cells: &[String]| format!("| {} |\n", cells.join(" | "));
    let escaped_line =
        |cells: Vec<String>| line(&Vec::from_iter(cells.iter().map(|it| escaped(it))));
    let alignments =
        (0..header.len()).map(|it| if it < table.labels { "---" } else { "--:" }.into());
    let rule = line(&Vec::from_iter(alignments));
    let rows = String::from_iter(rows.into_iter().map(escaped_line));
    format!("### {}\n\n{}{rule}{rows}", table.title, escaped_line(header))
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| format!("- {}\n", escaped(&item.to_string()))).collect()
}

/// Keeps a player's name from being read as a link, as HTML or as the end of a cell.
fn escaped(text: &str) -> String {
    let escape = |letter: char| "\\`*_[]<>|&~#$@".contains(letter).then_some('\\');
    printable(text)
        .replace('\n', " ")
        .chars()
        .flat_map(|it| escape(it).into_iter().chain([it]))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_text() {
        assert_eq!(escaped("a|<b>[c](d)\n*e*"), r"a\|\<b\>\[c\](d) \*e\*");
    }
}
