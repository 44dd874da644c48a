//! The line protocol, GTP and NBoard from both sides, and what a person types.

use aireversi_engine_protocols::{gtp, nboard};
use aireversi_games::GAMES;
use aireversi_human::Command;
use aireversi_protocol::{Go, Reply, Request};
use aireversi_search::console::{Console, Gtp, Nboard};
use aireversi_search::{Level, SearchBot};
use aireversi_tour::toolkit::{MergedInfo, Time};

const INFO_BYTES: usize = 300;

pub fn lines(input: &[u8]) -> bool {
    let (text, mut is_read, mut info) =
        (String::from_utf8_lossy(input), false, MergedInfo::new(INFO_BYTES));
    for line in text.lines() {
        if let Some(request) = Request::parse(line) {
            assert_eq!(Request::parse(&request.to_string()), Some(request));
            is_read = true;
        }
        if let Some(reply) = Reply::parse(line) {
            let written = reply.to_string();
            assert!(Reply::parse(&written).is_some() && !written.contains(['\n', '\r', '\0']));
            if let Reply::Info(json) = reply {
                info.merge(json);
            }
            is_read = true;
        }
        if let Ok(time) = line.parse::<Time>() {
            assert_eq!(time.to_string().parse(), Ok(time));
        }
        for &game in GAMES {
            if let Command::Play(chosen) = Command::parse(game, line) {
                assert_eq!(Command::parse(game, chosen.name()), Command::Play(chosen));
            }
        }
        is_read |= gtp::reply(line).is_some() | nboard::answer(line).is_some();
    }
    // A number such as 1e9 is written longer than it was read.
    assert!(serde_json::Value::from(info.finish()).to_string().len() < 8 * INFO_BYTES);
    is_read
}

pub fn consoles(input: &[u8]) -> bool {
    let (bot, limits) =
        (|| SearchBot::new(Level::Beginner), Go { nodes: Some(50), ..Go::default() });
    let (mut gtp, mut nboard, mut is_read) =
        (Gtp::new(bot(), limits), Nboard::new(bot(), limits), false);
    for line in String::from_utf8_lossy(input).lines().map(str::trim) {
        let mut said = Vec::new();
        gtp.answer(line, &mut said).expect("a vector takes any bytes");
        assert!(said.is_empty() || (b"=?".contains(&said[0]) && said.ends_with(b"\n\n")));
        is_read |= said.starts_with(b"=");
        nboard.answer(line, &mut said).expect("a vector takes any bytes");
    }
    is_read
}
