//! The files in a game's source folder that are compiled into the program.

/// A game's prompts for models, its openings, and the JavaScript and CSS for its web pages.
pub struct Assets {
    /// The bundled prompts, with the default first.
    pub prompts: &'static [BundledPrompt],
    /// The openings that favour neither side, one list of moves per line, if the game has any.
    pub openings: Option<&'static str>,
    /// The script that draws a position, in HTML reports and on the page that shows running games.
    pub board_script: &'static str,
    /// The script of the interactive board that people play on.
    pub play_script: &'static str,
    /// The style sheet for both scripts.
    pub style: &'static str,
}

/// A built-in prompt for models, in one language.
pub struct BundledPrompt {
    /// The value of the `prompt` option that selects this prompt.
    pub name: &'static str,
    /// The contents of the prompt's TOML file.
    pub text: &'static str,
    /// A second TOML text, whose keys override those in `text`. It is used if the model's picture
    /// shows the legal moves as numbered choices, so that the model must answer with a number.
    pub for_choices: Option<&'static str>,
}
