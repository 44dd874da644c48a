//! Keeps model servers honest: an outage is never a move or a loss. `docs/supervisor.md` gives
//! the rules.

mod fleet;
mod inquiry;
mod llama;
mod probes;
mod server;

pub use fleet::{Admission, Fleet, Surroundings};
pub use inquiry::{Inquiry, Slot};
pub use server::Server;
