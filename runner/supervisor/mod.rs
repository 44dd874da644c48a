//! Starts, checks and restarts model servers, and supervises every request to a model.
//!
//! A model server can break without reporting an error, for example by sending empty replies or
//! noise. A request that is lost in this way is an *outage*. This module distinguishes outages from
//! bad answers by the model, so that an outage never counts as a move or a loss, and a model's own
//! failure never counts as an outage. It does so with *health probes*, which are simple questions
//! with known answers.
//!
//! A *managed* server is a llama-server that the runner starts itself. A *hosted* model runs at a
//! paid service. [`ServerPool`] holds all servers of a run, and [`Server::retry`] is the entry
//! point for asking a model. `docs/supervisor.md` gives the rules.

mod activity;
mod budget;
mod diagnosis;
mod health;
mod idle;
mod llama;
mod pool;
mod request;
mod retry;
mod server;
mod spawn_env;
mod thinkers;
mod throttle;
mod upstream;

pub use activity::{Activity, ActivityHook};
pub use health::{IMAGE_PROBE, PROBE_COLOUR, TEXT_PROBE};
pub use idle::IdleServers;
pub use pool::{Admission, ModelUser, PoolOptions, ServerPool};
pub use request::{Caller, ProgressHook, Quality, RequestResult};
pub use retry::UnconfirmedReplies;
pub use server::Server;
