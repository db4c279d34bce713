//! One try at one provider: its files and secrets, the call, and the artifact.

use std::path::Path;
use std::{fs, io};

use plugplan_planner::Code;
use plugplan_planner::channek::{Installation, scalar_text};
use plugplan_planner::protocol::{Call, CallTerms, CommandCall, PendingProbe, ProbeResult, ResolveRequest};

use crate::artifact::{Artifact, Collector};
use crate::failure::Failure;
use crate::report::Event;
use crate::secrets::Secrets;
use crate::{command, http};

/// What all tries of one invocation share.
pub(crate) struct Stage<'a> {
    pub installation: &'a Installation,
    pub request: &'a ResolveRequest,
    pub output: &'a Path,
    pub tell: &'a dyn Fn(Event<'_>),
}

impl Stage<'_> {
    pub async fn attempt(&self, source: &str, call: &Call) -> Result<Artifact, Failure> {
        match call {
            Call::Command(call) => self.command(source, call).await,
            Call::Http(call) => {
                let (secrets, mut collector) = self.prepare(&call.terms)?;
                let answer = http::send(call, self.installation.environment(), &secrets, &mut collector).await;
                secrets.hidden_in(answer.and_then(|()| collector.finish(self.output)))
            }
            Call::Module | Call::Host { .. } => {
                Err(Failure::Unavailable(Code::NeedsApp, "it runs only inside the app".to_owned()))
            }
        }
    }

    pub async fn probe(&self, probe: &PendingProbe) -> ProbeResult {
        match self.command(&probe.key, &probe.call).await {
            Ok(_) => ProbeResult::Ready,
            Err(Failure::Failed(_)) => ProbeResult::Missing,
            Err(_) => ProbeResult::Unknown,
        }
    }

    async fn command(&self, source: &str, call: &CommandCall) -> Result<Artifact, Failure> {
        let (secrets, mut collector) = self.prepare(&call.terms)?;
        let log = |line: &str| (self.tell)(Event::Log { source, line: &secrets.hide(line) });
        let answer = command::run(self.installation, call, &secrets, &mut collector, &log).await;
        secrets.hidden_in(answer.and_then(|()| collector.finish(call.cwd.as_ref())))
    }

    fn prepare<'t>(&'t self, terms: &'t CallTerms) -> Result<(Secrets<'t>, Collector<'t>), Failure> {
        for file in &terms.files {
            match self.request.input_files.get(&file.input) {
                // A copy, so that the provider cannot harm the original.
                Some(original) => {
                    let mut original = fs::File::open(self.installation.environment().absolute(original))?;
                    io::copy(&mut original, &mut fs::File::create(&file.path)?)?;
                }
                None => fs::write(
                    &file.path,
                    self.request.inputs.get(&file.input).and_then(scalar_text).unwrap_or_default(),
                )?,
            }
        }
        Ok((
            Secrets::read(&terms.credentials, self.installation.environment())?,
            Collector::new(&terms.result, self.output)?,
        ))
    }
}
