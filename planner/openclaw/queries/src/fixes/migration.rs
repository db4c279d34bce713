//! The gateway's migration of old keys, as edits of the files. It leaves alone each key whose value would be lost.

use indexmap::IndexMap;
use plugplan_openclaw_reader::config::{Config, dotted};
use plugplan_openclaw_settings::load::Repair;
use plugplan_openclaw_settings::migrate;
use plugplan_protocol::{Edit, Fix};
use plugplan_text::json::{Lenient, is_within, pointer_below, type_name};
use serde_json::{Value, json};

use super::patch::{Change, patch_for};
use crate::installation::Installation;

const MAX_KEYS_NAMED: usize = 12;

/// Also gives how many of its migrations every read makes. The keys that only OpenClaw can convert are taken out first.
fn migrated(installation: &Installation, mut config: Config) -> (Config, usize) {
    let (mut trial, had_agents) = (config.clone(), config.value.get("agents").is_some());
    migrate::repair(&mut trial, &installation.site);
    for (parent, key) in trial.rewrites.inexact.iter().filter_map(|pointer| pointer.rsplit_once('/')) {
        config.value.pointer_mut(parent).and_then(Value::as_object_mut).and_then(|members| members.shift_remove(key));
    }
    config.rewrites.inexact = trial.rewrites.inexact;
    migrate::on_read(&mut config, &installation.site);
    let made_on_read = config.rewrites.migrations.len();
    migrate::repair(&mut config, &installation.site);
    // Every read adds the main agent to a config that has none, so that need not be written.
    if !had_agents && config.value["agents"] == json!({"entries": {"main": {}}}) {
        config.value.as_object_mut().and_then(|members| members.shift_remove("agents"));
    }
    (config, made_on_read)
}

/// `None` where the gateway would migrate nothing, or where the edits would not give its result.
pub fn migration_fix(installation: &Installation) -> Option<Fix> {
    let Installation { site, config, admission, .. } = installation;
    if matches!(admission.repair, Repair::NotTried) {
        return None;
    }
    let mut files = installation.files.clone();
    let written = config.as_in_files(site, &files).ok()?;
    let (goal, made_on_read) = migrated(installation, written.clone());
    let migrations = &goal.rewrites.migrations;
    // The gateway writes nothing while a config has another fault, and none of its steps would then be called for.
    let has_old_key = migrations[made_on_read..].iter().any(|it| goal.value.pointer(&it.from).is_none());
    if !has_old_key && !admission.faults.is_empty() {
        return None;
    }
    // With only a part migrated, the config would pass, and the gateway would no longer migrate the rest.
    let inexact = &goal.rewrites.inexact;
    let changes_agent_ids = migrations[made_on_read..].iter().any(|it| it.from == "/agents/list");
    if changes_agent_ids || (admission.was_repaired() && !inexact.is_empty()) {
        return None;
    }
    let (made, kept): (Vec<_>, Vec<_>) =
        migrations.iter().partition(|it| it.to.as_ref().is_some_and(|to| goal.value.pointer(to).is_some()));
    // An agent's `default` mark becomes the roles that it stood for, and the time of the last write is not the user's.
    let is_mark = |key: &str| key.starts_with("/agents/") && key.ends_with("/default") && key.matches('/').count() == 4;
    let mut kept = Vec::from_iter(
        kept.into_iter().map(|it| it.from.clone()).filter(|key| !is_mark(key) && key != "/meta/lastTouchedAt"),
    );
    kept.extend(inexact.iter().cloned());

    let (mut current, mut edits) = (written.clone(), Vec::new());
    let mut make = |current: &mut Config, change| {
        let (path, patch, value) = patch_for(current, &files, change)?;
        *current = current.with_document(site, &path, value, &mut files).ok()?.as_in_files(site, &files).ok()?;
        edits.push(Edit::new(&path, None, patch));
        Some(())
    };
    // A value that is moved keeps its text, with the comments in it. Outer ones go first, and list items in their order.
    let mut moves = Vec::from_iter(goal.rewrites.moves().map(|(from, to)| (from.to_owned(), to.to_owned())));
    moves.sort_by_cached_key(|(from, _)| (from.matches('/').count(), from.len(), from.clone()));
    for at in 0..moves.len() {
        let (from, to) = moves[at].clone();
        let holder = |pointer: &str, config: &Config| {
            pointer.rsplit_once('/').and_then(|(parent, _)| config.value.pointer(parent)).is_some_and(Value::is_array)
        };
        let is_list_item = holder(&from, &current);
        let [old_type, new_type] = [current.value.pointer(&from), goal.value.pointer(&to)].map(|it| it.map(type_name));
        if old_type == new_type
            && !holder(&to, &goal)
            && make(&mut current, Change::Rename(from.clone(), to.clone())).is_some()
        {
            let later = moves[at + 1..].iter_mut().map(|(from, _)| from).chain(&mut kept);
            later.for_each(|pointer| follow(pointer, &from, &to, is_list_item));
        }
    }
    let mut changes = Vec::new();
    add_differences(&current.value, &goal.value, String::new(), &kept, &mut changes);
    for change in changes {
        make(&mut current, change)?;
    }
    if migrated(installation, current.clone()).0.value != goal.value {
        eprintln!("DBG {}\n    {}", migrated(installation, current.clone()).0.value, goal.value);
    }
    if edits.is_empty() || migrated(installation, current).0.value != goal.value {
        return None;
    }
    let made = IndexMap::<_, _>::from_iter(made.into_iter().map(|it| (&it.from, it)));
    let words = made.values().take(MAX_KEYS_NAMED).map(|it| match it.to.as_deref().filter(|to| *to != it.from) {
        Some(to) => format!("{} to {}", dotted(&it.from), dotted(to)),
        None => dotted(&it.from),
    });
    let more = (made.len() > MAX_KEYS_NAMED).then(|| format!("and {} more", made.len() - MAX_KEYS_NAMED));
    let mut description = match Vec::from_iter(words.chain(more)).join(", ") {
        keys if keys.is_empty() => "bring the config up to date, as the gateway's next start would".to_owned(),
        keys => format!("migrate old keys as OpenClaw does: {keys}"),
    };
    if !inexact.is_empty() {
        let keys = Vec::from_iter(inexact.iter().map(|key| dotted(key))).join(", ");
        description += &format!(". Only `openclaw doctor --fix` can convert {keys}");
    }
    Some(Fix { edits, safe: true, is_private: true, ..Fix::by_hand(description) })
}

