//! Renders the page of a leaderboard, a single file that works offline and has no script.

use askama::Template;

use super::{STYLE, VIEWER_STYLE};
use crate::report::leaderboard::{Chart, Leaderboard};
use crate::report::table::ResultTable;
use crate::text::printable;

#[derive(Template)]
#[template(path = "leaderboard.html")]
struct Page<'a> {
    leaderboard: &'a Leaderboard,
    charts: Vec<Chart>,
    main_tables: Vec<ResultTable>,
}

impl Leaderboard {
    pub fn page(&self) -> anyhow::Result<String> {
        let page =
            Page { leaderboard: self, charts: self.charts(), main_tables: self.main_tables() };
        Ok(printable(&page.render()?))
    }
}
