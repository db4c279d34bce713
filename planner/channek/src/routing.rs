//! Ranks a capability's providers, and says of each what its call is or why it is left out.

use std::path::Path;

use plugplan_channek_reader::manifest::{Contribution, PROVIDERS};
use plugplan_channek_reader::{Candidate, Posted};
use plugplan_codes::{Code, Level, Result};
use plugplan_files::Kind;
use plugplan_host::scoped::ScopedHost;
use plugplan_protocol::*;
use plugplan_redact::hide_url_passwords;
use plugplan_text::json::Lenient;
use serde_json::{Map, Value};

use super::Installation;
use super::contract::provider_breaches;
use super::fill::{Filler, Refusal, refuse};
use super::inputs::CallValues;
use super::installation::{Verdict, is_trusted};
use super::params::Params;
use super::preferences::{self, Preferences};
use super::readiness::{self, Requirement};

pub(super) struct Ranked<'a> {
    pub plugin: Candidate<'a>,
    pub provider_id: String,
    pub kind: String,
    pub traits: Map<String, Value>,
    pub readiness: Readiness,
    pub route: Result<(Call, Vec<PendingProbe>), Refusal>,
    pub notes: Vec<String>,
    lacks_credential: bool,
}

impl Ranked<'_> {
    /// Whether it can be called while the app is closed.
    pub fn is_offline(&self) -> bool {
        matches!(self.kind.as_str(), "command" | "http")
    }
}

