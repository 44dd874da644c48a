//! Sends prompts to the models that write a program. Each *role* (planner, writer or repairer) can
//! have its own model, and the other models are unloaded so that only one is in memory.
//!
//! If a server fails, the request is repeated. That does not count against the job's `retries`,
//! which limits only how often a model is asked again after an unusable reply.

use std::path::Path;
use std::time::Instant;

use aireversi_chat::{ChatRequest, Client, Completion, Provider, Thinking, schema_field};
use aireversi_games::Rng;
use aireversi_tour::toolkit::{
    Caller, IncidentLog, ModelHost, ModelUser, PoolOptions, ProgressHook, Purpose, RequestResult,
    Server, ServerPool, TrackedPath,
};

use crate::job::{Job, Role};
use crate::journal::Call;
use crate::stage::Stage;
use crate::stop::Stop;
use crate::{Files, speed};

/// Some servers take only a signed seed of 32 bits.
const MAX_SEED: usize = 1 << 31;

pub struct Models<'a> {
    job: &'a Job,
    pool: ServerPool,
    /// The role that was asked most recently.
    last_role: Option<Role>,
    /// For each role, whether its server has rejected a request with a JSON schema.
    refuses_schemas: [bool; 3],
    /// For each role, the most reasoning that its model has time for, once that has been measured.
    max_reasoning: [Option<u32>; 3],
}

/// A prompt for the model of one role.
pub struct Question<'a> {
    pub stage: &'a Stage,
    pub prompt: String,
    /// The number of unusable replies to this question so far.
    pub retry: u32,
    /// The number of rounds in a row that have made no progress. Like a retry, each calls for a
    /// higher temperature.
    pub stalled_rounds: u32,
    /// The number of questions that the run has asked before this one.
    pub number: u32,
    /// The files that the reply is to change.
    pub draft: &'a Files,
}

impl<'a> Models<'a> {
    pub fn new(job: &'a Job, folder: &Path) -> anyhow::Result<Self> {
        let folder = &TrackedPath::of_folder(folder)?;
        let users = Role::ALL.map(|role| ModelUser {
            name: role.name().to_owned(),
            model: job.settings_of(role).model.clone(),
            sees_images: false,
            sends_temperature: !job.settings_of(role).temperatures.is_empty(),
            thinking: None,
            max_tokens: Some(job.settings_of(role).max_tokens + job.settings_of(role).reasoning),
        });
        let options = PoolOptions {
            logs: Some(folder.join("logs")),
            incidents: Some(IncidentLog::open(folder, Box::new(|_| {}))?),
            ..PoolOptions::default()
        };
        Ok(Self {
            job,
            pool: ServerPool::new(&users, options),
            last_role: None,
            refuses_schemas: [false; 3],
            max_reasoning: [None; 3],
        })
    }

    pub async fn shut_down(&self) -> anyhow::Result<()> {
        self.pool.shut_down().await
    }

