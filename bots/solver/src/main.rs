//! Guesses the hidden tiles many times over, and searches all the guesses together. Start at `strategy.rs`.

mod clues;
mod guess;
mod habits;
mod protocol;
mod search;
mod stakes;
mod strategy;
mod table;
mod tiles;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    protocol::run::<strategy::Solver>()
}
