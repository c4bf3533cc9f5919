//! Guesses at the hidden tiles. Each fits all the clues, and likelier ones come up more often.

use fastrand::Rng;

use crate::clues::{Clues, BONEYARD};
use crate::habits::Habits;
use crate::protocol::Turn;
use crate::table::Table;
use crate::tiles::{set_of, Tiles};

/// After many passes, swaps alone may not lead from every layout to every other, so the walk starts afresh.
const GUESSES_PER_WALK: usize = 100;
const SWAPS_BEFORE_THE_FIRST_GUESS: usize = 100;
const SWAPS_BETWEEN_GUESSES: usize = 6;

/// Tables that this turn could be taking place at.
pub fn guesses(turn: &Turn, clues: &Clues, habits: &Habits, count: usize, dice: &mut Rng) -> Vec<Table> {
    let mut tables = Vec::with_capacity(count);
    while tables.len() < count {
        let mut walk = Walk::new(clues, habits, dice);
        (0..SWAPS_BEFORE_THE_FIRST_GUESS).for_each(|_| walk.try_a_swap(dice));
        for _ in 0..GUESSES_PER_WALK.min(count - tables.len()) {
            (0..SWAPS_BETWEEN_GUESSES).for_each(|_| walk.try_a_swap(dice));
            let [mut hands @ .., boneyard] = walk.hands;
            hands[turn.seat] = set_of(&turn.hand);
            tables.push(Table {
                hands,
                boneyard,
                ends: turn.ends[..].try_into().ok(),
                seat: turn.seat,
                leader: turn.events.first().map_or(turn.seat, |event| event.seat),
            });
        }
    }
    tables
}

/// A Metropolis walk over the layouts of the hidden tiles, which visits each in proportion to its likelihood.
struct Walk<'a> {
    clues: &'a Clues,
    habits: &'a Habits,
    layout: Vec<Tiles>,
    hands: [Tiles; 5],
    likelihoods: [f64; 5],
}

impl<'a> Walk<'a> {
    fn new(clues: &'a Clues, habits: &'a Habits, dice: &mut Rng) -> Self {
        let layout = clues.any_layout(dice);
        let mut hands = [0; 5];
        for (slot, tile) in clues.slots.iter().zip(&layout) {
            hands[slot.holder] |= tile;
        }
        let likelihoods = std::array::from_fn(|holder| clues.likelihood(habits, holder, hands[holder]));
        Walk {
            clues,
            habits,
            layout,
            hands,
            likelihoods,
        }
    }

    fn try_a_swap(&mut self, dice: &mut Rng) {
        let slots = &self.clues.slots;
        let in_hands = slots.partition_point(|slot| slot.holder != BONEYARD);
        let (i, j) = (dice.usize(..in_hands), dice.usize(..slots.len()));
        if slots[i].could_be & self.layout[j] == 0 || slots[j].could_be & self.layout[i] == 0 {
            return;
        }
        let (a, b) = (slots[i].holder, slots[j].holder);
        if a != b {
            let both = self.layout[i] | self.layout[j];
            let after = |holder: usize| self.clues.likelihood(self.habits, holder, self.hands[holder] ^ both);
            let (new_a, new_b) = (after(a), after(b));
            if dice.f64() * self.likelihoods[a] * self.likelihoods[b] > new_a * new_b {
                return;
            }
            (self.likelihoods[a], self.likelihoods[b]) = (new_a, new_b);
            self.hands[a] ^= both;
            self.hands[b] ^= both;
        }
        self.layout.swap(i, j);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::{Act, Event, Tile};
    use crate::tiles::{bit, each, fitting, full_set};

    fn played(seat: usize, tile: Tile) -> Event {
        Event {
            seat,
            act: Act::Play,
            tile: Some(tile),
            ends: None,
        }
    }

    fn stuck(act: Act, ends: [u8; 2]) -> Event {
        Event {
            seat: 1,
            act,
            tile: None,
            ends: Some(ends),
        }
    }

    /// Guesses at seat 1's tiles, by a seat 0 that holds the 1-0 and the 2-0.
    fn their_hands(hand_size: usize, held: usize, forced_lead: bool, events: Vec<Event>) -> Vec<Tiles> {
        let laid = events.iter().filter(|event| event.act == Act::Play).count();
        let turn = Turn {
            id: 1,
            seat: 0,
            hand: vec![[1, 0], [2, 0]],
            ends: vec![],
            moves: vec![],
            events,
            counts: vec![2, held],
            boneyard: 26 - held - laid,
            scores: vec![0, 0],
            move_ms: 1000,
            bank_ms: 0,
        };
        let clues = Clues::new(&turn, full_set("double-six"), hand_size, forced_lead);
        let tables = guesses(&turn, &clues, &Habits::new(), 50_000, &mut Rng::with_seed(1));
        tables.iter().map(|table| table.hands[1]).collect()
    }

    #[test]
    fn a_hand_is_guessed_as_often_as_it_is_likely() {
        let hands = their_hands(2, 1, false, vec![played(1, [3, 2])]);
        let chance = |tile| Habits::new().chance(bit(tile) | bit([3, 2]), None, [3, 2]);
        let hidden = full_set("double-six") ^ set_of(&[[1, 0], [2, 0], [3, 2]]);
        let total: f32 = each(hidden).map(chance).sum();
        for tile in each(hidden) {
            let share = hands.iter().filter(|&&hand| hand == bit(tile)).count() as f32 / hands.len() as f32;
            assert!((share - chance(tile) / total).abs() < 0.005, "{tile:?} came up {share}");
        }
    }

    #[test]
    fn a_forced_lead_rules_out_only_the_higher_doubles() {
        let hands = their_hands(2, 1, true, vec![played(1, [4, 4])]);
        let never = set_of(&[[1, 0], [2, 0], [4, 4], [5, 5], [6, 6]]);
        assert_eq!(
            hands.iter().fold(0, |all, hand| all | hand),
            full_set("double-six") ^ never
        );
    }

    #[test]
    fn only_a_tile_drawn_later_can_show_a_number_that_was_lacked() {
        let events = vec![
            played(0, [6, 6]),
            stuck(Act::Draw, [6, 6]),
            played(1, [6, 5]),
            played(0, [6, 4]),
            stuck(Act::Draw, [5, 4]),
            stuck(Act::Draw, [5, 4]),
            played(1, [4, 1]),
        ];
        let hands = their_hands(4, 5, false, events);
        let most = |ends| hands.iter().map(|hand| (hand & fitting(ends)).count_ones()).max();
        assert_eq!((most([6, 6]), most([5, 4])), (Some(1), Some(0)));
    }
}
