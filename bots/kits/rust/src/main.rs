mod protocol;
mod strategy;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    protocol::run::<strategy::Bot>()
}
