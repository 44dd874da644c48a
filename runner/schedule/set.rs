//! A set of ids, at one bit each.

#[derive(Default)]
pub struct GameSet {
    words: Vec<u64>,
    count: u64,
}

impl GameSet {
    /// Whether the id is new.
    pub fn insert(&mut self, id: u64) -> bool {
        let (word, new) = ((id / 64) as usize, !self.contains(id));
        self.words.resize(self.words.len().max(word + 1), 0);
        self.words[word] |= 1 << (id % 64);
        self.count += u64::from(new);
        new
    }

    pub fn contains(&self, id: u64) -> bool {
        self.words.get((id / 64) as usize).is_some_and(|word| word >> (id % 64) & 1 == 1)
    }

    pub fn count(&self) -> u64 {
        self.count
    }
}
