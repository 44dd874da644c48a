//! Decides which players of the records are the same, and gives each a name of its own.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use super::imported::ImportedFile;
use super::sources::Run;
use crate::plan::{PlayerSpec, mark_unequal_clocks};
use crate::text::{Bilingual, tr};

/// With more notes of one kind than this, the rest are left to `origins` in the JSON results.
const MAX_NOTES: usize = 5;

#[derive(Default)]
pub struct Roster {
    pub members: Vec<Member>,
    /// For each run, the index in `members` of each of its players.
    pub of_runs: Vec<Vec<usize>>,
}

#[derive(Default, Serialize)]
pub struct Member {
    /// The name in the leaderboard, which no other member has.
    pub name: String,
    /// The names that the player has in its records. The first is that of the oldest.
    names: Vec<String>,
    records: Vec<PathBuf>,
    /// `None` for a player that is known only from files of games.
    #[serde(skip)]
    pub spec: Option<PlayerSpec>,
    #[serde(skip)]
    identity: BTreeMap<String, Value>,
    /// Whether games of a file count for this player of a run, on the evidence of its name alone.
    #[serde(skip)]
    is_matched_by_name: bool,
    /// For a player of a file, the players of runs that have its name, if there are several.
    #[serde(skip)]
    pub possible_versions: Vec<usize>,
}

impl Roster {
    /// Also makes the games of the `files` refer to the members.
    pub fn of(runs: &[Run], files: &mut [ImportedFile]) -> Self {
        let mut roster = Self::default();
        let mut by_identity = HashMap::new();
        for run in runs {
            roster.add_run(run, &mut by_identity);
        }
        // A file has only names. One stands for a player of a run only if no other has that name.
        let mut by_name = HashMap::<_, BTreeSet<_>>::new();
        for (index, member) in roster.members.iter().enumerate() {
            member
                .names
                .iter()
                .for_each(|it| _ = by_name.entry(it.clone()).or_default().insert(index));
        }
        for file in files {
            let indices = Vec::from_iter(file.names.iter().map(|name| {
                let known = by_name.entry(name.clone()).or_default();
                if known.len() != 1 {
                    let index = roster.add_member(None, BTreeMap::new());
                    let versions = std::mem::replace(known, [index].into());
                    roster.members[index].possible_versions.extend(versions);
                }
                let index = *known.first().expect("it has one member");
                let member = &mut roster.members[index];
                member.is_matched_by_name = member.spec.is_some();
                member.add_record(name, &file.path);
                index
            }));
            file.games.iter_mut().for_each(|it| it.players = it.players.map(|own| indices[own]));
        }
        roster.assign_names();
        roster
    }

    fn add_run(&mut self, run: &Run, by_identity: &mut HashMap<String, Vec<usize>>) {
        let mut indices = Vec::new();
        for player in run.spec.players() {
            let mut identity = player.identity();
            // A server may answer with another model under the same address and name.
            let served = run.history.of(&player.name).map(|it| &it.identity);
            let served =
                served.filter(|_| player.model.as_ref().is_some_and(|it| !it.is_managed()));
            identity.insert("model".to_owned(), json!(served.map(|it| (&it.model, &it.weights))));
            identity.insert("person".to_owned(), json!(player.is_human().then_some(&player.name)));
            let copies = by_identity.entry(json!(identity).to_string()).or_default();
            // Copies of a player in one run stay apart, because they may have played each other.
            let is_of_another = |index: &usize| {
                let names = &self.members[*index].names;
                let is_named = |it: &PlayerSpec| names.contains(&it.name);
                indices.contains(index)
                    || (!is_named(player) && run.spec.players().iter().any(is_named))
            };
            let free = || copies.iter().copied().filter(|index| !is_of_another(index));
            let namesake = free().find(|&index| self.members[index].names.contains(&player.name));
            let index = namesake.or(free().next()).unwrap_or_else(|| {
                copies.push(self.add_member(Some(player.clone()), identity));
                self.members.len() - 1
            });
            self.members[index].add_record(&player.name, &run.folders[0]);
            indices.push(index);
        }
        self.of_runs.push(indices);
    }

