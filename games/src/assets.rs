//! The files in a game's folder that are built into the runner.

/// A game's prompts, openings and scripts.
pub struct Assets {
    /// Its prompts, with the default first.
    pub prompts: &'static [BundledPrompt],
    /// Its balanced openings, as one transcript on each line. A game may have none.
    pub openings: Option<&'static str>,
    /// The script that draws a position, in reports and on the live page.
    pub board_script: &'static str,
    /// The script of the board that people play on.
    pub play_script: &'static str,
    /// The style sheet for both.
    pub style: &'static str,
}

/// The words with which a model is asked, in one language.
pub struct BundledPrompt {
    /// Its name as the `prompt` option.
    pub name: &'static str,
    /// The prompt file.
    pub text: &'static str,
    /// The keys that replace those of `text` for a view with choices.
    pub for_choices: Option<&'static str>,
}
