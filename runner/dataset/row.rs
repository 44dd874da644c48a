//! Writes one row of a dataset, and the file that describes its rows, in the form that each trainer
//! expects.

use aireversi_games::Move;
use serde_json::{Map, Value, json};

use super::questions::{Question, Questions, side_to_move};
use super::{Example, Split};
use crate::assess::Grader;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// train.jsonl and test.jsonl with `prompt` and `completion`, for TRL
    Trl,
    /// train.jsonl and test.jsonl with `messages`, and dataset_info.json
    LlamaFactory,
    /// A Hugging Face imagefolder, with a folder for each split
    Imagefolder,
}

impl Format {
    /// Returns the path of a split's rows within the dataset.
    pub fn rows_path(self, split: Split) -> std::path::PathBuf {
        match self {
            Self::Imagefolder => [split.name(), "metadata.jsonl"].iter().collect(),
            _ => format!("{}.jsonl", split.name()).into(),
        }
    }

    /// Returns the name and text of the file from which the trainer learns of the splits, if it
    /// needs one.
    pub(super) fn index_file(
        self,
        questions: &Questions,
        splits: &[Split],
    ) -> Option<(&'static str, String)> {
        let game = questions.game.name();
        let files = splits.iter().map(|&it| (it.name(), self.rows_path(it).display().to_string()));
        match self {
            Self::Imagefolder => None,
            Self::Trl => {
                let files = String::from_iter(
                    files.map(|(name, path)| format!("  - split: {name}\n    path: {path}\n")),
                );
                let card = format!(
                    "---\nconfigs:\n- config_name: default\n  data_files:\n{files}---\n\n\
                     Positions of {game}, made by aireversi-tour {}. The paths of pictures start at this folder.\n",
                    env!("CARGO_PKG_VERSION")
                );
                Some(("README.md", card))
            }
            Self::LlamaFactory => {
                let mut columns = json!({ "messages": "messages" });
                if questions.has_pictures() {
                    columns["images"] = json!("images");
                }
                let tags = json!({
                    "role_tag": "role", "content_tag": "content",
                    "user_tag": "user", "assistant_tag": "assistant",
                });
                let entries = Map::from_iter(files.map(|(name, path)| {
                    let entry = json!({
                        "file_name": path, "formatting": "sharegpt", "columns": columns, "tags": tags,
                    });
                    (format!("{game}_{name}"), entry)
                }));
                Some(("dataset_info.json", format!("{:#}\n", Value::from(entries))))
            }
        }
    }
}

pub(super) struct Row<'a> {
    pub id: usize,
    pub split: Split,
    pub questions: &'a Questions,
    pub question: &'a Question,
    pub example: &'a Example,
    pub grader: Grader,
}

impl Row<'_> {
    /// Returns the name of the picture's file within the folder of its split.
    pub fn file_name(&self) -> String {
        format!("{:07}.png", self.id)
    }

    pub fn to_json(&self, format: Format) -> Value {
        let mut row = self.conversation(format);
        if format != Format::Imagefolder && self.questions.has_pictures() {
            let path =
                self.question.view.map(|_| format!("{}/{}", self.split.name(), self.file_name()));
            row["images"] = json!(path.as_slice());
        }
        self.add_facts(&mut row);
        row
    }

    fn conversation(&self, format: Format) -> Value {
        let Question { text, reply, view, .. } = self.question;
        let message = |role, content| json!({ "role": role, "content": content });
        match format {
            Format::Imagefolder => {
                json!({ "file_name": self.file_name(), "prompt": text, "completion": reply })
            }
            Format::LlamaFactory => {
                let text = format!("{}{text}", view.map_or("", |_| "<image>"));
                json!({ "messages": [message("user", json!(text)), message("assistant", json!(reply))] })
            }
            Format::Trl => {
                // A column must have one type in all rows. The chat templates of text models take
                // only a string, so a dataset without pictures has no lists of parts.
                let content = |text: &str, has_picture: bool| match self.questions.has_pictures() {
                    false => json!(text),
                    true => {
                        let picture = has_picture.then(|| json!({ "type": "image" }));
                        Value::from_iter(
                            picture.into_iter().chain([json!({ "type": "text", "text": text })]),
                        )
                    }
                };
                json!({
                    "prompt": [message("user", content(text, view.is_some()))],
                    "completion": [message("assistant", content(reply, false))],
                })
            }
        }
    }

    /// Adds the columns that every format has. They are all that `grade` needs to judge a reply.
    fn add_facts(&self, row: &mut Value) {
        let Example { position, game_number, grade } = self.example;
        let game = self.questions.game;
        let names = |moves: Vec<Move>| Vec::from_iter(moves.into_iter().map(Move::name));
        let legal = names(position.legal_moves());
        let text = position.to_string();
        row["id"] = json!(self.id);
        row["task"] = json!(self.question.task);
        if self.questions.has_pictures() {
            row["style"] = json!(self.question.view.map_or("none", |view| view.style.name()));
        }
        row["board"] = json!(game.parse_cells(&text));
        row["side"] = json!(side_to_move(game, &**position));
        row["position"] = json!(text);
        row["legal_moves"] = json!(legal);
        row["scores"] = Value::from_iter(legal.iter().map(|&name| grade.scores.get(name).copied()));
        row["best_move"] = json!(grade.best().0);
        row["exact"] = json!(grade.exact);
        row["grader"] = json!(self.grader);
        row["game"] = json!(game_number);
        for (&key, value) in game.info().facts.iter().zip(position.facts()) {
            row[key] = json!(value);
        }
        if self.questions.has_choices() {
            row["choices"] = json!(names(position.choices()));
        }
        if let Some(reply_format) = &self.questions.reply_format {
            row["reply_format"] = json!(reply_format);
        }
    }
}
