//! What the config uses and does not get, and why it wants a plugin.

use plugplan_codes::{Code, Diagnostic};
use plugplan_openclaw_reader::Plugin;
use plugplan_openclaw_rules::installs::Install;
use plugplan_openclaw_rules::readiness::NotReady;
use plugplan_openclaw_rules::state::{StateCause, state};
use plugplan_openclaw_rules::uses::{Use, UseKind};
use plugplan_openclaw_rules::wanted::WantedFor;
use plugplan_protocol::{Cause, Loss, Reason};

use super::places::Explainer;

fn noun(kind: UseKind) -> &'static str {
    match kind {
        UseKind::ChatModel | UseKind::OtherModel => "model",
        UseKind::Channel => "channel",
        UseKind::MemorySlot => "memory slot",
        UseKind::ContextEngine => "context engine",
        UseKind::AgentRuntime => "agent runtime",
        UseKind::Speech => "speech provider",
        UseKind::RealtimeVoice => "realtime voice provider",
        UseKind::WebSearch => "web search provider",
        UseKind::WebFetch => "web fetch provider",
        UseKind::Embeddings => "embedding provider",
        UseKind::Decisions => "decision provider",
        UseKind::Workers => "worker provider",
        UseKind::Storage => "storage provider",
        UseKind::ArticleReading | UseKind::PdfReading => "feature",
    }
}

pub fn why_help(plugin_id: &str) -> String {
    format!("`plugplan why {plugin_id}` lists the edits that change this")
}

impl<'a> Explainer<'a> {
    /// The owner's name, and why it does not serve the use.
    fn owner_problem(&self, used: &Use<'a>, owner: Plugin<'a>) -> String {
        match state(&self.tracer.startup, owner).1 {
            StateCause::NotChosen(_) | StateCause::ChannelOwnerNotChosen if used.kind == UseKind::Channel => format!(
                "`{}` will not load: an installed plugin runs a channel only if the config enables or allows it by name",
                owner.id()
            ),
            _ => self.will_not_load(owner),
        }
    }

    /// A sentence that names the plugin, and says why it will not load.
    pub fn will_not_load(&self, plugin: Plugin<'a>) -> String {
        let cause = state(&self.tracer.startup, plugin).1;
        let link = if matches!(cause, StateCause::LoadFails(_)) { "is installed, but" } else { "will not load:" };
        format!("`{}` {link} {}", plugin.id(), self.state_cause(plugin, cause).message)
    }

    /// For a use that is not served. `install` is what the gateway would fetch for it.
    pub fn loss(&self, used: &Use<'a>, install: Option<&Install<'_>>) -> Loss {
        let (code, message) = match (used.owner, install) {
            (Some(owner), _) => (Code::OwnerOff, self.owner_problem(used, owner)),
            (None, Some(install)) => {
                let package = install.package;
                (Code::WillInstall, format!("its plugin, {package}, is not installed"))
            }
            (None, None) => (Code::OwnerMissing, "no installed plugin supplies it".to_owned()),
        };
        let name = match used.kind {
            UseKind::ArticleReading => "reading web pages as articles, in web_fetch",
            UseKind::PdfReading => "reading PDF files",
            _ => self.locator.shown(used.at, used.model.unwrap_or(&used.id)),
        };
        let plugin_id = used.owner.map(|owner| owner.id().to_owned());
        Loss { kind: noun(used.kind), name: name.to_owned(), plugin_id, cause: self.at_value(code, message, used.at) }
    }

    /// The same as a finding.
    pub fn unserved_use(&self, used: &Use<'a>) -> Diagnostic {
        if let Some(owner) = used.owner {
            let problem = format!("the {} needs a plugin, and {}", noun(used.kind), self.owner_problem(used, owner));
            return self
                .finding_at(Code::OwnerOff, used.at, &problem)
                .about(owner.id())
                .with_help(why_help(owner.id()));
        }
        let id = self.locator.shown(used.at, &used.id);
        let problem = match used.kind {
            UseKind::MemorySlot | UseKind::ContextEngine => format!("no plugin has the id `{id}`"),
            UseKind::ChatModel | UseKind::OtherModel => {
                format!("no installed plugin declares the model provider `{id}`")
            }
            kind => format!("no installed plugin declares the {} `{id}`", noun(kind)),
        };
        self.finding_at(Code::OwnerMissing, used.at, &problem)
    }

    pub fn silent_channel(&self, channel: &Use<'a>, owner: Plugin<'a>, not_ready: NotReady<'a>) -> Diagnostic {
        let (at, problem, help) = match not_ready {
            NotReady::Unresolved(at) => (
                at,
                "this names a variable or secret that the gateway cannot get",
                "set it in the gateway's environment or in .env".to_owned(),
            ),
            NotReady::NoCredential(names) => {
                (channel.at, "this has no credentials", format!("add them here, or set {}", names.join(" or ")))
            }
        };
        let problem = format!("{problem}, so `{}` starts and the channel stays silent", owner.id());
        self.finding_at(Code::ChannelNotReady, at, &problem).about(owner.id()).with_help(help)
    }

    pub fn wanted_cause(&self, plugin: Plugin<'a>, wanted: WantedFor<'a>) -> Cause {
        match wanted {
            WantedFor::Startup(reason) => self.reason_cause(plugin, reason),
            WantedFor::UnusedChannel => self.reason_cause(plugin, Reason::ConfiguredChannel),
            WantedFor::AutoEnable(demand) => self.demand_cause(demand),
            WantedFor::Enabled(enablement) => self.enablement_cause(plugin, enablement),
            WantedFor::Settings(at) | WantedFor::Entry(at) => {
                self.at_value(Code::HasSettings, "the config has settings for it", at)
            }
            WantedFor::ToolPolicy(item) => self.at_value(Code::ToolAllowed, "a tool policy names it", item),
            WantedFor::Use(kind, at) => self.at_value(Code::InUse, format!("the config uses its {}", noun(kind)), at),
            WantedFor::DefaultModel => {
                Cause::new(Code::DefaultProvider, "the config names no default model, so OpenClaw uses this")
            }
            WantedFor::RequiredBy(other) => Cause::new(Code::Dependency, format!("`{}` requires it", other.id())),
        }
    }
}
