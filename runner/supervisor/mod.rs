//! Starts, checks and restarts model servers, so that an outage is never a move or a loss and a
//! model's own failure is never an outage. `docs/supervisor.md` gives the rules.

mod activity;
mod budget;
mod diagnosis;
mod health;
mod llama;
mod pool;
mod request;
mod retry;
mod server;
mod spawn_env;
mod throttle;

pub use activity::{Activity, ActivityHook};
pub use pool::{Admission, ModelUser, PoolOptions, ServerPool};
pub use request::{Attempt, Caller, ProgressHook, Quality};
pub use server::Server;