    fn add_member(&mut self, spec: Option<PlayerSpec>, identity: BTreeMap<String, Value>) -> usize {
        self.members.push(Member { spec, identity, ..Member::default() });
        self.members.len() - 1
    }

    /// Numbers the members that share a name, oldest first.
    fn assign_names(&mut self) {
        let mut taken = BTreeSet::from_iter(self.members.iter().map(|it| it.names[0].clone()));
        for versions in self.namesakes() {
            for &index in &versions {
                let member = &mut self.members[index];
                let mut numbered = (1..).map(|number| format!("{} v{number}", member.names[0]));
                member.name = match versions.len() {
                    1 => member.names[0].clone(),
                    _ => numbered.find(|it| taken.insert(it.clone())).expect("numbers do not end"),
                };
                member.spec.iter_mut().for_each(|spec| spec.name.clone_from(&member.name));
            }
        }
    }

    /// Groups the members by their first names.
    fn namesakes(&self) -> Vec<Vec<usize>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, member) in self.members.iter().enumerate() {
            groups.entry(&member.names[0]).or_default().push(index);
        }
        groups.into_values().collect()
    }

    /// Returns the settings of these members, for one table. Those from files have none.
    pub fn specs(&self, members: &[usize]) -> Vec<Option<PlayerSpec>> {
        let specs = members.iter().map(|&index| &self.members[index].spec);
        let mut known = Vec::from_iter(specs.clone().flatten().cloned());
        mark_unequal_clocks(&mut known);
        let mut known = known.into_iter();
        specs.map(|spec| spec.as_ref().and_then(|_| known.next())).collect()
    }

    /// `is_rated` says whether the member with this name has a rating.
    pub fn notes(&self, is_rated: impl Fn(&str) -> bool) -> Vec<Bilingual> {
        let namesakes = self.namesakes();
        let successive = namesakes.iter().flat_map(|versions| versions.windows(2));
        let successive = successive.map(|two| (&self.members[two[0]], &self.members[two[1]]));
        // A player of a file has no row if all its games turned out to be those of a run.
        let shown = successive.filter(|(_, later)| later.spec.is_some() || is_rated(&later.name));
        let versions = shown.map(|(earlier, later)| later.difference(earlier));
        let renamed = self.members.iter().filter(|it| it.names.len() > 1).map(|it| {
            tr!(
                "{} is the same player as {}.",
                "{} は {} と同じプレイヤーです。",
                it.name,
                Bilingual::join(&it.names[1..], tr!(" and ", "、"))
            )
        });
        let matched = self.members.iter().filter(|it| it.is_matched_by_name).map(|it| &*it.name);
        let matched = Some(Bilingual::list(matched)).filter(|names| !names.is_empty());
        let matched = matched.map(|names| {
            tr!("A file of games has only names, so these players were matched by name alone: {names}.", "棋譜ファイルには名前しかないため、次のプレイヤーは名前だけで対応付けました：{names}。")
        });
        versions.take(MAX_NOTES).chain(renamed.take(MAX_NOTES)).chain(matched).collect()
    }
}

impl Member {
    fn add_record(&mut self, name: &String, path: &Path) {
        self.names.extend((!self.names.contains(name)).then(|| name.clone()));
        self.records.push(path.to_owned());
    }

    /// Says why this member is not the `earlier` one of the same name.
    fn difference(&self, earlier: &Self) -> Bilingual {
        let name = &self.name;
        let record = self.records[0].display();
        if self.spec.is_none() {
            return tr!(
                "{name} is from {record}, which does not say which version played.",
                "{name} は {record} のプレイヤーですが、どの版が対局したかは記録されていません。"
            );
        }
        let keys = BTreeSet::from_iter(self.identity.keys().chain(earlier.identity.keys()));
        let changed =
            keys.into_iter().filter(|&key| self.identity.get(key) != earlier.identity.get(key));
        let how = match Vec::from_iter(changed.map(String::as_str)).join("`, `") {
            keys if keys.is_empty() => tr!("is a copy of", "の複製です"),
            keys => tr!("differs in `{keys}` from", "とは `{keys}` が異なります"),
        };
        tr!(
            "{name}, first seen in {record}, {how} {}.",
            "{name}（初出は {record}）は、{} {how}。",
            earlier.name
        )
    }
}
