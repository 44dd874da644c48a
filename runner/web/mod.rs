//! The web page on which games are played and watched. `docs/browser.md` describes it.

mod archive;
mod errors;
mod finished_game;
mod game_view;
mod guard;
mod imports;
mod live;
mod lobby;
mod orders;
mod routes;
mod run_list;
mod run_view;
mod server_state;
mod token;

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};

pub use game_view::GameView;
pub use live::Live;

use crate::diagnostic::Diagnostic;
use crate::record::{RUNS_FOLDER, RunFolder};
use crate::run::runtime;
use archive::Archive;
use lobby::Lobby;
use token::AccessToken;

const DEFAULT_PORT: u16 = 8064;

#[derive(clap::Args)]
#[command(next_help_heading = "The page")]
pub struct Address {
    /// The port to listen on [default: 8064, or any free one if that is taken]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The address to listen on; on any but a loopback address, visitors need the printed link
    /// [default: 127.0.0.1]
    #[arg(long, value_name = "IP")]
    listen: Option<IpAddr>,
    /// Print the page's address without opening a browser
    #[arg(long)]
    no_browser: bool,
}

/// A socket that is bound but does not serve requests yet.
pub struct BoundListener {
    listener: TcpListener,
    opens_browser: bool,
}

pub struct AppState {
    archive: Archive,
    lobby: Lobby,
    /// This is `None` on a loopback address, which only this machine can reach.
    token: Option<AccessToken>,
}

impl Address {
    /// Returns whether any of these options is on the command line.
    pub fn is_given(&self) -> bool {
        self.port.is_some() || self.listen.is_some() || self.no_browser
    }

    pub fn bind(&self) -> Result<BoundListener, Diagnostic> {
        let host = self.listen.unwrap_or(Ipv4Addr::LOCALHOST.into());
        let port = self.port.unwrap_or(DEFAULT_PORT);
        let bound =
            TcpListener::bind((host, port)).or_else(|error| match (self.port, error.kind()) {
                (None, io::ErrorKind::AddrInUse) => TcpListener::bind((host, 0)),
                _ => Err(error),
            });
        let listener = bound.map_err(|error| {
            let cause = format!("cannot listen on {}: {error}", SocketAddr::new(host, port));
            Diagnostic::new(cause).fix("give another --port or --listen, or leave them out")
        })?;
        Ok(BoundListener { listener, opens_browser: !self.no_browser })
    }
}

impl BoundListener {
    /// Serves the runs of the working folder, and lets the page start games. Returns the server's
    /// state and the page's URL. `keep` is the number of run folders of single games (those outside
    /// a tournament) to keep. Older ones are deleted. A model stays loaded for `keep_loaded` after
    /// its game.
    pub fn serve(
        self,
        keep: Option<usize>,
        keep_loaded: Duration,
    ) -> anyhow::Result<(Arc<AppState>, String)> {
        self.open(Archive::all_in(Path::new(RUNS_FOLDER)), Lobby::open(keep, keep_loaded)?)
    }

    /// Serves one run, for watching only. Returns the observer to attach to the run, and the page's
    /// URL.
    pub fn watch(self, folder: &RunFolder) -> anyhow::Result<(Arc<Live>, String)> {
        let (archive, name) = Archive::only(&folder.path())?;
        let live = Arc::new(Live::watching(folder));
        let (_, url) = self.open(archive, Lobby::watching(name, live.clone()))?;
        Ok((live, url))
    }

    fn open(self, archive: Archive, lobby: Lobby) -> anyhow::Result<(Arc<AppState>, String)> {
        let mut address = self.listener.local_addr()?;
        let token = (!address.ip().is_loopback()).then(|| AccessToken::new(address.port()));
        let token = token.transpose().map_err(|error| anyhow!("cannot make a token: {error}"))?;
        let query = token.as_ref().map(AccessToken::query).unwrap_or_default();
        let app = Arc::new(AppState { archive, lobby, token });
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
            tracing::info!("on another machine, use this one's name in place of 127.0.0.1");
        }
        let runtime = runtime()?;
        let router = routes::router(app.clone());
        let url = format!("http://{address}/{query}");
        self.listener.set_nonblocking(true)?;
        // The server has its own thread, so that a viewer cannot delay a game.
        let serve = async move {
            axum::serve(tokio::net::TcpListener::from_std(self.listener)?, router).await
        };
        std::thread::Builder::new()
            .spawn(move || runtime.block_on(serve))
            .context("cannot start a thread")?;
        if self.opens_browser {
            let url = url.clone();
            std::thread::spawn(move || {
                webbrowser::open(&url)
                    .unwrap_or_else(|error| tracing::info!("no browser was opened: {error}"))
            });
        }
        Ok((app, url))
    }
}

impl AppState {
    /// Stops every game, and waits until each is saved and all players and servers have exited.
    pub fn close(&self) {
        self.lobby.close();
    }
}
