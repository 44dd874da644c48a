//! Defines the levels of thinking that a model can be asked for, and separates a model's thoughts
//! from its answer when both are in the text of a reply.

use strum::{EnumString, IntoStaticStr, VariantNames};

/// How much a model is asked to think, from the least to the most.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumString, IntoStaticStr, VariantNames,
)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs, reason = "the efforts have the providers' own names")]
pub enum Thinking {
    Off,
    Minimal,
    Low,
    /// The model thinks with its usual effort.
    On,
    Medium,
    High,
    Xhigh,
    Max,
}

impl Thinking {
    /// Returns the level's name as it is written in a configuration file, such as `high`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Returns the level as a value for `reasoning_effort`, or `None` for `Off` and `On`, which
    /// name no particular effort.
    pub(crate) fn effort(self) -> Option<&'static str> {
        (!matches!(self, Self::Off | Self::On)).then(|| self.name())
    }
}

/// The tags with which models open and close their thoughts.
const THOUGHT_TAGS: [(&str, &str); 12] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<seed:think>", "</seed:think>"),
    ("<mm:think>", "</mm:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel>thought", "<channel|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|open|>think<|sep|>", "<|close|>think<|sep|>"),
    ("<|channel|>analysis", "<|channel|>final"),
];

/// The tags that some formats put around the answer itself.
const ANSWER_TAGS: [(&str, &str); 3] = [
    ("<|message|>", "<|return|>"),
    ("<|START_RESPONSE|>", "<|END_RESPONSE|>"),
    ("<|begin_of_solution|>", "<|end_of_solution|>"),
];

/// Returns the text of a reply without the model's thoughts. A closing tag counts even without an
/// opening tag, because some chat templates put the opening tag in the prompt.
pub fn without_thoughts(content: &str) -> &str {
    let answer = THOUGHT_TAGS.iter().fold(content, |text, (open, close)| {
        let after = text.rsplit_once(close).map_or(text, |(_, after)| after);
        after.split_once(open).map_or(after, |(before, _)| before)
    });
    ANSWER_TAGS.iter().fold(answer, |text, (open, close)| {
        let inside = text.trim_start().strip_prefix(open);
        inside.map_or(text, |inside| inside.split_once(close).map_or(inside, |(body, _)| body))
    })
}

/// Returns the thoughts that [`without_thoughts`] removes, without their tags. The result is empty
/// if the reply has only an empty pair of tags, which some models write when thinking is off.
pub(crate) fn inline_thoughts(content: &str) -> String {
    let answer = without_thoughts(content);
    if answer.len() == content.len() {
        return String::new();
    }
    // `answer` is a slice of `content`, so the difference of their addresses is its offset.
    let start = answer.as_ptr().addr() - content.as_ptr().addr();
    let rest = [&content[..start], &content[start + answer.len()..]].concat();
    let tags = THOUGHT_TAGS.iter().chain(&ANSWER_TAGS).flat_map(|&(open, close)| [open, close]);
    tags.fold(rest, |text, tag| text.replace(tag, "")).trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thoughts_are_told_from_the_answer_in_every_format() {
        for (open, close) in THOUGHT_TAGS {
            for reply in [format!("{open}B2?{close}C4"), format!("B2?{close}C4")] {
                assert_eq!((without_thoughts(&reply), &*inline_thoughts(&reply)), ("C4", "B2?"));
            }
            let unfinished = format!("{open}B2?");
            assert_eq!(
                (without_thoughts(&unfinished), &*inline_thoughts(&unfinished)),
                ("", "B2?")
            );
        }
    }

    #[test]
    fn tags_around_the_answer_are_removed() {
        // This is the Harmony format, which OpenAI's gpt-oss models use.
        let harmony =
            "<|channel|>analysis<|message|>hm<|end|><|channel|>final<|message|>{}<|return|>";
        assert_eq!(without_thoughts(harmony), "{}");
    }

    #[test]
    fn an_empty_pair_of_tags_is_no_thought() {
        assert_eq!(inline_thoughts("<think>\n\n</think>\nC4"), "");
    }
}
