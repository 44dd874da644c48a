//! Defines a chat request, and builds its JSON body in the form that a particular server accepts.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::{Dialect, Provider, Settings, Thinking, TokenField};

/// If an error message has one of these words, it may be about a thinking field, which is a request
/// field that sets how much the model reasons before it answers.
const THINKING_WORDS: &[&str] = &[
    "thinking",
    "think",
    "reasoning",
    "reasoning_effort",
    "effort",
    "output_config",
    "budget_tokens",
    "thinking_budget_tokens",
    "chat_template_kwargs",
    "enable_thinking",
];
/// If an error message has one of these words, it is about the request's constraint, which is the
/// field that forces the reply into a format.
const CONSTRAINT_WORDS: &[&str] =
    &["response_format", "json_schema", "json_object", "schema", "grammar"];

/// A request to a model. It consists of a single user message, with no conversation history.
#[derive(Clone, Default)]
pub struct ChatRequest<'a> {
    /// The picture to show, as a PNG file encoded in base64.
    pub image: Option<&'a str>,
    /// The text of the message. It is sent after the picture.
    pub text: &'a str,
    /// The sampling temperature, or `None` for the server's default.
    pub temperature: Option<f64>,
    /// The maximum number of tokens in the reply, including thoughts. With `None`, the reply may
    /// fill the model's context.
    pub max_tokens: Option<u32>,
    /// How much the model should think, or `None` for the server's default.
    pub thinking: Option<Thinking>,
    /// The maximum number of tokens for thoughts. It is ignored if the server cannot limit thoughts
    /// separately from the answer.
    pub thinking_budget: Option<u32>,
    /// The name and value of a request field that forces the reply into a format (constrained
    /// decoding), such as the result of [`schema_field`].
    pub constraint: Option<(&'static str, Value)>,
    /// The seed of the server's sampling, or `None` for a random one.
    pub seed: Option<u32>,
    /// A test of the answer so far. Once it holds, the client ends a streamed reply, so that no time
    /// is spent on text that the caller would not read.
    pub has_enough: Option<&'a (dyn Fn(&str) -> bool + Sync)>,
}

/// Returns the name and value of the request field that makes the reply match a JSON schema.
pub fn schema_field(schema: &Value) -> (&'static str, Value) {
    let named = json!({ "name": "answer", "strict": true, "schema": schema });
    ("response_format", json!({ "type": "json_schema", "json_schema": named }))
}

/// A part of a request that is left out or replaced once its server has refused it.
pub struct OptionalField {
    /// The name under which the field is listed in [`Dialect::unsupported`].
    name: String,
    /// The words that identify this field in a server's error message.
    keywords: &'static [&'static str],
    /// The object that is merged into the body.
    json: Value,
}

impl OptionalField {
    pub(crate) fn new(name: &str, keywords: &'static [&'static str], json: Value) -> Self {
        Self { name: name.to_owned(), keywords, json }
    }

    /// Creates a field that requests thinking. The field's name is its whole JSON, including the
    /// value, because a model may refuse one thinking setting and accept another.
    fn thinking(json: Value) -> Self {
        Self { name: json.to_string(), keywords: THINKING_WORDS, json }
    }
}

impl Dialect {
    /// Returns the names of the fields that the server has refused and that affect a player with
    /// this `thinking` setting. Several players may share a server, so thinking fields for other
    /// settings are left out. If the server has refused every way to request this setting, the word
    /// `thinking` is added to the set.
    pub fn unsupported_for(&self, thinking: Option<Thinking>) -> BTreeSet<String> {
        let forms = thinking.into_iter().flat_map(|it| self.provider.backend().thinking_fields(it));
        let own_forms = BTreeSet::from_iter(forms.map(|it| OptionalField::thinking(it).name));
        let mut fields = self.unsupported.clone();
        // When a tournament is resumed, `unsupported` is restored from this method's earlier
        // results for all players on the server. So the name `thinking` may be there because of
        // another player. A name that starts with `{` is the JSON of a thinking field.
        let is_of_thinking = |name: &str| name == "thinking" || name.starts_with('{');
        fields.retain(|name| !is_of_thinking(name) || own_forms.contains(name));
        if !own_forms.is_empty() && own_forms.is_subset(&fields) {
            fields.insert("thinking".to_owned());
        }
        fields
    }
}

/// The JSON body of a request, with the information needed to interpret an error about it.
pub(crate) struct RequestBody {
    pub json: Value,
    /// The optional fields that were included in `json`.
    optional: Vec<OptionalField>,
    is_constrained: bool,
}

