//! The line protocol, GTP and NBoard from both sides, and what a person types.

use aireversi_engine_protocols::{gtp, nboard};
use aireversi_games::GAMES;
use aireversi_human::Command;
use aireversi_protocol::{Go, Reply, Request, Session};
use aireversi_search::console::{Console, Gtp, Nboard};
use aireversi_search::{Level, SearchBot};
use aireversi_tour::toolkit::{HumanDuration, MergedInfo, misspelt};

const INFO_BYTES: usize = 300;

pub fn lines(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let mut is_read = false;
    let mut info = MergedInfo::new(INFO_BYTES);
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
        if let Ok(time) = line.parse::<HumanDuration>() {
            assert_eq!(time.to_string().parse(), Ok(time));
        }
        for &game in GAMES {
            misspelt(game, line);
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
    // Only the strongest shares out a game's time by itself.
    let level = [Level::Beginner, Level::Strongest][input.len() % 2];
    let bot = || SearchBot::new(level);
    let limits = Go { nodes: Some(50), ..Go::default() };
    let mut gtp = Gtp::new(bot(), limits);
    let mut nboard = Nboard::new(bot(), limits);
    let mut session = Session::new(bot());
    let mut is_read = false;
    for line in String::from_utf8_lossy(input).lines().map(str::trim) {
        let mut said = Vec::new();
        gtp.answer(line, &mut said).expect("a vector takes any bytes");
        assert!(said.is_empty() || (b"=?".contains(&said[0]) && said.ends_with(b"\n\n")));
        is_read |= said.starts_with(b"=");
        nboard.answer(line, &mut said).expect("a vector takes any bytes");
        let request = match Request::parse(line) {
            Some(Request::Go(go)) => Request::Go(Go { nodes: limits.nodes, ..go }),
            Some(Request::Option("threads", _)) | None => continue,
            Some(other) => other,
        };
        session.receive(request, &mut |reply| is_read |= matches!(reply, Reply::Answer(_)));
    }
    is_read
}