    /// Asks the model whose role it is to answer the question.
    pub async fn ask(&mut self, question: &Question<'_>) -> Result<Call, Stop> {
        let Question { stage, retry, .. } = *question;
        let role = stage.role();
        let settings = self.job.settings_of(role);
        if self.last_role.replace(role) != Some(role) {
            self.unload_others(role).await?;
        }
        let budget = self.reasoning_budget(role).await?;
        // Long reasoning can leave no room for the reply. So each retry halves the reasoning
        // budget, and the last retry gets none.
        let reasoning = if retry > 0 && retry == self.job.retries { 0 } else { budget >> retry };
        let server = self.pool.server_of(role.name()).expect("every role has a server");
        let caller = Caller::new(role.name(), None, Purpose::Question);
        let schema = stage.schema(&self.job.contract);
        let has_enough = |answer: &str| stage.can_stop_at(answer, question.draft);
        // Each question gets its own seed, or a repeated prompt would get the same reply again.
        let seed = self
            .job
            .seed
            .map(|seed| Rng::new(seed, &question.number.to_string()).below(MAX_SEED) as u32);
        loop {
            let schema = schema.as_ref().filter(|_| !self.refuses_schemas[role as usize]);
            let request = ChatRequest {
                text: &question.prompt,
                temperature: settings
                    .temperatures
                    .get((retry + question.stalled_rounds) as usize)
                    .or(settings.temperatures.last())
                    .copied(),
                max_tokens: Some(settings.max_tokens + reasoning),
                thinking: (reasoning == 0).then_some(Thinking::Off),
                thinking_budget: Some(reasoning),
                seed,
                has_enough: Some(&has_enough),
                constraint: schema.map(schema_field),
                ..ChatRequest::default()
            };
            let mut seconds = 0.0;
            let send = async |client: &Client, on_progress: ProgressHook<'_>| {
                let started = Instant::now();
                let attempt = RequestResult::of(client, &request, on_progress).await;
                seconds = started.elapsed().as_secs_f64();
                Ok(attempt.allow_rejection())
            };
            // `Server::retry` repeats the request after a failure of the server, and is unrelated
            // to the `retry` argument. `Err(cause)` below means that the server works but rejected
            // the request as invalid.
            match server.retry(caller, send).await? {
                Ok(reply) => {
                    return Ok(to_call(question, &settings.model.client.name, reply, seconds));
                }
                Err(cause) if schema.is_some() => {
                    tracing::warn!(
                        "asking the {} again without a JSON schema, after {cause}",
                        role.name()
                    );
                    self.refuses_schemas[role as usize] = true;
                }
                Err(cause) => {
                    return Err(anyhow::anyhow!(
                        "the model of the {} cannot be used: {cause}",
                        role.name()
                    )
                    .into());
                }
            }
        }
    }

    /// Returns the role's budget for reasoning. A default budget is lowered for a slow model.
    async fn reasoning_budget(&mut self, role: Role) -> Result<u32, Stop> {
        let settings = self.job.settings_of(role);
        if !settings.is_reasoning_default {
            return Ok(settings.reasoning);
        }
        let has_same_model =
            |other: &Role| self.job.settings_of(*other).model.shares_server_with(&settings.model);
        let known = Role::ALL
            .into_iter()
            .filter(has_same_model)
            .find_map(|it| self.max_reasoning[it as usize]);
        let limit = match known {
            Some(limit) => limit,
            None => {
                let server = self.pool.server_of(role.name()).expect("every role has a server");
                speed::max_reasoning(server, Caller::new(role.name(), None, Purpose::Warmup))
                    .await?
            }
        };
        self.max_reasoning[role as usize] = Some(limit);
        Ok(settings.reasoning.min(limit))
    }

    /// Frees the memory of every model except the one for `role`. A server that this program
    /// started is stopped. Ollama and llama.cpp's router (a llama-server that serves several
    /// models) are asked to unload the model.
    async fn unload_others(&self, role: Role) -> anyhow::Result<()> {
        let is_other = |server: &&Server| {
            !server.model().shares_server_with(&self.job.settings_of(role).model)
        };
        for server in self.pool.servers().iter().filter(is_other) {
            server.unload(format!("to make room for the {}", role.name())).await?;
            let ModelHost::Remote { url, .. } = &server.model().host else { continue };
            let client = Client::new(url, server.model().client.clone())?;
            if let provider @ (Provider::Ollama | Provider::Llama) = Provider::detect(&client).await
                && let Err(error) = provider.backend().unload(&client).await
            {
                tracing::warn!("{} may still be in memory: {error}", server.model().client.name);
            }
        }
        Ok(())
    }
}

fn to_call(question: &Question, model: &str, reply: Completion, seconds: f64) -> Call {
    Call {
        stage: question.stage.to_string(),
        model: model.to_owned(),
        seconds,
        prompt_tokens: reply.metadata.tokens.prompt,
        tokens: reply.metadata.tokens.completion,
        tokens_per_second: reply.metadata.tokens.completion.map(|tokens| tokens as f64 / seconds),
        cut_off: reply.metadata.finish.is_cut_off(),
        prompt: question.prompt.clone(),
        reasoning: reply.reasoning,
        reply: reply.content,
    }
}
