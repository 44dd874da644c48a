//! Collects a player's settings from its manifest (its TOML file or table) and from the manifests
//! that it extends. Then checks the settings and fills in the defaults, to produce the `PlayerSpec`
//! that a run uses.

use std::collections::BTreeMap;
use std::path::PathBuf;

use aireversi_games::reversi::Reversi;
use aireversi_games::{Game, View};
use aireversi_search::Level;
use aireversi_vision::Prompt;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::model::ModelBuilder;
use super::player_files::PlayerFileSearch;
use super::{ClockTable, Located, prompt};
use crate::diagnostic::{Diagnostic, Diagnostics, Location};
use crate::plan::{
    Builtin, Clock, Fingerprint, HumanDuration, Model, Observed, OnFailure, PlayerSpec, Program,
    Protocol, is_code,
};
use crate::secrets::{expand_variables, is_secret_name, variables_in};

/// The default number of attempts per turn for a player that sees a picture or is the bundled
/// vision player, which asks a model for its moves. Such a player is normally not told the legal
/// moves, so it may need several tries.
const DEFAULT_VISION_ATTEMPTS: u32 = 6;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum InputKind {
    Board,
    Image,
}

/// The merged settings of a player's manifests. `build` fills in the unset fields, whose defaults
/// depend on the other settings.
pub struct PlayerBuilder {
    pub program: Program,
    pub protocol: Located<Protocol>,
    pub cwd: PathBuf,
    pub sandbox: bool,
    pub env: BTreeMap<String, Located<String>>,
    pub startup_timeout: Option<HumanDuration>,
    pub files: Vec<PathBuf>,
    pub writes: Vec<PathBuf>,
    pub options: Map<String, Value>,
    /// The games that the manifest says the player supports. With `None`, the player itself must
    /// reject a game that it does not support.
    pub plays: Option<Vec<&'static str>>,
    /// The name or path of the vision player's prompt, with the folder of the file that named it.
    pub prompt: Option<(Located<String>, PathBuf)>,
    pub sees: Option<Located<InputKind>>,
    pub view: Option<Located<View>>,
    pub model: Option<ModelBuilder>,
    pub attempts: Option<u32>,
    pub on_failure: Option<OnFailure>,
    pub cores: Option<u32>,
    pub clock: ClockTable,
}

impl PlayerBuilder {
    pub fn of(program: Program, cwd: PathBuf) -> Self {
        Self {
            program,
            protocol: Located::unlocated(Protocol::Line),
            cwd,
            sandbox: false,
            env: BTreeMap::new(),
            startup_timeout: None,
            files: Vec::new(),
            writes: Vec::new(),
            options: Map::new(),
            plays: None,
            prompt: None,
            sees: None,
            view: None,
            model: None,
            attempts: None,
            on_failure: None,
            cores: None,
            clock: ClockTable::default(),
        }
    }

    pub fn is(&self, builtin: Builtin) -> bool {
        self.program == Program::Builtin(builtin)
    }

