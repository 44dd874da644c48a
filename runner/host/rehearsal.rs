//! Starting a player once, and asking a model one real question, so that a bad set-up shows now
//! and not in the morning.

use aireversi_games::{Ballot, Rng, Status, replay};
use aireversi_protocol::{Answer, NewGame, Unreadable};
use serde_json::Value;

use super::Venue;
use crate::arbiter::{Failure, Observation, Player, Question, Response, Timekeeper};
use crate::kit::Kit;
use crate::mistake::Mistake;
use crate::plan::Entrant;
use crate::text::shortened;

/// Past every bundled opening, so that it is no question of a real game.
const PLIES: usize = 12;

/// What became of a model's question.
pub struct Rehearsed {
    pub account: String,
    /// Whether its games are likely to go wrong.
    pub is_worrying: bool,
}

/// `None` for a player without a model, which is only started.
pub async fn rehearse(venue: &Venue, entrant: &Entrant) -> Result<Option<Rehearsed>, Mistake> {
    let mut player = venue.player(entrant);
    let cause = match try_out(venue, entrant, &mut *player).await {
        Ok(rehearsed) => {
            player.leave().await;
            return Ok(rehearsed);
        }
        // This position may be the only one that breaks the server.
        Err(Failure::Postponed(account)) => {
            return Ok(Some(Rehearsed { account, is_worrying: true }));
        }
        Err(Failure::Left) => return Ok(None),
        Err(Failure::Fault(fault)) => {
            format!("{} cannot play: it {}\n{}", entrant.name, fault.cause, player.dismiss().await)
        }
        Err(Failure::Broken(error)) => format!("{error:#}"),
    };
    Err(Mistake::new(cause.trim_end()))
}

async fn try_out(
    venue: &Venue,
    entrant: &Entrant,
    player: &mut dyn Player,
) -> Result<Option<Rehearsed>, Failure> {
    let (game, mut rng) = (venue.game, Rng::new(0, "rehearsal"));
    let mut position = game.start(0);
    for _ in 0..PLIES {
        let next =
            (Kit::of(game).wander)(&*position, &mut rng).expect("the game is not over so soon");
        replay(&mut *position, &[next]).expect("the move is legal");
    }
    let Status::ToMove(seat) = position.status() else {
        unreachable!("the game is not over so soon")
    };
    let side = game.sides()[seat];
    player.start_game(NewGame { game: game.name(), side, seed: 0 }).await?;
    let Some(server) = venue.fleet.server_of(&entrant.name) else { return Ok(None) };

    let _lease = venue.fleet.admission().await.admit([entrant]).await?;
    let picture = entrant.view.map(|view| position.picture(&view).png());
    let observation = Observation::of(&*position, &[], picture.as_deref());
    let go = Timekeeper::new(entrant.clock).go();
    // A first answer is often slow, and this one is on nobody's clock.
    let facts = &position.facts();
    let question =
        Question { game: None, side, observation, facts, rejected: &[], go, limit: None };
    let Response { answer, info, used } = player.ask(&question).await?;

    let ballot = Ballot::new(game, &*position, entrant.view.as_ref());
    let (verdict, is_worrying) = match &answer {
        Answer::Move(text)
            if ballot.read(text).is_some_and(|vote| vote.legal_in(&*position).is_some()) =>
        {
            ("a legal move", false)
        }
        Answer::Move(_) => ("an illegal move, as a first answer often is", false),
        Answer::Unreadable(Unreadable::Truncated) => {
            ("cut off, so raise `max_tokens` under [options], or turn reasoning off", true)
        }
        _ => ("no move, so try another prompt, or a constraint", true),
    };
    let text = |key| info.get(key).and_then(Value::as_str);
    let parts = [
        server.standard().await,
        text("constraint").map(|constraint| format!("constrained decoding: {constraint}")),
        Some(format!(
            "a test board took {:.1} s, and the reply {:?} is {verdict}",
            used.as_secs_f64(),
            shortened(text("reply").unwrap_or("").trim(), 80)
        )),
    ];
    Ok(Some(Rehearsed {
        account: parts.into_iter().flatten().collect::<Vec<_>>().join("; "),
        is_worrying,
    }))
}
