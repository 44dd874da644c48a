//! Decides after which bad replies a server must be checked with health probes, which are simple
//! questions with known answers. A health probe takes time and may cost money, so no probe is sent
//! if the reply itself shows that the server works.

use aireversi_chat::Finish;
use aireversi_protocol::Unreadable;

use super::Quality;
use crate::record::MAX_CUT_OFF_REPLIES;

/// The health probes that must be sent to a server after a reply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Check {
    None,
    /// Only the image probe, which tests whether the model still sees pictures.
    Sight,
    /// Both the text probe and the image probe.
    Full,
}

/// Counts of a server's bad replies, which decide when it is checked and when the run stops.
#[derive(Default)]
pub struct ReplyStats {
    has_complete_reply: bool,
    cut_off_replies: u32,
    unreadable_in_a_row: u32,
    /// The value of `unreadable_in_a_row` when `if_streak_is_unusual` last called for a check.
    last_checked_streak: u32,
}

impl ReplyStats {
    pub fn new(has_complete_reply: bool) -> Self {
        Self { has_complete_reply, ..Self::default() }
    }

    /// Counts a reply, and returns the health probes that must be sent because of it. `is_hosted`
    /// says whether the model runs at a paid service.
    pub fn check_for(&mut self, quality: &Quality, finish: Finish, is_hosted: bool) -> Check {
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
            (Finish::Malformed, _) => self.if_streak_is_unusual(),
            (_, Unreadable::Empty) if is_hosted => self.if_streak_is_unusual(),
            (_, Unreadable::Empty | Unreadable::Garbled) => Check::Full,
            _ if is_hosted => Check::None,
            (Finish::Loop | Finish::ContextFull, _) => Check::Full,
            (Finish::Length, _) => self.if_streak_is_unusual(),
            (Finish::Stop, _) => Check::None,
        }
    }

    /// Returns `Check::Full` if the current streak of unreadable replies is unusually long, and
    /// otherwise `Check::None`.
    ///
    /// The server is checked at the first unreadable reply, and after that only when a streak is
    /// twice as long as at the last check. Otherwise, a model that often fails on a healthy server
    /// would cause health probes all the time.
    fn if_streak_is_unusual(&mut self) -> Check {
        if self.unreadable_in_a_row < 2 * self.last_checked_streak {
            return Check::None;
        }
        self.last_checked_streak = self.unreadable_in_a_row;
        Check::Full
    }

    /// Resets the streak of unreadable replies. This is called when the server turns out to be
    /// broken, because those replies were then not the model's fault.
    pub fn reset_unreadable_streak(&mut self) {
        self.unreadable_in_a_row = 0;
        self.last_checked_streak = 0;
    }

    /// Counts a reply to a question about a board. Returns `true` if there have been at least
    /// `MAX_CUT_OFF_REPLIES` such replies, and a token limit cut off all of them.
    pub fn count_and_check_cut_offs(&mut self, quality: &Quality, finish: Finish) -> bool {
        let is_cut_off = finish == Finish::Length && !matches!(quality, Quality::Usable);
        self.has_complete_reply |= !is_cut_off;
        self.cut_off_replies += u32::from(is_cut_off);
        !self.has_complete_reply && self.cut_off_replies >= MAX_CUT_OFF_REPLIES
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOCAL: bool = false;
    const HOSTED: bool = true;

    /// Returns how many of 100 such replies in a row cause a check.
    fn checks(kind: Unreadable, finish: Finish, is_hosted: bool) -> usize {
        let mut stats = ReplyStats::default();
        let all = (0..100).map(|_| stats.check_for(&Quality::Unreadable(kind), finish, is_hosted));
        all.filter(|&check| check != Check::None).count()
    }

    #[test]
    fn a_local_server_is_checked_after_every_garbled_or_empty_reply_and_other_checks_are_rare() {
        assert_eq!(checks(Unreadable::Garbled, Finish::Stop, LOCAL), 100);
        assert_eq!(checks(Unreadable::Empty, Finish::Stop, LOCAL), 100);
        assert_eq!(checks(Unreadable::Truncated, Finish::Length, LOCAL), 7);
        assert_eq!(checks(Unreadable::Format, Finish::Stop, LOCAL), 0);
        assert_eq!(checks(Unreadable::Format, Finish::Refusal, LOCAL), 0);
        assert_eq!(checks(Unreadable::Format, Finish::Stop, HOSTED), 0);
        assert_eq!(checks(Unreadable::Truncated, Finish::Length, HOSTED), 0);
    }

    #[test]
    fn cut_off_replies_stop_the_run_only_if_no_reply_was_ever_complete() {
        let cut_off = Quality::Unreadable(Unreadable::Truncated);
        for (has_complete_reply, expected) in [(false, Some(MAX_CUT_OFF_REPLIES)), (true, None)] {
            let mut stats = ReplyStats::new(has_complete_reply);
            assert_eq!(
                (1..100).find(|_| stats.count_and_check_cut_offs(&cut_off, Finish::Length)),
                expected
            );
        }
    }
}
