//! Errors in the user's input, each with a cause, a location and a suggested fix. Any diagnostic
//! makes the program exit with code 2.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::secrets::{mask_literal_secrets, masked};
use crate::text::printable;

/// The most diagnostics that are printed. More would push the first one off the screen.
const MAX_SHOWN: usize = 10;

/// Secrets are masked within this many bytes before and after a diagnostic's location. The text
/// that a diagnostic quotes never reaches that far.
const MASKED_CONTEXT_BYTES: usize = 4096;

/// The name and text of a file, kept so that a diagnostic can quote it.
#[derive(Debug)]
pub struct Document {
    pub name: String,
    pub text: String,
}

impl Document {
    /// Returns the text, with the secrets around `span` masked. This must happen before rendering,
    /// which shortens long lines and could cut off the name that marks a value as a secret.
    fn masked_near(&self, span: &Range<usize>) -> String {
        let mut text = self.text.clone();
        let near = text.floor_char_boundary(span.start.saturating_sub(MASKED_CONTEXT_BYTES))
            ..text.floor_char_boundary(span.end + MASKED_CONTEXT_BYTES);
        text.replace_range(near.clone(), &mask_literal_secrets(&masked(&self.text[near])));
        text
    }
}

/// A byte range in a document. A value from the command line has an empty location.
#[derive(Clone, Debug, Default)]
pub struct Location(Option<(Arc<Document>, Range<usize>)>);

impl Location {
    pub fn within(document: &Arc<Document>, span: Range<usize>) -> Self {
        Self(Some((document.clone(), span)))
    }

    pub fn is_in_file(&self) -> bool {
        self.0.is_some()
    }

    /// Returns the arguments of [`Self::within`], or `None` for an empty location.
    pub fn in_document(&self) -> Option<(Arc<Document>, Range<usize>)> {
        self.0.clone()
    }

    pub fn diagnostic(&self, cause: impl Into<String>) -> Diagnostic {
        Diagnostic { cause: cause.into(), location: self.clone(), fix: None }
    }
}

#[derive(Debug)]
pub struct Diagnostic {
    cause: String,
    location: Location,
    fix: Option<String>,
}

impl Diagnostic {
    pub fn new(cause: impl Into<String>) -> Self {
        Location::default().diagnostic(cause)
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    /// Sets the fix, unless the diagnostic already has one.
    pub fn or_fix(self, fix: &str) -> Self {
        if self.fix.is_some() { self } else { self.fix(fix) }
    }

    /// Sets the fix to suggest the known word that is closest to `wrong`. If no word is close, the
    /// fix lists all the known words.
    pub fn suggest<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let known: Vec<_> = known.into_iter().collect();
        match closest(wrong, &known) {
            Some(closest) => self.fix(format!("did you mean `{closest}`?")),
            None => self.fix(format!("use one of: {}", known.join(", "))),
        }
    }

    fn group(&self) -> Group<'_> {
        let mut group = Group::with_title(Level::ERROR.secondary_title(printable(&self.cause)));
        if let Location(Some((document, span))) = &self.location {
            let snippet = Snippet::source(document.masked_near(span)).path(&document.name);
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(span.clone())));
        }
        group.elements(self.fix.iter().map(|fix| Level::HELP.message(printable(fix))))
    }
}

/// Returns the known word that `wrong` is probably a typo of.
pub fn closest<'a>(wrong: &str, known: &[&'a str]) -> Option<&'a str> {
    let wrong: String = wrong.chars().take(100).flat_map(char::to_lowercase).collect();
    let similarity = |word: &str| strsim::jaro_winkler(&wrong, &word.to_lowercase());
    known
        .iter()
        .copied()
        .max_by(|a, b| similarity(a).total_cmp(&similarity(b)))
        .filter(|word| similarity(word) > 0.8)
}

/// All the errors that were found, so that the user can fix them in one round of edits.
#[derive(Debug, Default)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    /// Returns the value of `result`. If it is an error, records the error and returns `None`.
    pub fn record<T>(&mut self, result: Result<T, impl Into<Self>>) -> Option<T> {
        result.map_err(|more| self.0.extend(more.into().0)).ok()
    }

    pub fn first_cause(&self) -> &str {
        self.0.first().map_or("", |diagnostic| &diagnostic.cause)
    }

    /// Returns whether there are more diagnostics than will be shown, so that checking can stop.
    pub fn is_full(&self) -> bool {
        self.0.len() > MAX_SHOWN
    }

    /// Fails if any diagnostic has been recorded.
    pub fn check(self) -> Result<(), Self> {
        if self.0.is_empty() { Ok(()) } else { Err(self) }
    }

    pub fn render(&self, renderer: &Renderer) -> String {
        // Without a line to quote, the renderer still prints a line with only the `|` that it puts
        // to the left of quoted text.
        let is_bare_gutter =
            |line: &&str| anstream::adapter::strip_str(line).to_string().trim() == "|";
        let rendered = |one: &Diagnostic| {
            // The message may repeat a value that contains an API key.
            let text = mask_literal_secrets(&masked(renderer.render(&[one.group()])));
            text.lines()
                .filter(|line| one.location.is_in_file() || !is_bare_gutter(line))
                .collect::<Vec<_>>()
                .join("\n")
        };
        let mut shown: Vec<_> = self.0.iter().map(rendered).collect();
        // Players that extend the same faulty manifest each report the same error.
        let mut seen = HashSet::new();
        shown.retain(|one| seen.insert(one.clone()));
        if shown.len() > MAX_SHOWN {
            shown.truncate(MAX_SHOWN);
            shown.push("There are more mistakes after these.".to_owned());
        }
        shown.join("\n\n")
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl From<Diagnostic> for anyhow::Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Diagnostics::from(diagnostic).into()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain()))
    }
}

impl std::error::Error for Diagnostics {}
