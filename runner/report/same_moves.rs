//! Says which players made the same moves throughout a run. That usually means that one program was
//! entered twice, or that a setting has no effect.

use serde::Serialize;

use crate::plan::PlayerSpec;
use crate::text::{Bilingual, tr};

/// In fewer positions than this, two players could give the same answers by chance.
pub const MIN_SAME_POSITIONS: usize = 5;

/// A group of players that made the same moves throughout the run.
#[derive(Serialize)]
pub struct SameMoves {
    players: Vec<String>,
}

impl SameMoves {
    /// Groups the players. `are_alike` takes the indices of two players, and says whether they made
    /// the same moves. A player joins the first group in which that is true for every member.
    /// Groups of one are left out.
    pub fn find(players: &[PlayerSpec], are_alike: impl Fn(usize, usize) -> bool) -> Vec<Self> {
        let mut groups = Vec::<Vec<usize>>::new();
        for player in 0..players.len() {
            match groups.iter_mut().find(|group| group.iter().all(|&it| are_alike(it, player))) {
                Some(group) => group.push(player),
                None => groups.push(vec![player]),
            }
        }
        let named = |group: Vec<usize>| Self {
            players: group.into_iter().map(|player| players[player].name.clone()).collect(),
        };
        groups.into_iter().filter(|group| group.len() > 1).map(named).collect()
    }

    /// `what` completes the sentence that begins with the players' names.
    pub fn note(&self, what: Bilingual) -> Bilingual {
        let [others @ .., last] = &self.players[..] else { unreachable!("a group has players") };
        tr!(
            "{} and {last} {what}. If they should differ, check their programs and settings.",
            "{} と {last} は{what}。違いがあるはずなら、プログラムと設定を確認してください。",
            Bilingual::list(others)
        )
    }
}
