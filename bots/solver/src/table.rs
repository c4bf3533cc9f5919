//! The rules of one hand, with every tile face up.

use fastrand::Rng;

use crate::protocol::{Move, Rules};
use crate::tiles::{bit, each, ends_after, fitting, pips, Ends, Tiles};

#[derive(Clone, Copy)]
enum Tie {
    Nobody,
    Leader,
    Blocker,
}

/// The rules, in a form that is quick to consult.
#[derive(Clone, Copy)]
pub struct Game {
    pub players: usize,
    pub sides: usize,
    draws: bool,
    subtract_own: bool,
    tie: Tie,
}

impl Game {
    pub fn new(rules: &Rules) -> Self {
        Game {
            players: rules.players,
            sides: if rules.teams { 2 } else { rules.players },
            draws: rules.game == "draw",
            subtract_own: rules.subtract_own,
            tie: match rules.tie.as_str() {
                "leader" => Tie::Leader,
                "blocker" => Tie::Blocker,
                _ => Tie::Nobody,
            },
        }
    }
}

/// How a hand ended. One that nobody won is worth no points to side 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Outcome {
    pub winner: usize,
    pub points: usize,
}

#[derive(Clone, Default)]
pub struct Table {
    pub hands: [Tiles; 4],
    pub boneyard: Tiles,
    pub ends: Option<Ends>,
    pub seat: usize,
    pub leader: usize,
}

impl Table {
    /// Makes a move, then any draws and passes, so that `seat` can move again unless the hand is over.
    pub fn play(&mut self, game: &Game, tile: Move, dice: &mut Rng) -> Option<Outcome> {
        let player = self.seat;
        let ends = ends_after(self.ends, tile);
        self.ends = Some(ends);
        self.hands[player] ^= bit(tile);
        if self.hands[player] == 0 {
            return Some(self.score_domino(game, player));
        }
        let fits = fitting(ends);
        for _ in 0..game.players {
            self.seat = if self.seat + 1 == game.players {
                0
            } else {
                self.seat + 1
            };
            while game.draws && self.boneyard != 0 && self.hands[self.seat] & fits == 0 {
                self.draw(dice);
            }
            if self.hands[self.seat] & fits != 0 {
                return None;
            }
        }
        Some(self.score_block(game, player))
    }

    fn draw(&mut self, dice: &mut Rng) {
        let place = dice.u32(..self.boneyard.count_ones());
        let drawn = each(self.boneyard).nth(place as usize).map_or(0, bit);
        self.boneyard ^= drawn;
        self.hands[self.seat] |= drawn;
    }

    fn pips_by_side(&self, game: &Game) -> [usize; 4] {
        let [a, b, c, d] = self.hands.map(pips);
        if game.sides == 2 {
            [a + c, b + d, 0, 0]
        } else {
            [a, b, c, d]
        }
    }

    fn score_domino(&self, game: &Game, player: usize) -> Outcome {
        let totals = self.pips_by_side(game);
        let winner = player % game.sides;
        let points = totals.iter().sum::<usize>() - totals[winner];
        Outcome { winner, points }
    }

    fn score_block(&self, game: &Game, blocker: usize) -> Outcome {
        let totals = &self.pips_by_side(game)[..game.sides];
        let own = *totals.iter().min().expect("a game has sides");
        let tied = totals.iter().filter(|&&total| total == own).count() > 1;
        let first = match game.tie {
            _ if !tied => 0,
            Tie::Nobody => return Outcome::default(),
            Tie::Leader => self.leader % game.sides,
            Tie::Blocker => blocker % game.sides,
        };
        let mut in_order = (first..game.sides).chain(0..first);
        let winner = in_order
            .find(|&side| totals[side] == own)
            .expect("a side has the fewest");
        let others = totals.iter().sum::<usize>() - own;
        let points = if game.subtract_own { others - own } else { others };
        Outcome { winner, points }
    }
}
