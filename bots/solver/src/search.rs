//! Plays all the guesses forward together.
//!
//! Solving each guess alone would pretend that everyone can see every tile. Here the others play by their habits,
//! from their own tiles, and the solver must make the same choice in all the guesses that still look alike to it.

use fastrand::Rng;

use crate::habits::Habits;
use crate::protocol::Move;
use crate::stakes::Stakes;
use crate::table::{Game, Table};
use crate::tiles::{moves, Ends, Tiles};

/// The most lines of the solver's own play to follow through one guess. It bounds the work for a large hand.
const MOST_LINES: usize = 64;
/// The best move for fewer guesses than this would be mostly hindsight.
const FEWEST_TO_CHOOSE_FOR: usize = 4;

/// One guess, as it plays out.
#[derive(Clone)]
pub struct World {
    table: Table,
    /// Copied with the world, so that the moves under comparison meet the same luck.
    dice: Rng,
    /// A hash of the moves so far, and of who made them.
    history: u64,
}

impl World {
    pub fn new(table: Table, dice: Rng) -> Self {
        World {
            table,
            dice,
            history: 0,
        }
    }
}

pub struct Search<'a> {
    pub game: &'a Game,
    pub habits: &'a Habits,
    pub stakes: Stakes,
    pub seat: usize,
}

impl Search<'_> {
    /// Every legal move, with its mean worth.
    pub fn worths(&self, worlds: &[World]) -> Vec<(Move, f32)> {
        let totals = self.totals(worlds, MOST_LINES);
        totals
            .map(|(tile, total)| (tile, total / worlds.len() as f32))
            .collect()
    }

    /// Every legal move, with its total worth over worlds that look alike.
    fn totals<'s>(&'s self, worlds: &'s [World], lines: usize) -> impl Iterator<Item = (Move, f32)> + 's {
        let table = &worlds[0].table;
        let options = || moves(table.hands[self.seat], table.ends);
        let lines_each = lines / options().count();
        options().map(move |tile| (tile, self.try_move(worlds, tile, lines_each)))
    }

    fn try_move(&self, worlds: &[World], tile: Move, lines: usize) -> f32 {
        let mut total = 0.0;
        let mut waiting = Vec::with_capacity(worlds.len());
        for mut world in worlds.iter().cloned() {
            match self.play_to_my_turn(&mut world, tile) {
                Some(worth) => total += worth,
                None => waiting.push(world),
            }
        }
        waiting.sort_unstable_by_key(|world| self.view(world));
        for alike in waiting.chunk_by_mut(|a, b| self.view(a) == self.view(b)) {
            total += if lines > 1 && alike.len() >= FEWEST_TO_CHOOSE_FOR {
                best(self.totals(alike, lines)).1
            } else {
                alike.iter_mut().map(|world| self.play_to_the_end(world)).sum()
            };
        }
        total
    }

    /// What the solver would have seen of a world.
    fn view(&self, world: &World) -> (u64, Tiles, Option<Ends>) {
        (world.history, world.table.hands[self.seat], world.table.ends)
    }

    /// Gives the hand's worth if it ends first.
    fn play_to_my_turn(&self, world: &mut World, mut tile: Move) -> Option<f32> {
        loop {
            let event = world.table.seat as u64 * 64 + u64::from(tile[0] * 8 + tile[1]);
            world.history = world.history.wrapping_mul(257).wrapping_add(event + 1);
            if let Some(outcome) = world.table.play(self.game, tile, &mut world.dice) {
                return Some(self.stakes.worth(outcome));
            }
            if world.table.seat == self.seat {
                return None;
            }
            tile = self.by_habit(world);
        }
    }

    fn play_to_the_end(&self, world: &mut World) -> f32 {
        loop {
            let tile = self.by_habit(world);
            if let Some(outcome) = world.table.play(self.game, tile, &mut world.dice) {
                return self.stakes.worth(outcome);
            }
        }
    }

    fn by_habit(&self, World { table, dice, .. }: &mut World) -> Move {
        self.habits.pick(table.hands[table.seat], table.ends, dice)
    }
}

pub fn best(worths: impl Iterator<Item = (Move, f32)>) -> (Move, f32) {
    worths
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .expect("the seat to play has a move")
}