impl Installation {
    /// All providers of the request's capability, the first to be tried first.
    pub(super) fn ranked(&self, request: &ResolveRequest, values: &CallValues) -> Result<Vec<Ranked<'_>>> {
        let preferences = Preferences::read(&self.state, request);
        let mut ranked = Vec::new();
        for (plugin, _) in self.catalog.declaring(Posted::Provided as u8, &request.capability) {
            let manifest = self.reread(plugin)?.manifest;
            let params = Params::merged(&manifest, &self.state);
            let requirements = self.requirements(plugin, &manifest, &params, &request.probes);
            let provides = |provider: &Contribution<'_>| provider.capabilities().any(|id| id == request.capability);
            for provider in manifest.contributions(PROVIDERS).filter(provides) {
                let mut filler = Filler::new(self, plugin, &params, values);
                let credentials = filler.credentials(provider).unwrap_or_default();
                let absent = credentials.iter().find(|credential| !self.is_present(credential)).cloned();
                let route = self.admission(plugin, provider.id(), request, &preferences).and_then(|()| {
                    if let Some(breach) = provider_breaches(&manifest, provider, &params).first() {
                        return refuse(Code::Refused, format!("{} [{}]", breach.message, breach.code));
                    }
                    absent.as_ref().map_or(Ok(()), lack)?;
                    let probes = pending_probes(&requirements, provider.id())?;
                    Ok((filler.call(provider, credentials)?, probes))
                });
                ranked.push(Ranked {
                    plugin,
                    provider_id: provider.id().to_owned(),
                    kind: provider.invoke_kind().to_owned(),
                    traits: provider.value["traits"]
                        .members()
                        .filter(|(_, value)| **value != false)
                        .map(|(name, value)| (name.to_owned(), value.clone()))
                        .collect(),
                    readiness: readiness::of_provider(&requirements, provider.id()),
                    notes: if route.is_ok() { filler.notes } else { Vec::new() },
                    route,
                    lacks_credential: absent.is_some(),
                });
            }
        }
        // The sort is stable, and the providers came by plugin id, then as declared.
        ranked.sort_by_cached_key(|provider| {
            let place = preferences.named.iter().position(|id| *id == provider.provider_id);
            (place.unwrap_or(usize::MAX), !provider.is_offline(), provider.lacks_credential)
        });
        Ok(ranked)
    }

    fn admission(
        &self,
        plugin: Candidate<'_>,
        provider: &str,
        request: &ResolveRequest,
        preferences: &Preferences<'_>,
    ) -> Result<(), Refusal> {
        if let Some(mistake) = preferences.mistakes.iter().find(|mistake| mistake.level == Level::Error) {
            return refuse(Code::Refused, preferences::in_words(mistake));
        }
        if let Some((_, message)) = preferences.limit.as_ref().filter(|(allowed, _)| !allowed.contains(&provider)) {
            return refuse(Code::NotNamed, *message);
        }
        let reason = match self.verdict(plugin) {
            Verdict::Usable => None,
            Verdict::Disabled => Some(Code::Disabled),
            Verdict::Incompatible => Some(Code::Incompatible),
            Verdict::Unresolved(..) | Verdict::Rejected => Some(Code::Unresolved),
        };
        if let Some(reason) = reason {
            return refuse(reason, format!("{}: {}", plugin.id(), self.cause(plugin).message));
        }
        if !is_trusted(plugin, request.trusted.as_deref()) {
            return refuse(Code::NotApproved, format!("it needs --trust {}", plugin.id()));
        }
        if preferences.turned_off.contains(&provider) {
            refuse(Code::TurnedOff, "the user's settings switch it off")
        } else {
            Ok(())
        }
    }

    pub(super) fn is_present(&self, credential: &Credential) -> bool {
        match &credential.source {
            CredentialSource::Env { name } => self.environment.filled(name).is_some(),
            CredentialSource::File { path } => {
                self.options.files.stat(Path::new(path)).is_ok_and(|meta| meta.kind == Kind::File && meta.size > 0)
            }
            CredentialSource::AppSecret { .. } => false,
        }
    }

    /// The chain for a capability, with the calls as they are to be made. It runs nothing and reads no credential.
    pub fn resolve(&self, request: &ResolveRequest) -> Result<ResolveAnswer> {
        let definition = self.definition(&request.capability, request.trusted.as_deref())?;
        let values = self.call_values(request, &definition.inputs)?;
        let ranked = self.ranked(request, &values)?;
        let mut answer = ResolveAnswer {
            capability: request.capability.clone(),
            chain: Vec::new(),
            skipped: Vec::new(),
            order: ranked.iter().map(|provider| provider.provider_id.clone()).collect(),
            missing_inputs: values.missing(&definition.inputs).map(str::to_owned).collect(),
            notes: Vec::new(),
        };
        let absent = request.prefer.iter().chain(&request.only).filter(|id| !answer.order.contains(id));
        answer.notes.extend(absent.map(|id| format!("`{id}` is no provider of {}", request.capability)));
        let is_declared = |key: &&String| {
            definition.defined_by.is_empty() || definition.inputs.iter().any(|input| input.key == **key)
        };
        let undeclared = values.inputs.keys().filter(|key| !is_declared(key));
        answer.notes.extend(undeclared.map(|key| format!("{} declares no input `{key}`", request.capability)));
        let mistakes = preferences::mistakes(&self.state, Some(&request.capability));
        answer.notes.extend(mistakes.iter().filter(|mistake| mistake.level != Level::Error).map(preferences::in_words));
        for provider in ranked {
            let (offline, plugin_id) = (provider.is_offline(), provider.plugin.id().to_owned());
            let Ranked { provider_id, readiness, route, notes, .. } = provider;
            answer.notes.extend(notes);
            match route {
                Ok((call, probes)) => {
                    answer.chain.push(ChainLink { provider_id, plugin_id, offline, readiness, call, probes })
                }
                Err(Refusal { reason, message }) => {
                    answer.skipped.push(SkippedProvider { provider_id, plugin_id, reason, message })
                }
            }
        }
        answer.notes.dedup();
        Ok(answer)
    }
}

fn lack(credential: &Credential) -> Result<(), Refusal> {
    let problem = match credential.source {
        CredentialSource::AppSecret { .. } => "can be read only by the app",
        _ => "is missing or empty",
    };
    refuse(Code::MissingCredential, hide_url_passwords(&format!("{} {problem}", credential.source)))
}

fn pending_probes(requirements: &[Requirement], provider: &str) -> Result<Vec<PendingProbe>, Refusal> {
    let own = || requirements.iter().filter(|requirement| requirement.concerns(provider));
    if let Some(Requirement { status, .. }) = own().find(|requirement| requirement.stops_providers()) {
        let remedy = status.remedy.as_ref().map(|remedy| format!("; {remedy}")).unwrap_or_default();
        return refuse(Code::NeedsSetup, format!("`{}` is missing: {}{remedy}", status.id, status.message));
    }
    Ok(own()
        .filter(|requirement| requirement.status.severity != "optional")
        .filter_map(|requirement| requirement.pending.clone())
        .collect())
}
