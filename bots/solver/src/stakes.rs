//! What a hand's outcome is worth. The aim is the match, so points count only as they change its chances.

use crate::protocol::Rules;
use crate::table::Outcome;
use crate::tiles::{full_set, pips};

/// How much luck is left in a race, for each point that is still needed.
const VARIANCE_PER_POINT: f32 = 6.0;
/// A side that needs only one point must still win a hand, so every race is this much longer than it looks.
const LAST_HAND: f32 = 10.0;
/// Where a hand scores 1, the race is one of tossed coins, and these take the place of those two.
const IN_HANDS: (f32, f32) = (0.35, -0.5);

pub struct Stakes {
    by_winner_and_points: Vec<Vec<f32>>,
}

impl Stakes {
    pub fn new(scores: &[u32], side: usize, rules: &Rules) -> Self {
        let worth = |winner: usize, points: usize| {
            let mut scores = scores.to_vec();
            scores[winner] += points as u32;
            standing(&scores, side, rules)
        };
        let most = pips(full_set(&rules.tiles)) + rules.capicua as usize;
        let row = |winner| (0..=most).map(|points| worth(winner, points)).collect();
        Stakes {
            by_winner_and_points: (0..scores.len()).map(row).collect(),
        }
    }

    pub fn worth(&self, outcome: Outcome) -> f32 {
        self.by_winner_and_points[outcome.winner][outcome.points]
    }
}

/// The share of the other sides that this one can expect to finish above.
fn standing(scores: &[u32], side: usize, rules: &Rules) -> f32 {
    let target = rules.target;
    let (variance, last_hand) = match rules.score.as_str() {
        "hands" => IN_HANDS,
        _ => (VARIANCE_PER_POINT, LAST_HAND),
    };
    let over = scores.iter().any(|&score| score >= target);
    let mine = scores[side] as f32;
    let chance_against = |other: usize| {
        let theirs = scores[other] as f32;
        if over {
            return 0.5 + 0.5 * (mine - theirs).clamp(-1.0, 1.0);
        }
        let still_needed = 2.0 * (target as f32 + last_hand) - mine - theirs;
        let luck = (variance * still_needed).sqrt();
        1.0 / (1.0 + ((theirs - mine) / luck).exp())
    };
    let others = (0..scores.len()).filter(|&other| other != side);
    others.map(chance_against).sum::<f32>() / (scores.len() - 1) as f32
}
