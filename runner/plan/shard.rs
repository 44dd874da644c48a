//! A tournament can be split into shards, so that several machines or cluster jobs each play a
//! part.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const MAX_SHARDS: u64 = 100_000;

/// One of `count` shards. Games are assigned to the shards in rotation. The two games in which the
/// same players play one opening with each colour are always in the same shard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub count: u64,
    /// The number of this shard, starting at 1.
    pub number: u64,
}

impl Shard {
    /// Returns how many of `all` items are assigned to this shard. If they do not divide evenly,
    /// the lowest-numbered shards get one more each.
    pub fn share_of(self, all: u64) -> u64 {
        (all + self.count - self.number) / self.count
    }
}

#[derive(Debug, thiserror::Error)]
#[error("give K/N, such as 1/4, with K from 1 to N and N up to {MAX_SHARDS}")]
pub struct ParseShardError;

impl FromStr for Shard {
    type Err = ParseShardError;

    fn from_str(text: &str) -> Result<Self, ParseShardError> {
        let both = text
            .split_once('/')
            .and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        let shard = both.map(|(number, count)| Self { count, number });
        let fits =
            |shard: &Self| (1..=shard.count).contains(&shard.number) && shard.count <= MAX_SHARDS;
        shard.filter(fits).ok_or(ParseShardError)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = ParseShardError;

    fn try_from(text: String) -> Result<Self, ParseShardError> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