impl RequestBody {
    pub fn new(request: &ChatRequest, settings: &Settings, dialect: &Dialect) -> Self {
        let backend = dialect.provider.backend();
        let is_supported = |field: &OptionalField| !dialect.unsupported.contains(&field.name);
        let mut optional = backend.extra_fields();
        let stream = OptionalField::new("stream", &["stream"], json!({ "stream": true }));
        if is_supported(&stream) {
            let usage = json!({ "stream_options": { "include_usage": true } });
            let keywords = &["stream_options", "include_usage"];
            optional.extend([stream, OptionalField::new("stream_options", keywords, usage)]);
        }
        optional.extend(request.temperature.map(|temperature| {
            OptionalField::new(
                "temperature",
                &["temperature"],
                json!({ "temperature": temperature }),
            )
        }));
        optional.extend(
            request.seed.map(|seed| OptionalField::new("seed", &["seed"], json!({ "seed": seed }))),
        );
        // A server may have several ways to request thinking. The first that it has not refused is
        // used.
        let forms = request.thinking.into_iter().flat_map(|it| backend.thinking_fields(it));
        optional.extend(forms.map(OptionalField::thinking).find(is_supported));
        let budget = request.thinking_budget.and_then(|it| backend.thinking_budget_field(it));
        optional.extend(budget.map(OptionalField::thinking));
        optional.retain(is_supported);

        let mut json = json!({
            "model": settings.name,
            "messages": [{ "role": "user", "content": content(request) }],
        });
        merge(&mut json, &dialect.defaults.clone().into());
        optional.iter().for_each(|field| merge(&mut json, &field.json));
        if let Some(limit) = request.max_tokens {
            // The token limit caps what the user pays, so it is never left out. The field has two
            // names, `max_tokens` and `max_completion_tokens`. If the server has refused one, the
            // other is used.
            let [first, second] = token_fields(limit, settings, dialect);
            if is_supported(&first) {
                merge(&mut json, &first.json);
                optional.push(first);
            } else {
                merge(&mut json, &second.json);
            }
        }
        merge(&mut json, &settings.extra.clone().into());
        if let Some((field, value)) = &request.constraint {
            json[field] = value.clone();
        }
        Self { json, optional, is_constrained: request.constraint.is_some() }
    }

    /// Returns the name of the first optional field that an error message mentions. Returns `None`
    /// if the message mentions the request's constraint, because the error is then taken to be
    /// about the constraint.
    pub fn optional_field_named_in(&self, message: &str) -> Option<String> {
        let words = || message.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        if self.is_constrained && words().any(|word| CONSTRAINT_WORDS.contains(&word)) {
            return None;
        }
        let named_by = |word| self.optional.iter().find(|field| field.keywords.contains(&word));
        // A thinking field is chosen only if no other field is mentioned. For example, "Thinking
        // does not allow a temperature" is about the temperature.
        let field = words().filter_map(named_by).min_by_key(|it| it.keywords == THINKING_WORDS)?;
        Some(field.name.clone())
    }
}

/// Returns the content of the message. The image comes before the text, so that the server can
/// reuse its cached encoding of the image when a retry changes only the text.
fn content(request: &ChatRequest) -> Value {
    match request.image {
        None => json!(request.text),
        Some(png) => json!([
            { "type": "image_url", "image_url": { "url": format!("data:image/png;base64,{png}") } },
            { "type": "text", "text": request.text },
        ]),
    }
}

/// Returns the token limit as a field under each of its two names, in the order in which they are
/// tried.
fn token_fields(limit: u32, settings: &Settings, dialect: &Dialect) -> [OptionalField; 2] {
    let field = |names: &'static [&'static str]| {
        OptionalField::new(names[0], names, json!({ names[0]: limit }))
    };
    let mut fields = [field(&["max_tokens"]), field(&["max_completion_tokens"])];
    // Ollama ignores `max_completion_tokens` without an error, so the reply would have no limit.
    let knows_both = dialect.provider != Provider::Ollama;
    if settings.token_field == TokenField::MaxCompletionTokens && knows_both {
        fields.reverse();
    }
    fields
}

/// Merges `more` into `json`. Two objects are merged key by key, and any other value in `json` is
/// replaced.
fn merge(json: &mut Value, more: &Value) {
    match (json, more) {
        (Value::Object(own), Value::Object(more)) => merge_objects(own, more),
        (json, more) => *json = more.clone(),
    }
}

