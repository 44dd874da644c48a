//! The players that can be named, for a person to choose from.

use aireversi_games::View;
use serde::Serialize;

use super::Roster;
use super::lookup::Definition;
use crate::config::manifest::Manifest;
use crate::config::profile::Profile;
use crate::mistake::Place;
use crate::plan::Kind;

#[derive(Serialize)]
pub struct Listing {
    pub name: String,
    /// `bundled`, or the manifest's path.
    pub source: String,
    pub description: Option<String>,
    /// `None` if its manifest cannot be read.
    pub kind: Option<Kind>,
    /// `None` if it may know any game.
    pub plays: Option<Vec<&'static str>>,
    /// `None` if it sees no picture.
    pub view: Option<View>,
    /// Why it cannot play as it is.
    pub problem: Option<String>,
    /// True also if its manifest cannot be read.
    #[serde(skip)]
    pub may_have_model: bool,
}

impl Roster {
    pub fn list(&self) -> Vec<Listing> {
        let describe = |definition: Definition| {
            let place = Place::default();
            let source = match &definition {
                Definition::File(path) => self.shown(path).display().to_string(),
                _ => "bundled".to_owned(),
            };
            let manifest = self.manifest(&definition, &place).ok().map(|(_, manifest)| manifest);
            let (name, profile) =
                (definition.name(), self.profile(definition, &place, &mut Vec::new()));
            let has_model = profile.as_ref().is_ok_and(|profile| profile.model.is_some());
            Listing {
                name,
                source,
                kind: profile.as_ref().ok().map(|profile| Kind::of(&profile.program, has_model)),
                plays: profile.as_ref().ok().and_then(Profile::games),
                view: profile.as_ref().ok().and_then(|profile| profile.view().ok()?),
                may_have_model: has_model || manifest.as_ref().is_none_or(Manifest::mentions_model),
                description: manifest.and_then(|manifest| manifest.description),
                problem: profile
                    .and_then(|profile| profile.model(&place))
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
