//! What the solver assumes about every other player, partner or opponent.
//!
//! A sensible player sees only its own tiles. It leans toward shedding pips, shedding doubles and leaving ends
//! that it can play on again, but any legal move is possible.

use fastrand::Rng;

use crate::protocol::Move;
use crate::tiles::{bit, ends_after, fitting, moves, Ends, Tiles};

// Each multiplies the odds of a move.
const FOR_EACH_PIP: f32 = 1.4;
const FOR_A_DOUBLE: f32 = 3.0;
const FOR_EACH_TILE_THAT_STILL_FITS: f32 = 2.0;

/// Two ends can't offer more, and no hand is dealt more to lead from.
const MOST_MOVES: usize = 27;

pub struct Habits {
    by_pips: [f32; 19],
    by_tiles_that_fit: [f32; 20],
}

impl Habits {
    pub fn new() -> Self {
        Habits {
            by_pips: std::array::from_fn(|pips| FOR_EACH_PIP.powi(pips as i32)),
            by_tiles_that_fit: std::array::from_fn(|tiles| FOR_EACH_TILE_THAT_STILL_FITS.powi(tiles as i32)),
        }
    }

    fn odds(&self, hand: Tiles, ends: Option<Ends>, tile @ [a, b]: Move) -> f32 {
        let still_fit = (hand ^ bit(tile)) & fitting(ends_after(ends, tile));
        let double = if a == b { FOR_A_DOUBLE } else { 1.0 };
        self.by_pips[usize::from(a + b)] * double * self.by_tiles_that_fit[still_fit.count_ones() as usize]
    }

    /// The chance that a player with this hand makes this move. A forced move tells nothing more.
    pub fn chance(&self, hand: Tiles, ends: Option<Ends>, tile: Move) -> f32 {
        if only_move(hand, ends).is_some() {
            return 1.0;
        }
        let total: f32 = moves(hand, ends).map(|other| self.odds(hand, ends, other)).sum();
        self.odds(hand, ends, tile) / total
    }

    /// A move picked by those chances.
    pub fn pick(&self, hand: Tiles, ends: Option<Ends>, dice: &mut Rng) -> Move {
        if let Some(tile) = only_move(hand, ends) {
            return tile;
        }
        let mut options = [(0.0, [0, 0]); MOST_MOVES];
        let (mut count, mut total) = (0, 0.0);
        for tile in moves(hand, ends) {
            total += self.odds(hand, ends, tile);
            options[count] = (total, tile);
            count += 1;
        }
        let roll = dice.f32() * total;
        options[options[..count].iter().filter(|(sum, _)| *sum < roll).count()].1
    }
}

fn only_move(hand: Tiles, ends: Option<Ends>) -> Option<Move> {
    let mut all = moves(hand, ends);
    all.next().filter(|_| all.next().is_none())
}