fn merge_objects(own: &mut Map<String, Value>, more: &Map<String, Value>) {
    for (key, value) in more {
        merge(own.entry(key).or_insert(Value::Null), value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the fields that depend on the server.
    fn fields(request: &ChatRequest, settings: &Settings, dialect: &Dialect) -> Value {
        let Value::Object(mut body) = RequestBody::new(request, settings, dialect).json else {
            unreachable!()
        };
        body.retain(|key, _| !["model", "messages", "stream", "stream_options"].contains(&&**key));
        body.into()
    }

    #[test]
    fn thinking_is_asked_for_in_each_servers_own_way() {
        use Thinking::{High, Off, On};
        let routing = json!({ "require_parameters": true });
        for (provider, thinking, expected) in [
            (Provider::OpenAi, Off, json!({ "reasoning_effort": "none" })),
            (Provider::OpenAi, On, json!({ "reasoning_effort": "medium" })),
            (Provider::Google, High, json!({ "reasoning_effort": "high" })),
            (Provider::Ollama, Off, json!({ "reasoning_effort": "none" })),
            (Provider::Anthropic, Off, json!({ "thinking": { "type": "disabled" } })),
            (
                Provider::Anthropic,
                High,
                json!({ "thinking": { "type": "adaptive" }, "output_config": { "effort": "high" } }),
            ),
            (
                Provider::OpenRouter,
                High,
                json!({ "reasoning": { "effort": "high" }, "provider": routing }),
            ),
            (Provider::Llama, On, json!({ "chat_template_kwargs": { "enable_thinking": true } })),
            (
                Provider::Vllm,
                Off,
                json!({ "chat_template_kwargs": { "enable_thinking": false, "thinking": false } }),
            ),
        ] {
            let request = ChatRequest { thinking: Some(thinking), ..ChatRequest::default() };
            let dialect = Dialect { provider, ..Dialect::default() };
            assert_eq!(fields(&request, &Settings::default(), &dialect), expected);
        }
    }

    #[test]
    fn a_refused_field_is_replaced_or_left_out_but_the_token_limit_is_always_sent() {
        let request = ChatRequest {
            temperature: Some(0.1),
            max_tokens: Some(9000),
            thinking: Some(Thinking::On),
            ..ChatRequest::default()
        };
        let settings = Settings::default();
        let mut dialect = Dialect { provider: Provider::Anthropic, ..Dialect::default() };
        for message in [
            "with thinking, temperature must be 1",
            "use max_completion_tokens in place of max_tokens",
            "adaptive thinking is not supported",
        ] {
            let body = RequestBody::new(&request, &settings, &dialect);
            assert!(dialect.unsupported.insert(body.optional_field_named_in(message).unwrap()));
        }
        let expected = json!({
            "thinking": { "type": "enabled", "budget_tokens": 8192 }, "max_completion_tokens": 9000,
        });
        assert_eq!(fields(&request, &settings, &dialect), expected);
        let body = RequestBody::new(&request, &settings, &dialect);
        assert_eq!(body.optional_field_named_in("max_completion_tokens is unknown upstream"), None);
    }

    #[test]
    fn a_refused_thinking_level_is_reported_only_for_that_level() {
        let xhigh = r#"{"reasoning_effort":"xhigh"}"#;
        let unsupported = ["temperature", "thinking", xhigh].map(String::from).into();
        let dialect = Dialect { unsupported, ..Dialect::default() };
        assert_eq!(dialect.unsupported_for("xhigh".parse().ok()), dialect.unsupported);
        for thinking in [None, Some(Thinking::High)] {
            assert_eq!(Vec::from_iter(dialect.unsupported_for(thinking)), ["temperature"]);
        }
    }

    #[test]
    fn an_error_about_the_constraint_is_not_blamed_on_the_thinking_field() {
        let request = ChatRequest {
            thinking: Some(Thinking::On),
            constraint: Some(schema_field(&json!({}))),
            ..ChatRequest::default()
        };
        let body = RequestBody::new(&request, &Settings::default(), &Dialect::default());
        assert_eq!(body.optional_field_named_in("thinking does not allow a response_format"), None);
    }

    #[test]
    fn the_users_extra_fields_are_merged_with_those_of_the_backend() {
        let extra = json!({ "provider": { "only": ["acme"] } }).as_object().unwrap().clone();
        let settings = Settings { extra, ..Settings::default() };
        let dialect = Dialect { provider: Provider::OpenRouter, ..Dialect::default() };
        assert_eq!(
            fields(&ChatRequest::default(), &settings, &dialect),
            json!({ "provider": { "require_parameters": true, "only": ["acme"] } })
        );
    }

    #[test]
    fn ollama_gets_the_limit_under_the_only_name_that_it_reads() {
        let request = ChatRequest { max_tokens: Some(9), ..ChatRequest::default() };
        let settings =
            Settings { token_field: TokenField::MaxCompletionTokens, ..Default::default() };
        let dialect = Dialect { provider: Provider::Ollama, ..Dialect::default() };
        assert_eq!(fields(&request, &settings, &dialect), json!({ "max_tokens": 9 }));
    }
}
