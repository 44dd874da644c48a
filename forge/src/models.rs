//! Sends prompts to each role's model, and keeps only the model in use in memory. A server outage
//! is never treated as a reply.

use std::path::Path;
use std::time::Instant;

use aireversi_chat::{ChatRequest, Client, Completion, Provider, schema_field};
use aireversi_tour::toolkit::{
    Attempt, Caller, IncidentLog, ModelHost, ModelUser, PoolOptions, ProgressHook, Purpose, Server,
    ServerPool, TrackedPath,
};
use serde_json::Value;

use crate::job::{Job, Role};
use crate::journal::Call;
use crate::stop::Stop;

pub struct Models<'a> {
    job: &'a Job,
    pool: ServerPool,
    /// The role that was asked last.
    loaded: Option<Role>,
    /// For each role, whether its server has rejected a request with a JSON schema.
    refuses_schemas: [bool; 3],
}

pub struct Question<'a> {
    pub role: Role,
    pub stage: &'a str,
    pub prompt: String,
    pub schema: Option<Value>,
}

impl<'a> Models<'a> {
    pub fn new(job: &'a Job, folder: &Path) -> anyhow::Result<Self> {
        let folder = &TrackedPath::of_folder(folder)?;
        let users = Role::ALL.map(|role| ModelUser {
            name: role.name().to_owned(),
            model: job.worker(role).model.clone(),
            sees_images: false,
            sends_temperature: !job.worker(role).temperatures.is_empty(),
            thinking: None,
            max_tokens: Some(job.worker(role).max_tokens + job.worker(role).reasoning),
        });
        let options = PoolOptions {
            logs: Some(folder.join("logs")),
            incidents: Some(IncidentLog::open(folder, Box::new(|_| {}))?),
            ..PoolOptions::default()
        };
        Ok(Self {
            job,
            pool: ServerPool::new(&users, options),
            loaded: None,
            refuses_schemas: [false; 3],
        })
    }

    pub async fn shut_down(&self) -> anyhow::Result<()> {
        self.pool.shut_down().await
    }

    /// Asks the role's model. `retry` is the number of unusable replies to this question so far.
    pub async fn ask(&mut self, question: &Question<'_>, retry: u32) -> Result<Call, Stop> {
        let role = question.role;
        let worker = self.job.worker(question.role);
        if self.loaded.replace(role) != Some(role) {
            self.unload_others(role).await?;
        }
        // Long reasoning can leave no room for the reply. So each retry halves the reasoning
        // budget, and the last retry gets none.
        let reasoning =
            if retry > 0 && retry == self.job.retries { 0 } else { worker.reasoning >> retry };
        let server = self.pool.server_of(role.name()).expect("every role has one");
        let caller = Caller::new(role.name(), None, Purpose::Question);
        loop {
            let schema = question.schema.as_ref().filter(|_| !self.refuses_schemas[role as usize]);
            let request = ChatRequest {
                text: &question.prompt,
                temperature: worker
                    .temperatures
                    .get(retry as usize)
                    .or(worker.temperatures.last())
                    .copied(),
                max_tokens: Some(worker.max_tokens + reasoning),
                thinking_budget: Some(reasoning),
                constraint: schema.map(schema_field),
                ..ChatRequest::default()
            };
            let mut seconds = 0.0;
            let send = async |client: &Client, on_progress: ProgressHook<'_>| {
                let started = Instant::now();
                let attempt = Attempt::of(client, &request, on_progress).await;
                seconds = started.elapsed().as_secs_f64();
                Ok(attempt.allow_rejection())
            };
            match server.retry(caller, send).await? {
                Ok(reply) => return Ok(call(question, &worker.model.client.name, reply, seconds)),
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

    async fn unload_others(&self, role: Role) -> anyhow::Result<()> {
        let is_other =
            |server: &&Server| !server.model().shares_server_with(&self.job.worker(role).model);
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

fn call(question: &Question, model: &str, reply: Completion, seconds: f64) -> Call {
    Call {
        stage: question.stage.to_owned(),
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
