//! Sets of tiles as bit masks, and the moves that a set allows.

use crate::protocol::{Move, Tile};

/// Bit `8 * high + low` stands for a tile.
pub type Tiles = u64;
/// The two open numbers, in either order.
pub type Ends = [u8; 2];

/// One byte for each high number, from 6 down to 0.
pub const FULL_SET: Tiles = 0x7f_3f_1f_0f_07_03_01;

pub fn bit([a, b]: Tile) -> Tiles {
    1 << (8 * a.max(b) + a.min(b))
}

pub fn set_of(tiles: &[Tile]) -> Tiles {
    tiles.iter().copied().map(bit).sum()
}

/// The tiles that show a number: its row of the mask, and its column.
fn suit(number: u8) -> Tiles {
    (0xff << (8 * number) | 0x01_01_01_01_01_01_01 << number) & FULL_SET
}

/// The tiles that can be laid against either end.
pub fn fitting([a, b]: Ends) -> Tiles {
    suit(a) | suit(b)
}

pub fn each(mut tiles: Tiles) -> impl Iterator<Item = Tile> {
    std::iter::from_fn(move || {
        let place = (tiles != 0).then(|| tiles.trailing_zeros() as u8)?;
        tiles &= tiles - 1;
        Some([place / 8, place % 8])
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
