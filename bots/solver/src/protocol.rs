//! The domino-arena protocol, version 1: each line is a msgpack map in base64.

#![allow(dead_code)] // Few strategies read every field.

use std::error::Error;
use std::io::{self, Write};

use base64::prelude::{Engine, BASE64_STANDARD};
use serde::{Deserialize, Serialize};

/// `[high, low]`.
pub type Tile = [u8; 2];
/// A tile as it is laid: `[a, b]` puts `a` against an open `a`, and leaves `b` open.
pub type Move = [u8; 2];

/// A player of one match.
pub trait Strategy {
    fn new(rules: &Rules, start: &Match) -> Self;
    /// Called only when there are two moves or more.
    fn choose(&mut self, turn: &Turn) -> Play;
    fn hand_ended(&mut self, _end: &HandEnd) {}
    fn match_ended(&mut self, _end: &MatchEnd) {}
}

#[derive(Clone, Debug, Deserialize)]
pub struct Rules {
    pub players: usize,
    /// With teams, seats 0 and 2 are side 0, and 1 and 3 are side 1. Otherwise each seat is a side.
    pub teams: bool,
    pub hand_size: usize,
    pub target: u32,
    /// "block" or "draw".
    pub game: String,
    /// "drawn" or "double-six".
    pub first_lead: String,
    /// "left" or "winner".
    pub next_lead: String,
    pub subtract_own: bool,
    /// "none", "leader" or "blocker".
    pub tie: String,
    /// "double-six" or "double-nine".
    pub tiles: String,
    /// "others", "all" or "hands".
    pub score: String,
    /// "side" or "seat".
    pub block: String,
    pub capicua: u32,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Match {
    pub seat: usize,
    /// Seed your dice with this, and your matches can be repeated.
    pub seed: u32,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Turn {
    pub id: u32,
    pub seat: usize,
    pub hand: Vec<Tile>,
    /// The two open numbers, high first, or none when you lead.
    pub ends: Vec<u8>,
    /// Every legal move.
    pub moves: Vec<Move>,
    /// This hand so far, oldest first.
    pub events: Vec<Event>,
    /// How many tiles each seat holds.
    pub counts: Vec<usize>,
    /// How many tiles are face down.
    pub boneyard: usize,
    /// By side.
    pub scores: Vec<u32>,
    pub move_ms: u32,
    pub bank_ms: u32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Event {
    pub seat: usize,
    pub act: Act,
    /// A play's move, or a tile that you drew.
    pub tile: Option<Tile>,
    /// What a seat that passed or drew couldn't match.
    pub ends: Option<[u8; 2]>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Act {
    Play,
    Pass,
    Draw,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Deserialize)]
pub struct HandEnd {
    /// "domino" or "block".
    pub end: String,
    /// A side, unless nobody won.
    pub winner: Option<usize>,
    pub points: u32,
    /// The tiles that each seat still held.
    pub left: Vec<Vec<Tile>>,
    pub events: Vec<Event>,
    pub scores: Vec<u32>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct MatchEnd {
    pub scores: Vec<u32>,
    /// By side, from 1.
    pub ranks: Vec<u32>,
}

/// The answer to a turn.
#[derive(Clone, Debug, Serialize)]
pub struct Play {
    pub tile: Move,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<Vec<f32>>,
}

impl Play {
    pub fn new(tile: Move) -> Self {
        Play {
            tile,
            note: None,
            values: None,
        }
    }

    /// Adds text for the replay, which shows the first 200 characters.
    pub fn with_note(mut self, note: impl AsRef<str>) -> Self {
        self.note = Some(note.as_ref().chars().take(200).collect());
        self
    }

    /// Adds the chance of winning after each of the turn's `moves`, for `arena review`.
    pub fn with_values(mut self, values: Vec<f32>) -> Self {
        self.values = Some(values);
        self
    }
}

/// A message's type is read first, so that an unknown message is skipped whatever it holds.
#[derive(Deserialize)]
struct Envelope {
    r#type: String,
}

#[derive(Deserialize)]
struct Hello {
    rules: Rules,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Answer {
    Ready {
        protocol: u32,
    },
    Play {
        id: u32,
        #[serde(flatten)]
        play: Play,
    },
}

/// Plays until the arena closes the input.
pub fn run<S: Strategy>() -> Result<(), Box<dyn Error>> {
    let mut rules: Option<Rules> = None;
    let mut strategy: Option<S> = None;
    for line in io::stdin().lines() {
        let bytes = BASE64_STANDARD.decode(line?.trim())?;
        if bytes.is_empty() {
            continue;
        }
        let envelope: Envelope = rmp_serde::from_slice(&bytes)?;
        match (envelope.r#type.as_str(), &mut strategy) {
            ("hello", _) => {
                rules = Some(rmp_serde::from_slice::<Hello>(&bytes)?.rules);
                send(&Answer::Ready { protocol: 1 })?;
            }
            ("match", _) => {
                let rules = rules.as_ref().ok_or("a match came before hello")?;
                strategy = Some(S::new(rules, &rmp_serde::from_slice(&bytes)?));
            }
            ("turn", Some(strategy)) => {
                let turn: Turn = rmp_serde::from_slice(&bytes)?;
                let play = strategy.choose(&turn);
                send(&Answer::Play { id: turn.id, play })?;
            }
            ("turn", None) => return Err("a turn came before any match".into()),
            ("hand_end", Some(strategy)) => strategy.hand_ended(&rmp_serde::from_slice(&bytes)?),
            ("match_end", Some(strategy)) => strategy.match_ended(&rmp_serde::from_slice(&bytes)?),
            _ => {}
        }
    }
    Ok(())
}

fn send(answer: &Answer) -> Result<(), Box<dyn Error>> {
    // `to_vec` would pack a struct as an array, and the arena needs a map.
    let bytes = rmp_serde::to_vec_named(answer)?;
    let mut output = io::stdout().lock();
    writeln!(output, "{}", BASE64_STANDARD.encode(bytes))?;
    Ok(output.flush()?)
}
