//! The fuzz target for a model server's response. It also covers the parsers of the reply's text:
//! those of the vision player, which read a move or a board, and those of `aireversi-forge`, which
//! read code, edits or a review.

use std::sync::LazyLock;

use aireversi_chat::{Completion, Error, parse_response};
use aireversi_forge::replies::{self, Patch, Review};
use aireversi_forge::{Call, Files, edits, functions};
use aireversi_vision::{AnswerSchema, BoardFormat, BoardLayout, read_move};
use serde_json::{Value, json};

/// The formats of a model's answer: a Reversi square, a Tetris placement (a rotation and a column),
/// and the number of a placement that is shown in the picture.
static SCHEMAS: LazyLock<[AnswerSchema; 3]> = LazyLock::new(|| {
    let fields = [
        json!({ "move": "[A-H][1-8]" }),
        json!({ "target_rot": "0-3", "target_x": "0-9" }),
        json!({ "choice": "1-34" }),
    ];
    fields.map(|fields| from_json(json!({ "fields": fields })))
});

fn from_json<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).expect("the JSON literal matches the type")
}

/// Parses the input as a response body, either plain or streamed. If that fails, the input itself
/// is used as the reply text. Returns whether any parser found what it looks for.
pub fn model_replies(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let is_known_error = matches!(parse_response(400, false, input), Err(Error::ContextFull(_)));
    let plain = || Completion { content: text.to_string(), ..Completion::default() };
    let reply = parse_response(200, false, input)
        .or_else(|_| parse_response(200, true, input))
        .unwrap_or_else(|_| plain());
    let moves =
        Vec::from_iter(SCHEMAS.iter().filter_map(|schema| read_move(schema, &reply, false).ok()));
    assert!(
        moves.iter().all(|it| it.chars().all(|c| c.is_ascii_alphanumeric() || ",.-".contains(c))),
        "{moves:?}"
    );

    let cells =
        BoardLayout { columns: "ABCDEFGH".into(), rows: 8, are_named: true, marks: "XO".into() };
    let boards =
        [BoardFormat::Lists, BoardFormat::Grid].map(|format| format.read(&cells, &reply.content));
    assert!(boards.iter().flatten().all(|board| board.len() == 64));
    // The well is the playing field of Tetris.
    let well =
        BoardLayout { columns: "0123456789".into(), rows: 20, are_named: false, marks: "X".into() };
    assert!(BoardFormat::Grid.read(&well, &reply.content).is_none_or(|well| well.len() == 200));

    let call = Call {
        reply: reply.content,
        cut_off: reply.metadata.finish.is_cut_off(),
        ..Call::default()
    };
    if let Ok(code) = replies::file(&call, "a.js", "") {
        assert_eq!(replies::clean(&code), Some(code));
    }
    // Replacing functions keeps every other line, and each function that was there.
    let old = "start();\nfunction f() {\n  a;\n}\nend();\n";
    let replaced = replies::all_code(&call).and_then(|code| functions::replace("a.js", old, &code));
    if let Ok(new) = &replaced {
        assert!(new.starts_with("start();\n") && new.ends_with("\nend();\n"), "{new}");
    }
    let files = Files::from([("a.js".to_owned(), "let é = 1;\nlet b = 2;\n".to_owned())]);
    let patched = Patch::read(&call).and_then(|patch| edits::apply(&files, &patch.edits));
    assert!(patched.iter().all(|new| new.keys().eq(files.keys()) && *new != files));
    is_known_error
        || !moves.is_empty()
        || boards.iter().any(Option::is_some)
        || replaced.is_ok()
        || patched.is_ok()
        || Review::read(&call).is_ok()
}
