//! Fuzz targets for a person's typed input, and for both sides of three text protocols for players:
//! this project's own *line protocol*, GTP (the Go Text Protocol) and that of the NBoard program.

use aireversi_engine_protocols::{gtp, nboard};
use aireversi_games::GAMES;
use aireversi_human::Command;
use aireversi_protocol::{Go, Reply, Request, Session};
use aireversi_search::console::{Console, Gtp, Nboard};
use aireversi_search::{Level, SearchBot};
use aireversi_tour::toolkit::{HumanDuration, MergedInfo, misspelling_hint};

/// The size limit on a player's `info` replies, which are JSON objects that are merged into one. It
/// is small, so that short inputs can exceed it.
const MAX_INFO_BYTES: usize = 300;

/// Gives each line of the input to every parser of single lines. Checks that a parsed value can be
/// written and parsed again. Returns whether any line was a valid message of a protocol.
pub fn lines(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let mut any_parsed = false;
    let mut info = MergedInfo::new(MAX_INFO_BYTES);
    for line in text.lines() {
        if let Some(request) = Request::parse(line) {
            assert_eq!(Request::parse(&request.to_string()), Some(request));
            any_parsed = true;
        }
        if let Some(reply) = Reply::parse(line) {
            let written = reply.to_string();
            assert!(Reply::parse(&written).is_some() && !written.contains(['\n', '\r', '\0']));
            if let Reply::Info(json) = reply {
                info.merge(json);
            }
            any_parsed = true;
        }
        if let Ok(time) = line.parse::<HumanDuration>() {
            assert_eq!(time.to_string().parse(), Ok(time));
        }
        for &game in GAMES {
            misspelling_hint(game, line);
            if let Command::Play(chosen) = Command::parse(game, line) {
                assert_eq!(Command::parse(game, chosen.name()), Command::Play(chosen));
            }
        }
        any_parsed |= gtp::reply(line).is_some() | nboard::answer(line).is_some();
    }
    // The assertion allows 8 times the limit, because a number such as 1e9 gets longer when it is
    // written back as JSON.
    assert!(serde_json::Value::from(info.finish()).to_string().len() < 8 * MAX_INFO_BYTES);
    any_parsed
}

/// Sends each line of the input as a command to the bundled engine, over GTP, NBoard and the line
/// protocol. Returns whether any line was a valid GTP command or led to a move.
pub fn consoles(input: &[u8]) -> bool {
    // The input's length picks the level. The strongest level is included because only that level
    // has code that divides the game's time among its moves.
    let level = [Level::Beginner, Level::Strongest][input.len() % 2];
    let bot = || SearchBot::new(level);
    let limits = Go { nodes: Some(50), ..Go::default() };
    let mut gtp = Gtp::new(bot(), limits);
    let mut nboard = Nboard::new(bot(), limits);
    let mut session = Session::new(bot());
    let mut any_parsed = false;
    for line in String::from_utf8_lossy(input).lines().map(str::trim) {
        let mut output = Vec::new();
        gtp.answer(line, &mut output).expect("writing to a Vec cannot fail");
        assert!(output.is_empty() || (b"=?".contains(&output[0]) && output.ends_with(b"\n\n")));
        any_parsed |= output.starts_with(b"=");
        nboard.answer(line, &mut output).expect("writing to a Vec cannot fail");
        // The input may neither remove the node limit nor start threads, so that each case stays
        // fast.
        let request = match Request::parse(line) {
            Some(Request::Go(go)) => Request::Go(Go { nodes: limits.nodes, ..go }),
            Some(Request::Option("threads", _)) | None => continue,
            Some(other) => other,
        };
        session.receive(request, &mut |reply| any_parsed |= matches!(reply, Reply::Answer(_)));
    }
    any_parsed
}
