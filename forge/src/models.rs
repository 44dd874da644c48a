//! Asking a role's model, with only that one in memory. An outage is never taken for a reply.

use std::path::Path;
use std::time::Instant;

use aireversi_chat::{Chat, Client, Completion, Error, Make};
use aireversi_tour::toolkit::{Fleet, IncidentLog, ModelHost, Server, Tenant};
use serde_json::{Map, Value, json};

use crate::job::{Job, Role};
use crate::journal::Call;
use crate::stop::Stop;

pub struct Models<'a> {
    job: &'a Job,
    fleet: Fleet,
    /// The role that was asked last.
    loaded: Option<Role>,
    /// By role, whether its server has refused a schema.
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
        let tenants = Role::ALL.map(|role| Tenant {
            name: role.name().to_owned(),
            model: job.worker(role).model.clone(),
            sees_images: false,
            takes_temperature: !job.worker(role).temperatures.is_empty(),
        });
        let incidents = IncidentLog::open(folder, Box::new(|_| {}))?;
        let fleet = Fleet::new(&tenants, 1, Some(folder.join("logs")), Some(incidents));
        Ok(Self { job, fleet, loaded: None, refuses_schemas: [false; 3] })
    }

    pub async fn shut_down(&self) -> anyhow::Result<()> {
        self.fleet.shut_down().await
    }

    /// `retry` counts the replies to this question that were of no use.
    pub async fn ask(&mut self, question: &Question<'_>, retry: u32) -> Result<Call, Stop> {
        let (role, worker) = (question.role, self.job.worker(question.role));
        if self.loaded.replace(role) != Some(role) {
            self.unload_others(role).await?;
        }
        // Thoughts that crowd out the reply get half the room next time, and at the last try none.
        let reasoning =
            if retry > 0 && retry == self.job.retries { 0 } else { worker.reasoning >> retry };
        let server = self.fleet.server_of(role.name()).expect("every role has one");
        let mut inquiry = server.inquiry(None);
        loop {
            let slot = inquiry.slot().await?;
            let mut settings = worker.model.client.clone();
            let budget = slot.prober.client().make().await.reasoning_field(reasoning);
            budget
                .into_iter()
                .for_each(|(field, value)| _ = settings.extra.entry(field).or_insert(value));
            let schema = question.schema.as_ref().filter(|_| !self.refuses_schemas[role as usize]);
            let chat = Chat {
                image: None,
                text: &question.prompt,
                temperature: worker
                    .temperatures
                    .get(retry as usize)
                    .or(worker.temperatures.last())
                    .copied(),
                max_tokens: worker.max_tokens + reasoning,
                constraint: schema.map(aireversi_chat::schema_field),
            };
            let (client, started) = (
                Client::new(&slot.endpoint, settings).map_err(anyhow::Error::from)?,
                Instant::now(),
            );
            let answered = client.complete(chat).await;
            let seconds = started.elapsed().as_secs_f64();
            match answered {
                Ok(reply) => {
                    let is_doubtful = reply.is_empty() || reply.is_garbled();
                    let finding = if is_doubtful { inquiry.examine(&slot).await? } else { None };
                    let Some(finding) = finding else {
                        inquiry.succeed();
                        return Ok(call(question, &worker.model.client.name, reply, seconds));
                    };
                    let voided = Map::from_iter([("reply".to_owned(), json!(reply.content))]);
                    inquiry
                        .suffer(format!("a reply was empty or garbled, and {finding}"), voided)
                        .await?;
                }
                Err(Error::Refused(cause)) if schema.is_some() => {
                    tracing::warn!("the {} is asked without a schema, after {cause}", role.name());
                    self.refuses_schemas[role as usize] = true;
                }
                Err(Error::Refused(cause)) => return Err(inquiry.refusal(&cause).into()),
                Err(Error::Busy { wait, cause }) => inquiry.wait(wait, &cause, Map::new()).await?,
                Err(failed) => {
                    let finding = inquiry.examine(&slot).await?;
                    let finding = finding.as_deref().unwrap_or(
                        "the server passes its probes; if it is just slow, raise `timeout`",
                    );
                    inquiry.suffer(format!("{failed}, and {finding}"), Map::new()).await?;
                }
            }
        }
    }

    async fn unload_others(&self, role: Role) -> anyhow::Result<()> {
        let is_other =
            |server: &&Server| !server.model.shares_server_with(&self.job.worker(role).model);
        for server in self.fleet.servers().iter().filter(is_other) {
            server.unload(format!("to make room for the {}", role.name())).await?;
            let ModelHost::Remote { url, .. } = &server.model.host else { continue };
            let client = Client::new(url, server.model.client.clone())?;
            if let make @ (Make::Ollama | Make::LlamaRouter) = client.make().await
                && let Err(error) = client.unload(make).await
            {
                tracing::warn!("{} may still be in memory: {error}", server.model.client.name);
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
        prompt_tokens: reply.tokens.prompt,
        tokens: reply.tokens.completion,
        tokens_per_second: reply.tokens.completion.map(|tokens| tokens as f64 / seconds),
        cut_off: reply.cut_off,
        prompt: question.prompt.clone(),
        reasoning: reply.reasoning,
        reply: reply.content,
    }
}
