//! Lists the available players, so that a person can choose among them.

use aireversi_games::View;
use serde::Serialize;

use super::PlayerRegistry;
use super::lookup::Definition;
use crate::config::Located;
use crate::config::manifest::Manifest;
use crate::config::player_builder::PlayerBuilder;
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::plan::{Kind, Program};
use crate::text::shortened;

/// The description of one available player.
#[derive(Serialize)]
pub struct Listing {
    pub name: String,
    /// Where the player is defined: the path of its manifest, or the word `bundled`.
    pub source: String,
    pub description: Option<String>,
    pub description_ja: Option<String>,
    /// The kind of player, or `None` if its manifest cannot be read.
    pub kind: Option<Kind>,
    /// The games that the player supports, or `None` if it may support any game.
    pub plays: Option<Vec<&'static str>>,
    /// How the player's picture is drawn, or `None` if it sees no picture.
    pub view: Option<View>,
    /// The reason why the player cannot play at present, if there is one.
    pub problem: Option<String>,
    /// Whether the player uses a model. This is also true if its manifest cannot be read.
    #[serde(skip)]
    pub may_have_model: bool,
}

impl PlayerRegistry {
    /// Checks a name that came from a web request, or from a run folder that may be someone else's.
    /// It must be that of a listed player, and its settings in brackets must name no file.
    pub fn check_listed(&self, wanted: &str) -> Result<(), Diagnostics> {
        let (name, overrides) =
            self.split(&Located::unlocated(wanted.into()), self.scope(), &[])?;
        let known = self.known(self.scope());
        let Some(definition) = known.iter().find(|it| it.name() == name.value) else {
            let names = Vec::from_iter(self.list().into_iter().map(|listing| listing.name));
            let cause = format!("there is no player `{}`", shortened(&name.value, 100));
            let names = names.iter().map(String::as_str);
            return Err(Diagnostic::new(cause).suggest(&name.value, names).into());
        };
        let builder = self.builder(definition.clone(), &name.location, &mut Vec::new())?;
        let is_bundled = matches!(builder.program, Program::Builtin(_));
        overrides.first_unsafe_key(is_bundled).map_or(Ok(()), |key| {
            let cause = format!(
                "the page cannot set `{key}` of {}, because the value may name a file",
                name.value
            );
            Err(Diagnostic::new(cause).fix("set it in a manifest, or play in the terminal").into())
        })
    }

    /// Lists the players that can be selected by name. If several have the same name, only the
    /// first in the lookup order is listed.
    pub fn list(&self) -> Vec<Listing> {
        let describe = |definition: Definition| {
            let location = Location::default();
            let source = match &definition {
                Definition::File(path) => self.shown(path).display().to_string(),
                _ => "bundled".to_owned(),
            };
            let manifest = self.manifest(&definition, &location).ok().map(|(_, manifest)| manifest);
            let name = definition.name();
            let builder = self.builder(definition, &location, &mut Vec::new());
            let has_model = builder.as_ref().is_ok_and(|builder| builder.model.is_some());
            Listing {
                name,
                source,
                kind: builder.as_ref().ok().map(|builder| Kind::of(&builder.program, has_model)),
                plays: builder.as_ref().ok().and_then(PlayerBuilder::games),
                view: builder.as_ref().ok().and_then(|builder| builder.view().ok()?),
                may_have_model: has_model || manifest.as_ref().is_none_or(Manifest::mentions_model),
                description_ja: manifest.as_ref().and_then(|it| it.description_ja.clone()),
                description: manifest.and_then(|manifest| manifest.description),
                problem: builder
                    .and_then(|builder| builder.model(&location))
                    .err()
                    .map(|all| all.first_cause().to_owned()),
            }
        };
        let mut seen = std::collections::HashSet::new();
        self.known(self.scope())
            .into_iter()
            .filter(|found| seen.insert(found.name()))
            .map(describe)
            .collect()
    }
}
