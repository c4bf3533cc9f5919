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

#[derive(Clone, Copy)]
enum Score {
    Others,
    All,
    Hands,
}

/// The rules, in a form that is quick to consult.
#[derive(Clone, Copy)]
pub struct Game {
    pub players: usize,
    pub sides: usize,
    draws: bool,
    subtract_own: bool,
    tie: Tie,
    score: Score,
    lightest_seat_wins: bool,
    capicua: usize,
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
            score: match rules.score.as_str() {
                "all" => Score::All,
                "hands" => Score::Hands,
                _ => Score::Others,
            },
            lightest_seat_wins: rules.block == "seat",
            capicua: rules.capicua as usize,
        }
    }

    /// What the winner scores for these pips by seat, and the pips of its own side.
    fn points(&self, held: [usize; 4], winner: usize) -> (usize, usize) {
        let (all, own): (usize, usize) = (held.iter().sum(), held[winner..].iter().step_by(self.sides).sum());
        let points = match self.score {
            Score::Others => all - own,
            Score::All => all,
            Score::Hands => 1,
        };
        (points, own)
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
            return Some(self.score_domino(game, player, ends[0] == ends[1] && tile[0] != tile[1]));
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

    fn score_domino(&self, game: &Game, player: usize, is_capicua: bool) -> Outcome {
        let winner = player % game.sides;
        let points = game.points(self.hands.map(pips), winner).0 + if is_capicua { game.capicua } else { 0 };
        Outcome { winner, points }
    }

    fn score_block(&self, game: &Game, blocker: usize) -> Outcome {
        let held @ [a, b, c, d] = self.hands.map(pips);
        let by_side = game.sides < game.players && !game.lightest_seat_wins;
        let counted = if by_side { [a + c, b + d, a + c, b + d] } else { held };
        let fewest = *counted[..game.players].iter().min().expect("a game has seats");
        let first = if matches!(game.tie, Tie::Leader) {
            self.leader
        } else {
            blocker
        };
        let in_order = (first..game.players).chain(0..first);
        let mut lightest = in_order
            .filter(|&seat| counted[seat] == fewest)
            .map(|seat| seat % game.sides);
        let winner = lightest.next().expect("a seat has the fewest");
        if matches!(game.tie, Tie::Nobody) && lightest.any(|side| side != winner) {
            return Outcome::default();
        }
        let (points, own) = game.points(held, winner);
        let points = points.saturating_sub(if game.subtract_own { own } else { 0 });
        Outcome { winner, points }
    }
}
