//! Keeps model servers honest: an outage is never a move or a loss. `docs/supervisor.md` gives
//! the rules.

mod fleet;
mod inquiry;
mod llama;
mod probes;
mod server;

use fleet::Surroundings;
pub use fleet::{Admission, Fleet, Tenant};
pub use inquiry::{Inquiry, Slot};
pub use server::Server;