/// Makes `pointer` name the same value after a move.
fn follow(pointer: &mut String, from: &str, to: &str, was_list_item: bool) {
    if is_within(pointer, from) {
        return pointer.replace_range(..from.len(), to);
    }
    let Some((list, removed)) = from.rsplit_once('/').filter(|(list, _)| was_list_item && is_within(pointer, list))
    else {
        return;
    };
    let own = pointer[list.len()..].split('/').nth(1).unwrap_or_default();
    if let (Ok(position), Ok(removed)) = (own.parse::<usize>(), removed.parse::<usize>())
        && position > removed
    {
        pointer.replace_range(list.len() + 1..=list.len() + own.len(), &(position - 1).to_string());
    }
}

/// The changes that turn `old` into `new`, but for those that would take away a key in `kept`.
fn add_differences(old: &Value, new: &Value, pointer: String, kept: &[String], changes: &mut Vec<Change>) {
    let may_go = |pointer: &str| !kept.iter().any(|key| is_within(key, pointer));
    match (old, new) {
        _ if old == new => {}
        (Value::Object(_), Value::Object(_)) => {
            for (key, member) in new.members() {
                let below = pointer_below(&pointer, &[key]);
                match old.get(key) {
                    Some(old) => add_differences(old, member, below, kept, changes),
                    None => changes.push(Change::Set(below, member.clone())),
                }
            }
            for (key, member) in old.members().filter(|(key, _)| new.get(key).is_none()) {
                let below = pointer_below(&pointer, &[key]);
                if may_go(&below) {
                    changes.push(Change::Unset(below));
                } else if !kept.contains(&below) {
                    add_differences(member, &json!({}), below, kept, changes);
                }
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (at, (old, new)) in old.iter().zip(new).enumerate() {
                add_differences(old, new, format!("{pointer}/{at}"), kept, changes);
            }
        }
        _ if may_go(&pointer) => changes.push(Change::Set(pointer, new.clone())),
        _ => {}
    }
}
