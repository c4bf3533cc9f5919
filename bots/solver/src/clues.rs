//! What the plays, passes and draws of a hand tell about its hidden tiles.

use fastrand::Rng;

use crate::habits::Habits;
use crate::protocol::{Act, Move, Tile, Turn};
use crate::tiles::{bit, each, ends_after, fitting, set_of, Ends, Tiles};

/// The boneyard holds tiles as a seat does, and comes after the seats.
pub const BONEYARD: usize = 4;

/// The back of one hidden tile.
#[derive(Clone, Copy)]
pub struct Slot {
    pub holder: usize,
    pub could_be: Tiles,
}

/// All that this hand has shown about the hidden tiles.
pub struct Clues {
    hidden: Tiles,
    /// Those of the other seats, oldest first, and then the boneyard's.
    pub slots: Vec<Slot>,
    /// By holder: each move since it last drew, with the ends that it faced.
    plays: [Vec<(Option<Ends>, Move)>; 5],
}

impl Clues {
    pub fn new(turn: &Turn, full_set: Tiles, hand_size: usize, forced_lead: bool) -> Self {
        let unknown = |holder| Slot {
            holder,
            could_be: full_set,
        };
        let seats = 0..turn.counts.len();
        let mut slots: Vec<Slot> = seats.flat_map(|seat| vec![unknown(seat); hand_size]).collect();
        let mut hidden = full_set ^ set_of(&turn.hand);
        let mut plays: [Vec<_>; 5] = Default::default();
        let mut ends = None;
        for event in &turn.events {
            if let Some(lacked) = event.ends {
                for slot in slots.iter_mut().filter(|slot| slot.holder == event.seat) {
                    slot.could_be &= !fitting(lacked);
                }
            }
            if event.act == Act::Draw {
                slots.push(unknown(event.seat));
                plays[event.seat].clear();
            } else if let (Act::Play, Some(tile)) = (event.act, event.tile) {
                // Older slots have had more ruled out, so giving up the oldest never rules out the truth.
                let could_hold = |slot: &Slot| slot.holder == event.seat && slot.could_be & bit(tile) != 0;
                slots.remove(slots.iter().position(could_hold).expect("the seat held the tile"));
                hidden ^= bit(tile);
                if forced_lead && ends.is_none() {
                    slots
                        .iter_mut()
                        .for_each(|slot| slot.could_be &= !outranking(tile, full_set));
                } else {
                    plays[event.seat].push((ends, tile));
                }
                ends = Some(ends_after(ends, tile));
            }
        }
        slots.retain(|slot| slot.holder != turn.seat);
        slots.extend(vec![unknown(BONEYARD); turn.boneyard]);
        Clues { hidden, slots, plays }
    }

    /// The chance that a holder left with this hand would have played as it did.
    pub fn likelihood(&self, habits: &Habits, holder: usize, mut hand: Tiles) -> f64 {
        let undo = |&(ends, tile): &(Option<Ends>, Move)| {
            hand |= bit(tile);
            f64::from(habits.chance(hand, ends, tile))
        };
        self.plays[holder].iter().rev().map(undo).product()
    }

    /// A tile for each slot, by bipartite matching. Dealing at random could take for ever after many passes.
    pub fn any_layout(&self, dice: &mut Rng) -> Vec<Tiles> {
        let mut tiles: Vec<Tiles> = each(self.hidden).map(bit).collect();
        dice.shuffle(&mut tiles);
        let mut layout = vec![0; self.slots.len()];
        for tile in tiles {
            assert!(self.place(tile, &mut layout, &mut 0), "the true deal fits the clues");
        }
        layout
    }

    /// Finds the tile a slot, moving others along if it must.
    fn place(&self, tile: Tiles, layout: &mut [Tiles], tried: &mut u64) -> bool {
        for (at, slot) in self.slots.iter().enumerate() {
            if slot.could_be & tile != 0 && *tried & 1 << at == 0 {
                *tried |= 1 << at;
                if layout[at] == 0 || self.place(layout[at], layout, tried) {
                    layout[at] = tile;
                    return true;
                }
            }
        }
        false
    }
}

/// The tiles that, had they been dealt, the rules would have had led in place of this one.
fn outranking(lead: Tile, full_set: Tiles) -> Tiles {
    let rank = |[high, low]: Tile| (high == low, high + low, high);
    each(full_set).filter(|&tile| rank(tile) > rank(lead)).map(bit).sum()
}
