//! How the bot plays. `protocol.rs` describes everything that a `Turn` holds.

use crate::protocol::{Match, Play, Rules, Strategy, Turn};

/// Made afresh for each match. Keep here whatever you want to remember between turns.
pub struct Bot;

impl Strategy for Bot {
    fn new(_rules: &Rules, _start: &Match) -> Self {
        Bot
    }

    fn choose(&mut self, turn: &Turn) -> Play {
        // Edit here: return any one of turn.moves. This plays the tile with the most pips.
        let heaviest = turn.moves.iter().max_by_key(|[a, b]| a + b);
        Play::new(*heaviest.expect("a turn has at least two moves"))
    }
}
