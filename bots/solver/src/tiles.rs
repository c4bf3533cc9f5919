//! Sets of tiles as bit masks, and the moves that a set allows.

use crate::protocol::{Move, Tile};

/// Bit n stands for the nth tile in the order 0-0, 1-0, 1-1, 2-0 and so on.
pub type Tiles = u64;
/// The two open numbers, in either order.
pub type Ends = [u8; 2];

const NUMBERS: usize = 10;

/// By number, the tiles that show it. And by bit, its tile.
static TABLES: ([Tiles; NUMBERS], [Tile; 64]) = {
    let (mut suits, mut tiles) = ([0; NUMBERS], [[0, 0]; 64]);
    let (mut place, mut high, mut low) = (0, 0, 0);
    while high < NUMBERS {
        suits[high] |= 1 << place;
        suits[low] |= 1 << place;
        tiles[place] = [high as u8, low as u8];
        place += 1;
        (high, low) = if low < high { (high, low + 1) } else { (high + 1, 0) };
    }
    (suits, tiles)
};

/// Every tile of the set with that name.
pub fn full_set(name: &str) -> Tiles {
    let highest = if name == "double-nine" { 9 } else { 6 };
    2 * bit([highest, highest]) - 1
}

pub fn bit([a, b]: Tile) -> Tiles {
    let high = a.max(b);
    1 << (high * (high + 1) / 2 + a.min(b))
}

pub fn set_of(tiles: &[Tile]) -> Tiles {
    tiles.iter().copied().map(bit).sum()
}

fn suit(number: u8) -> Tiles {
    TABLES.0[usize::from(number)]
}

/// The tiles that can be laid against either end.
pub fn fitting([a, b]: Ends) -> Tiles {
    suit(a) | suit(b)
}

pub fn each(mut tiles: Tiles) -> impl Iterator<Item = Tile> {
    std::iter::from_fn(move || {
        let place = (tiles != 0).then(|| tiles.trailing_zeros() as usize)?;
        tiles &= tiles - 1;
        Some(TABLES.1[place])
    })
}

pub fn pips(tiles: Tiles) -> usize {
    each(tiles).map(|[a, b]| usize::from(a + b)).sum()
}

/// Every legal move once. There are no ends before the lead.
pub fn moves(hand: Tiles, ends: Option<Ends>) -> impl Iterator<Item = Move> {
    let (mut tiles, mut later) = match ends {
        None => (hand, 0),
        Some([a, b]) => (hand & suit(a), if a == b { 0 } else { hand & suit(b) }),
    };
    let mut end = ends.map(|[a, _]| a);
    std::iter::from_fn(move || {
        if tiles == 0 {
            (tiles, later, end) = (later, 0, ends.map(|[_, b]| b));
        }
        let [high, low] = each(tiles).next()?;
        tiles &= tiles - 1;
        let against = end.unwrap_or(high);
        Some([against, high + low - against])
    })
}

pub fn ends_after(ends: Option<Ends>, [against, opened]: Move) -> Ends {
    [ends.map_or(against, |[a, b]| a + b - against), opened]
}
