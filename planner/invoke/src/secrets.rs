//! The values of a call's credentials. They go to the provider, and are struck from all that it says.

use plugplan_planner::protocol::{Credential, CredentialSource};
use plugplan_planner::{Code, Environment, Files};
use plugplan_redact::Redactor;
use plugplan_text::text;

use crate::artifact::Artifact;
use crate::failure::Failure;

const MAX_FILE_BYTES: u64 = 1 << 20;

pub(crate) struct Secrets<'a> {
    values: Vec<(&'a Credential, String)>,
    redactor: Redactor,
}

impl<'a> Secrets<'a> {
    /// Reads only those that the provider is to be handed.
    pub fn read(credentials: &'a [Credential], environment: &Environment) -> Result<Self, Failure> {
        let read = |credential: &'a Credential| {
            let value = match &credential.source {
                CredentialSource::Env { name } => environment.filled(name).map(str::to_owned),
                CredentialSource::File { path } => Files::default()
                    .read(path.as_ref(), MAX_FILE_BYTES)
                    .ok()
                    .map(|bytes| text::trim(&text::decode(&bytes)).to_owned()),
                CredentialSource::AppSecret { .. } => None,
            };
            let lack = || {
                Failure::Unavailable(Code::MissingCredential, format!("{} is unreadable or blank", credential.source))
            };
            Ok((credential, value.filter(|value| !value.is_empty()).ok_or_else(lack)?))
        };
        let handed = credentials.iter().filter(|credential| credential.env.is_some() || credential.header.is_some());
        let values: Vec<_> = handed.map(read).collect::<Result<_, Failure>>()?;
        Ok(Self { redactor: Redactor::new(values.iter().map(|(_, value)| value.as_str())), values })
    }

    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values.iter().filter_map(|(credential, value)| Some((credential.env.as_deref()?, value.as_str())))
    }

    pub fn headers(&self) -> impl Iterator<Item = (String, String)> {
        self.values.iter().filter_map(|(credential, value)| {
            let value = credential.scheme.as_ref().map_or_else(|| value.clone(), |scheme| format!("{scheme} {value}"));
            Some((credential.header.clone()?, value))
        })
    }

    pub fn hide(&self, text: &str) -> String {
        self.redactor.hide(text)
    }

    /// Also cuts a provider's complaint to a length that a person would read.
    pub fn hidden_in(&self, outcome: Result<Artifact, Failure>) -> Result<Artifact, Failure> {
        const MAX_MESSAGE_CHARS: usize = 1000;
        let brief = |message: String| self.hide(&message).chars().take(MAX_MESSAGE_CHARS).collect();
        match outcome {
            Err(Failure::Failed(message)) => Err(Failure::Failed(brief(message))),
            Err(Failure::NoAnswer(message)) => Err(Failure::NoAnswer(brief(message))),
            other => other,
        }
    }
}
