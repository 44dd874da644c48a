//! Renders the page of a leaderboard, a single file that works offline.

use askama::Template;

use super::document;
use crate::report::leaderboard::Leaderboard;
use crate::report::table::ResultTable;
use crate::text::tr;

#[derive(Template)]
#[template(path = "leaderboard.html")]
struct Page<'a> {
    leaderboard: &'a Leaderboard,
    main_tables: Vec<ResultTable>,
}

impl Leaderboard {
    pub fn page(&self) -> anyhow::Result<String> {
        let page = Page { leaderboard: self, main_tables: self.main_tables() };
        document::render(&tr!("Leaderboard", "リーダーボード"), &page, None)
    }
}
