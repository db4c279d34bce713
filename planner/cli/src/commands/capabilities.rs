use plugplan_planner::Host;
use plugplan_planner::protocol::{
    CapabilitiesAnswer, CapabilitiesRequest, Capability, ProbeResult, ProbeResults, Readiness,
};

use crate::page::{Page, Span, bad, dim, good, plain, strong, warning};
use crate::run::{Run, Status};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  plugplan capabilities --workspace ./channel\n  plugplan capabilities channek.tts --assume demo.say/voice=ready"
)]
pub struct Args {
    /// Only this capability
    capability: Option<String>,
    #[command(flatten)]
    assumed: Assumed,
}

#[derive(clap::Args)]
pub struct Assumed {
    /// The result of a command probe: ready, missing or unknown. May be repeated
    #[arg(long, value_name = "PLUGIN/REQUIREMENT=RESULT", value_parser = probe_result)]
    assume: Vec<(String, ProbeResult)>,
}

fn probe_result(word: &str) -> Result<(String, ProbeResult), &'static str> {
    let (key, result) =
        word.split_once('=').filter(|(key, _)| key.contains('/')).ok_or("write it as acme.draw/torch=ready")?;
    Ok((key.to_owned(), serde_json::from_value(result.into()).map_err(|_| "the result is ready, missing or unknown")?))
}

impl From<Assumed> for ProbeResults {
    fn from(assumed: Assumed) -> Self {
        assumed.assume.into_iter().collect()
    }
}

impl Args {
    pub fn execute(self, run: &Run) -> Status {
        let request = CapabilitiesRequest { capability: self.capability, probes: self.assumed.into() };
        run.answer_for(Host::Channek, request, render)
    }
}

pub fn readiness(readiness: Readiness) -> Span<'static> {
    match readiness {
        Readiness::Ready => good(readiness.label()),
        Readiness::Undeclared => dim(readiness.label()),
        Readiness::Unknown | Readiness::Degraded => warning(readiness.label()),
        Readiness::NeedsSetup => bad(readiness.label()),
    }
}

fn render(CapabilitiesAnswer { capabilities, plugins, .. }: &CapabilitiesAnswer, page: &mut Page) {
    if capabilities.is_empty() {
        page.line([plain("No plugin defines or provides a capability.")]);
    }
    capabilities.iter().for_each(|capability| render_capability(capability, page));
    for plugin in plugins.iter().filter(|plugin| !plugin.requirements.is_empty()) {
        page.gap();
        page.line([strong(&plugin.plugin_id), plain(": "), readiness(plugin.readiness)]);
        let rows = plugin.requirements.iter().map(|requirement| {
            let state = match requirement.state {
                ProbeResult::Ready => good("ready"),
                ProbeResult::Missing => bad("missing"),
                ProbeResult::Unknown => warning("unknown"),
            };
            let remedy = requirement.remedy.as_deref().filter(|_| requirement.state == ProbeResult::Missing);
            let detail = [requirement.message.as_str()].into_iter().chain(remedy).collect::<Vec<_>>().join("; ");
            [plain(&requirement.id), dim(requirement.severity), state, plain(detail)]
        });
        page.table(2, rows);
    }
}

fn render_capability(capability: &Capability, page: &mut Page) {
    let inputs = capability.inputs.iter().map(|input| match input.required {
        true => format!(" {}={}", input.key, input.kind.to_uppercase()),
        false => format!(" [{}={}]", input.key, input.kind.to_uppercase()),
    });
    page.gap();
    page.line([
        strong(&capability.id),
        plain(inputs.collect::<String>()),
        dim(format!("  {}", capability.label.as_deref().unwrap_or_default())),
    ]);
    let rows = capability.providers.iter().map(|provider| {
        let obstacle = provider
            .reason
            .zip(provider.message.as_ref())
            .map(|(reason, message)| warning(format!("{reason}: {message}")));
        let reach = if provider.offline { "runs without the app" } else { "needs the app" };
        [
            plain(&provider.provider_id),
            dim(&provider.kind),
            readiness(provider.readiness),
            obstacle.unwrap_or(plain(reach)),
        ]
    });
    page.table(2, rows);
    if capability.providers.is_empty() {
        page.line([warning("  no provider")]);
    }
    for plugin in &capability.definition_conflicts {
        page.line([
            warning("  conflict: "),
            plain(format!("{plugin} and {} define it differently", capability.defined_by[0])),
        ]);
    }
}
