//! `why` for the slash commands, models, skills and hooks that need no plugin.

use plugplan_codes::Code;
use plugplan_openclaw_reader::skills;
use plugplan_openclaw_settings::selections::choice::member_named;
use plugplan_protocol::{Cause, Fix, NameKind, WhyAnswer};
use plugplan_text::text;

use crate::inquiry::Inquiry;
use crate::subject::{as_model, slash_command};

/// `None` if the name is none of these.
pub fn why_without_plugin(inquiry: &Inquiry<'_>, name: &str) -> Option<WhyAnswer> {
    let bare = text::fold(slash_command(name).unwrap_or(name));
    core_command(inquiry, &bare)
        .or_else(|| described_model(inquiry, name))
        .or_else(|| skill(inquiry, &bare))
        .or_else(|| hook(inquiry, &bare))
}

/// OpenClaw explains skills and hooks well, so an answer about one points there.
pub fn where_to_ask(kind: NameKind) -> Option<String> {
    let caveat = match kind {
        NameKind::Skill => {
            "`openclaw skills info` with its name says whether the programs and keys that it needs are there."
        }
        NameKind::Hook => "`openclaw hooks info` with its name says whether it is enabled and has what it needs.",
        _ => return None,
    };
    Some(caveat.to_owned())
}

/// `chain` ends with what decides.
pub fn answer(took_for: NameKind, chain: Vec<Cause>) -> WhyAnswer {
    let cause = chain.last().cloned().unwrap_or_default();
    WhyAnswer { took_for: Some(took_for), cause, chain, ..WhyAnswer::default() }
}

fn core_command(inquiry: &Inquiry<'_>, name: &str) -> Option<WhyAnswer> {
    let cause = Cause::new(Code::CoreCommand, "this is one of OpenClaw's own commands, which needs no plugin");
    inquiry.catalog.release().tables.chat_commands.contains(name).then(|| answer(NameKind::CoreCommand, vec![cause]))
}

fn described_model(inquiry: &Inquiry<'_>, name: &str) -> Option<WhyAnswer> {
    let (provider, _) = as_model(inquiry, name).parts()?;
    let block = member_named(&inquiry.evaluation().config["models"]["providers"], &provider)?;
    let message = "the config describes its provider, which needs no plugin";
    Some(answer(NameKind::Model, vec![inquiry.explainer.at_value(Code::DescribedProvider, message, block)]))
}

fn skill(inquiry: &Inquiry<'_>, name: &str) -> Option<WhyAnswer> {
    let installation = inquiry.installation;
    let file = skills::find_standalone(&installation.site, &installation.config, &installation.files, name)?;
    let found = Cause::new(Code::StandaloneSkill, "this is a skill, which needs no plugin").at(&file, None);
    let switch = &inquiry.evaluation().config["skills"]["entries"][name]["enabled"];
    if *switch == false {
        let off = inquiry.explainer.at_value(Code::ToolSwitchedOff, "the config switches it off", switch);
        let fix = Fix::by_hand(format!("set skills.entries.{name}.enabled to true"));
        return Some(WhyAnswer { fixes: vec![fix], ..answer(NameKind::Skill, vec![found, off]) });
    }
    Some(WhyAnswer { caveats: Vec::from_iter(where_to_ask(NameKind::Skill)), ..answer(NameKind::Skill, vec![found]) })
}

fn hook(inquiry: &Inquiry<'_>, name: &str) -> Option<WhyAnswer> {
    let installation = inquiry.installation;
    let file = skills::find_standalone_hook(&installation.site, &installation.config, &installation.files, name)?;
    let found = Cause::new(Code::StandaloneHook, "this is a hook, which needs no plugin").at(&file, None);
    Some(WhyAnswer { caveats: Vec::from_iter(where_to_ask(NameKind::Hook)), ..answer(NameKind::Hook, vec![found]) })
}
