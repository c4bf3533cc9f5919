//! The solver's turn: gather the clues, guess the hidden tiles, then search the guesses.

use std::collections::HashMap;

use fastrand::Rng;

use crate::clues::Clues;
use crate::guess::guesses;
use crate::habits::Habits;
use crate::protocol::{HandEnd, Match, Play, Rules, Strategy, Turn};
use crate::search::{best, Search, World};
use crate::stakes::Stakes;
use crate::table::Game;
use crate::tiles::full_set;

/// The work is counted in guesses and not by the clock, so that a match can be repeated on any machine.
const GUESSES: usize = 500;
/// A short move time gets fewer, with room for the slowest case: a lead from half the set.
const GUESSES_PER_MS: usize = 2;

pub struct Solver {
    rules: Rules,
    /// Whether the rules choose this hand's lead.
    forced_lead: bool,
    game: Game,
    habits: Habits,
    dice: Rng,
}

impl Strategy for Solver {
    fn new(rules: &Rules, start: &Match) -> Self {
        Solver {
            rules: rules.clone(),
            forced_lead: rules.first_lead == "double-six",
            game: Game::new(rules),
            habits: Habits::new(),
            dice: Rng::with_seed(start.seed.into()),
        }
    }

    fn choose(&mut self, turn: &Turn) -> Play {
        let count = GUESSES.min(GUESSES_PER_MS.saturating_mul(turn.move_ms.max(1) as usize));
        let clues = Clues::new(
            turn,
            full_set(&self.rules.tiles),
            self.rules.hand_size,
            self.forced_lead,
        );
        let tables = guesses(turn, &clues, &self.habits, count, &mut self.dice);
        let worlds: Vec<World> = tables
            .into_iter()
            .map(|table| World::new(table, self.dice.fork()))
            .collect();
        let search = Search {
            game: &self.game,
            habits: &self.habits,
            stakes: Stakes::new(&turn.scores, turn.seat % self.game.sides, &self.rules),
            seat: turn.seat,
        };
        let worths = search.worths(&worlds);
        let (tile, worth) = best(worths.iter().copied());
        let worth_of: HashMap<_, _> = worths.into_iter().collect();
        Play::new(tile)
            .with_note(format!("Match outlook {:.0}%", 100.0 * worth))
            .with_values(turn.moves.iter().map(|tile| worth_of[tile]).collect())
    }

    fn hand_ended(&mut self, _end: &HandEnd) {
        self.forced_lead = false;
    }
}
