//! Deciding which bad replies call for a health probe. A probe takes time and may cost money, so
//! none is made where the reply itself shows that the server works.

use aireversi_chat::Finish;
use aireversi_protocol::Unreadable;

use super::Quality;

/// A run stops once its model's first this many replies were all cut off by `max_tokens`.
pub const MAX_CUT_OFF_REPLIES: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Check {
    None,
    /// The reply has words, so only the path that pictures take can be broken.
    Sight,
    Full,
}

/// What a server's replies have been like so far.
#[derive(Default)]
pub struct ReplyStats {
    has_complete_reply: bool,
    cut_off_replies: u32,
    unreadable_in_a_row: u32,
    /// The longest row of unreadable replies after which the server was checked.
    longest_checked_row: u32,
}

/// What is known of the server that gave a reply.
#[derive(Clone, Copy)]
pub struct ServerFacts {
    pub is_hosted: bool,
    /// Whether it has given a usable reply since it started, and can be tested for sight.
    pub may_have_gone_blind: bool,
}

impl ReplyStats {
    pub fn new(has_complete_reply: bool) -> Self {
        Self { has_complete_reply, ..Self::default() }
    }

    /// Counts a reply, and returns the check that it calls for.
    pub fn check_for(&mut self, quality: &Quality, finish: Finish, server: ServerFacts) -> Check {
        let kind = match quality {
            Quality::PlayerFault(_) => return Check::Full,
            Quality::Usable => {
                self.unreadable_in_a_row = 0;
                return Check::None;
            }
            Quality::Unreadable(kind) => *kind,
        };
        self.unreadable_in_a_row += 1;
        match (finish, kind) {
            (Finish::Refusal, _) => Check::None,
            (Finish::Malformed, _) => self.if_row_is_unusual(Check::Full),
            (_, Unreadable::Empty) if server.is_hosted => self.if_row_is_unusual(Check::Full),
            (_, Unreadable::Empty | Unreadable::Garbled) => Check::Full,
            _ if server.is_hosted => Check::None,
            (Finish::Loop | Finish::ContextFull, _) => Check::Full,
            (Finish::Length, _) => self.if_row_is_unusual(Check::Full),
            (Finish::Stop, _) if server.may_have_gone_blind => self.if_row_is_unusual(Check::Sight),
            (Finish::Stop, _) => Check::None,
        }
    }

    /// A model that often fails on a healthy server would be probed all the time. So the server
    /// is checked at the first failure, and then only if twice as many come in a row as before.
    fn if_row_is_unusual(&mut self, check: Check) -> Check {
        if self.unreadable_in_a_row < 2 * self.longest_checked_row {
            return Check::None;
        }
        self.longest_checked_row = self.unreadable_in_a_row;
        check
    }

    /// Forgets the failures of a server that was found broken, since they were not its model's.
    pub fn forget_failures(&mut self) {
        self.unreadable_in_a_row = 0;
        self.longest_checked_row = 0;
    }

    /// Counts a reply to a real question, and returns whether too many have all been cut off.
    pub fn are_all_cut_off(&mut self, quality: &Quality, finish: Finish) -> bool {
        let is_cut_off = finish == Finish::Length && !matches!(quality, Quality::Usable);
        self.has_complete_reply |= !is_cut_off;
        self.cut_off_replies += u32::from(is_cut_off);
        !self.has_complete_reply && self.cut_off_replies >= MAX_CUT_OFF_REPLIES
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOCAL: ServerFacts = ServerFacts { is_hosted: false, may_have_gone_blind: true };
    const HOSTED: ServerFacts = ServerFacts { is_hosted: true, ..LOCAL };

    fn checks(kind: Unreadable, finish: Finish, server: ServerFacts) -> usize {
        let mut stats = ReplyStats::default();
        let all = (0..100).map(|_| stats.check_for(&Quality::Unreadable(kind), finish, server));
        all.filter(|&check| check != Check::None).count()
    }

    #[test]
    fn noise_is_always_checked_and_words_rarely_or_never() {
        assert_eq!(checks(Unreadable::Garbled, Finish::Stop, LOCAL), 100);
        assert_eq!(checks(Unreadable::Empty, Finish::Stop, LOCAL), 100);
        assert_eq!(checks(Unreadable::Format, Finish::Stop, LOCAL), 7);
        assert_eq!(checks(Unreadable::Format, Finish::Refusal, LOCAL), 0);
        assert_eq!(checks(Unreadable::Format, Finish::Stop, HOSTED), 0);
        assert_eq!(checks(Unreadable::Truncated, Finish::Length, HOSTED), 0);
    }

    #[test]
    fn one_whole_reply_shows_that_the_limit_can_be_met() {
        let cut_off = Quality::Unreadable(Unreadable::Truncated);
        for (has_complete_reply, expected) in [(false, Some(MAX_CUT_OFF_REPLIES)), (true, None)] {
            let mut stats = ReplyStats::new(has_complete_reply);
            assert_eq!(
                (1..100).find(|_| stats.are_all_cut_off(&cut_off, Finish::Length)),
                expected
            );
        }
    }
}