    /// Returns the games that the player supports, or `None` if it may support any game.
    pub fn games(&self) -> Option<Vec<&'static str>> {
        // The other protocols, GTP and NBoard, are only for Reversi (Othello) engines.
        let is_for_othello = self.protocol.value != Protocol::Line;
        is_for_othello.then(|| vec![Reversi.name()]).or(self.plays.clone())
    }

    /// Returns the settings for drawing the player's picture, or `None` if the player gets the
    /// board as text.
    pub fn view(&self) -> Result<Option<View>, Diagnostic> {
        // A bundled program supports only one kind of input, except for the vision player. The
        // user's own programs may choose either kind with `sees`.
        let required_input = match self.program {
            Program::Builtin(Builtin::Vision) => match self.sees {
                // Ignore any view that is inherited from the player that this one extends.
                Some(Located { value: InputKind::Board, .. }) => return Ok(None),
                _ => Some(InputKind::Image),
            },
            Program::Builtin(Builtin::Pixel) => Some(InputKind::Image),
            Program::Builtin(_) => Some(InputKind::Board),
            _ => None,
        };
        if let Some(sees) = self
            .sees
            .as_ref()
            .filter(|sees| required_input.is_some_and(|required| required != sees.value))
        {
            return Err(sees
                .location
                .diagnostic("this bundled player does not support this value of `sees`")
                .fix("remove `sees`"));
        }
        match (required_input.or(self.sees.as_ref().map(|sees| sees.value)), &self.view) {
            (Some(InputKind::Image), view) => {
                Ok(Some(view.as_ref().map_or(View::default(), |view| view.value)))
            }
            (_, Some(view)) => Err(view
                .location
                .diagnostic("a view is only for a player that sees the image")
                .fix(r#"add sees = "image", or remove it"#)),
            (_, None) => Ok(None),
        }
    }

    /// Loads the prompt of the bundled vision player.
    pub fn load_prompt(&self, game: &dyn Game, view: Option<&View>) -> Result<Prompt, Diagnostic> {
        prompt::load(
            self.prompt.as_ref().map(|(name, folder)| (name, folder.as_path())),
            game,
            view,
        )
    }

    /// Builds the player's model, if it has one, and checks that its files and API key exist.
    pub fn model(&self, named_at: &Location) -> Result<Option<Model>, Diagnostics> {
        match (&self.model, &self.program) {
            (None, Program::Builtin(Builtin::Vision)) => {
                let fix = "add a [model] table with `file` and `mmproj`, or with `url` and `name`";
                Err(named_at.diagnostic("a vision player needs a model").fix(fix).into())
            }
            (None, _) => Ok(None),
            (
                Some(builder),
                Program::Builtin(Builtin::Vision)
                | Program::Command(_)
                | Program::Library { isolate: true, .. },
            ) => builder.build(self.view()?.is_some()).map(Some),
            (Some(_), _) => Err(named_at
                .diagnostic("this player cannot use a [model]")
                .fix(r#"use builtin = "vision""#)
                .into()),
        }
    }

    /// Checks that the protocol supports the player's settings. GTP and NBoard can send only a
    /// board and a time limit.
    fn check_protocol(&self, name: &str, clock: Option<Clock>) -> Result<(), Diagnostic> {
        let Located { value: protocol, location } = &self.protocol;
        if *protocol == Protocol::Line {
            Ok(())
        } else if !matches!(self.program, Program::Command(_))
            || self.model.is_some()
            || self.view()?.is_some()
        {
            Err(location
                .diagnostic(
                    "this protocol is only for a `command` that sees the board and has no model",
                )
                .fix("remove `protocol`"))
        } else if clock.is_some_and(|clock| clock.nodes.is_some()) {
            let fix = r#"give it a clock of its own, such as clock.move = "10s", and set its strength with its command-line arguments"#;
            Err(location
                .diagnostic(format!("the protocol of {name} has no way to send a node limit"))
                .fix(fix))
        } else if clock.and_then(|clock| clock.game).is_some_and(|game| game.0.as_secs() == 0) {
            Err(location.diagnostic(format!(
                "the protocol of {name} has no way to send a game time of less than a second"
            )))
        } else {
            Ok(())
        }
    }

    /// Fails if a secret variable, such as `$OPENAI_API_KEY`, is written where the runner does not
    /// expand it. The player would get the variable's name instead of the API key.
    fn check_unexpanded_keys(
        &self,
        model: Option<&Model>,
        location: &Location,
    ) -> Result<(), Diagnostic> {
        let settings =
            serde_json::json!([self.options, model.map(|it| &it.client.extra)]).to_string();
        if let Some(name) = variables_in(&settings).find(|name| is_secret_name(name)) {
            let fix = "let the player read the variable itself, or name it as `api_key_env` under [model]";
            let cause = format!("${name} is not replaced in [options] or in `extra`");
            return Err(location.diagnostic(cause).fix(fix));
        }
        let Program::Command(words) = &self.program else { return Ok(()) };
        // An argument with a space is likely to be a script, whose shell replaces the variable.
        let mut names =
            words.iter().filter(|word| !word.contains(' ')).flat_map(|word| variables_in(word));
        match names.find(|name| is_secret_name(name) && !self.env.contains_key(*name)) {
            Some(name) => Err(location
                .diagnostic(format!("${name} in `command` is replaced only if [env] sets it"))
                .fix(format!(r#"add {name} = "${name}" under [env]"#))),
            None => Ok(()),
        }
    }

    /// Checks that the player can be given an `[env]` table, and that every `$NAME` in the table's
    /// values is set in the runner's environment.
    fn check_env(&self) -> Result<(), Diagnostic> {
        let has_own_env = !self.sandbox
            && matches!(self.program, Program::Command(_) | Program::Library { isolate: true, .. });
        for Located { value, location } in self.env.values() {
            if !has_own_env {
                let cause =
                    "[env] is only for a `command` outside the sandbox, or an isolated `library`";
                return Err(location.diagnostic(cause).fix("remove it"));
            }
            expand_variables(value).map_err(|unset| location.diagnostic(unset.to_string()))?;
        }
        Ok(())
    }

    /// Hashes the files that determine how the player plays, so that the runner can notice if the
    /// player changes during a run.
    fn fingerprint(
        &self,
        model: Option<&Model>,
        location: &Location,
    ) -> Result<Fingerprint, Diagnostic> {
        let mut required = self.files.clone();
        if let Some(managed) = model.and_then(Model::managed) {
            let files = [Some(&*managed.binary), managed.file(), managed.mmproj.as_deref()];
            required.extend(files.into_iter().flatten().map(PathBuf::from));
        }
        let mut search = PlayerFileSearch::new(&self.cwd, !self.sandbox);
        if !matches!(self.program, Program::Builtin(_)) {
            self.env.iter().for_each(|(name, it)| search.add_setting(name, &it.value));
            self.options
                .iter()
                .for_each(|(key, it)| search.add_setting(key, it.as_str().unwrap_or("")));
        }
        match &self.program {
            Program::Command(words) => search.add_command(words),
            Program::Library { path, .. } => required.push(path.clone()),
            Program::Builtin(_) => {}
        }
        let mut fingerprint =
            Fingerprint { written: self.writes.clone(), ..Fingerprint::default() };
        let found =
            search.finish(|folder| fingerprint.is_declared_output(folder)).map_err(|error| {
                let fix = "list the folder under `writes` to leave it unchecked";
                location.diagnostic(error.to_string()).fix(fix)
            })?;
        let (code, data): (Vec<_>, Vec<_>) = found.into_iter().partition(|it| is_code(it));
        for file in required.iter().chain(&code) {
            fingerprint.add(file).map_err(|error| {
                location.diagnostic(format!("cannot read {}: {error}", file.display()))
            })?;
        }
        data.iter().for_each(|file| fingerprint.add_data(file));
        Ok(fingerprint)
    }

    /// Returns whether the player's own settings limit its search, so that it gets no time limit by
    /// default. A time limit would make the moves of a bundled player with a fixed depth depend on
    /// the machine's speed. A GTP or NBoard engine gets none because the runner has no reliable way
    /// to tell it a time per move.
    fn limits_itself(&self) -> bool {
        match self.program {
            Program::Builtin(Builtin::Vision | Builtin::Human) => false,
            Program::Builtin(builtin) => builtin.level(&self.options) != Some(Level::Strongest),
            _ => self.protocol.value != Protocol::Line,
        }
    }

    /// Checks the settings, fills in the defaults and returns the finished player. `common_clock`
    /// is the clock that the tournament or the command line sets for all players.
    pub fn build(
        mut self,
        name: String,
        game: &dyn Game,
        common_clock: ClockTable,
        location: &Location,
    ) -> Result<PlayerSpec, Diagnostics> {
        if let Some(games) = self.games().filter(|games| !games.contains(&game.name())) {
            let cause = format!("{name} does not play {}", game.name());
            let other = games
                .first()
                .map(|it| format!("if all the players play {it}, choose it with game = \"{it}\" or --game {it}; otherwise "));
            let fix = format!("{}`aireversi-tour players` lists others", other.unwrap_or_default());
            return Err(location.diagnostic(cause).fix(fix).into());
        }
        self.resolve_sandbox(&name, location)?;
        let view = self.view()?.map(|view| view.for_game(game));
        if self.is(Builtin::Pixel) && view.is_some_and(|view| !view.style.is_default()) {
            let cause = format!("{name} can read only pictures in the default style");
            return Err(location.diagnostic(cause).fix("remove `style`").into());
        }
        let model = self.model(location)?;
        self.check_env()?;
        self.check_unexpanded_keys(model.as_ref(), location)?;
        let mut fingerprint = self.fingerprint(model.as_ref(), location)?;
        if self.is(Builtin::Vision) {
            // The spec stores the prompt's text, not its path, so that a resumed run uses the same
            // prompt.
            let loaded = serde_json::json!(self.load_prompt(game, view.as_ref())?);
            self.options.insert("prompt".to_owned(), loaded.to_string().into());
        }
        let builtin = match self.program {
            Program::Builtin(builtin) => Some(builtin),
            _ => None,
        };
        fingerprint.revision = builtin.and_then(|builtin| builtin.revision(game, &self.options));
        // People and models are timed only if their own manifest sets a limit.
        let is_timed = self.clock.has_limit() || (model.is_none() && !self.is(Builtin::Human));
        let (attempts, on_failure) = if view.is_some() || self.is(Builtin::Vision) {
            (DEFAULT_VISION_ATTEMPTS, OnFailure::Random)
        } else {
            (1, OnFailure::Forfeit)
        };
        let default_clock =
            if self.limits_itself() { Clock::DEADLINE_ONLY } else { Clock::DEFAULT };
        let clock = is_timed.then(|| self.clock.applied_to(common_clock).resolve(default_clock));
        if self.clock.has_limit() && common_clock.has_limit() && !location.is_in_file() {
            tracing::warn!("{name} keeps its own clock, in place of the one on the command line");
        }
        self.check_protocol(&name, clock)?;
        // Unless `cores` is set, a bundled player uses as many cores as its `threads` option says.
        // Failing that, a player uses one core, or none if it only waits for its model's server.
        let threads = builtin
            .and(self.options.get("threads"))
            .and_then(|threads| threads.as_str()?.parse().ok());
        let cores = self.cores.or(threads).unwrap_or(model.is_none().into());
        Ok(PlayerSpec {
            name,
            program: self.program,
            protocol: self.protocol.value,
            cwd: builtin.is_none().then_some(self.cwd),
            sandbox: self.sandbox,
            env: self.env.into_iter().map(|(name, it)| (name, it.value)).collect(),
            startup_timeout: self.startup_timeout,
            options: self.options,
            view,
            attempts: self.attempts.unwrap_or(attempts),
            on_failure: self.on_failure.unwrap_or(on_failure),
            clock,
            cores,
            model,
            fingerprint,
            observed: Observed::default(),
            shows_clock: false,
        })
    }
}
