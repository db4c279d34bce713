//! Applies a JSON Patch to a JSON5 text in place. Every comment stays, and so does each byte that the patch does not concern.

use std::ops::Range;

use json_patch::PatchOperation;
use jsonptr::Pointer;
use serde_json::Value;

use super::outline::{Member, Outline};
use super::style::{Style, indent_at, is_identifier};
use super::tokens::{Token, tokens};
use super::{Syntax, parse};

/// `None` if the patch does not apply, or if the new text would not read back as the patched value.
pub fn edited(source: &str, patch: &[PatchOperation]) -> Option<String> {
    let mut intended = parse(source.as_bytes(), Syntax::Json5).ok()?;
    json_patch::patch(&mut intended, patch).ok()?;
    let mut editor = Editor { text: source.to_owned(), style: Style::of(source) };
    for operation in patch {
        match operation {
            PatchOperation::Add(add) => editor.add(&add.path, |style, margin| style.value(&add.value, margin)),
            PatchOperation::Replace(replace) => editor.replace(&replace.path, &replace.value),
            PatchOperation::Remove(remove) => editor.remove(&remove.path, false),
            PatchOperation::Move(moved) => editor.relocate(&moved.from, &moved.path),
            PatchOperation::Copy(_) | PatchOperation::Test(_) => None,
        }?;
    }
    (parse(editor.text.as_bytes(), Syntax::Json5).ok()? == intended).then_some(editor.text)
}

struct Editor {
    text: String,
    style: Style,
}

impl Editor {
    fn outline(&self, pointer: &Pointer) -> Option<Outline<'_>> {
        pointer.tokens().try_fold(Outline::read(&self.text, 0), |outer, key| {
            Some(Outline::read(&self.text, outer.get(&key.decoded())?.value_start))
        })
    }

    fn member(&self, pointer: &Pointer) -> Option<Member> {
        let (parent, key) = pointer.split_back()?;
        self.outline(parent)?.get(&key.decoded())
    }

    /// The indentation of its line, if nothing else comes before `offset` there.
    fn margin(&self, offset: usize) -> Option<String> {
        let indent = indent_at(&self.text, offset);
        self.text[..offset].strip_suffix(indent)?.ends_with('\n').then(|| indent.to_owned())
    }

    fn comma_after(&self, member: Member) -> Option<usize> {
        let (token, span) = tokens(&self.text, member.end).find(|(token, _)| *token != Token::Comment)?;
        (token == Token::Comma).then_some(span.start)
    }

    /// Puts `new` in place of `span`, after the comments in `kept`.
    fn overwrite(&mut self, span: Range<usize>, kept: Range<usize>, new: &str) {
        let gap = format!("{}{}", self.style.line_end, indent_at(&self.text, span.start));
        let comments = tokens(&self.text[..kept.end], kept.start).filter(|(token, _)| *token == Token::Comment);
        let comments = String::from_iter(comments.map(|(_, comment)| format!("{}{gap}", &self.text[comment])));
        self.text.replace_range(span, &(comments + new));
    }

    fn replace(&mut self, pointer: &Pointer, value: &Value) -> Option<()> {
        let Member { start, value_start, end } = self.member(pointer)?;
        let new = match (value, self.text[value_start..].chars().next()?) {
            (Value::String(text), quote @ ('"' | '\'')) => Style::string(text, quote),
            _ => self.style.value(value, self.margin(start).as_deref()),
        };
        self.overwrite(value_start..end, value_start..end, &new);
        Some(())
    }

    /// `value` writes the value, given the margin of its line if it gets one of its own.
    fn add(&mut self, pointer: &Pointer, value: impl Fn(&Style, Option<&str>) -> String) -> Option<()> {
        let (parent, key) = pointer.split_back()?;
        let outline = self.outline(parent)?;
        let (whole, last, is_object) = (outline.whole?, outline.members.last().copied(), outline.is_object());
        let label = if is_object { format!("{}: ", self.style.key(&key.decoded())) } else { String::new() };
        let line_end = self.style.line_end;
        if let Some(Member { start, value_start, end }) = outline.get(&key.decoded()) {
            let margin = self.margin(start);
            let value = value(&self.style, margin.as_deref());
            if is_object {
                self.overwrite(value_start..end, value_start..end, &value);
            } else {
                let gap = margin.map_or(" ".to_owned(), |margin| format!("{line_end}{margin}"));
                self.text.insert_str(start, &format!("{value},{gap}"));
            }
            return Some(());
        }

        // It goes after the last token, so that a comment stays on the line that it is about.
        let close = whole.end - 1;
        let (_, last_token) = tokens(&self.text[..close], last.map_or(whole.start, |last| last.value_start)).last()?;
        let (outer, is_split) = (indent_at(&self.text, whole.start), self.text[last_token.end..close].contains('\n'));
        let opens_up = last.is_none() && is_object && !is_split && !self.style.indent.is_empty();
        let needs_a_line = is_split || opens_up || self.text[last_token.clone()].starts_with("//");
        let own_margin = || needs_a_line.then(|| format!("{outer}{}", self.style.indent));
        let margin = last.and_then(|last| self.margin(last.start)).or_else(own_margin);
        let mut new = match &margin {
            Some(margin) => format!("{line_end}{margin}"),
            None if last.is_some() => " ".to_owned(),
            None => String::new(),
        };
        new += &(label + &value(&self.style, margin.as_deref()));
        let has_trailing_comma = last.is_some_and(|last| self.comma_after(last).is_some());
        if has_trailing_comma {
            new.push(',');
        } else if opens_up {
            new += &format!("{line_end}{outer}");
        }
        self.text.insert_str(last_token.end, &new);
        if let Some(last) = last.filter(|_| !has_trailing_comma) {
            self.text.insert(last.end, ',');
        }
        Some(())
    }

    /// The comments within a value that `is_moved` go with it.
    fn remove(&mut self, pointer: &Pointer, is_moved: bool) -> Option<()> {
        let (parent, key) = pointer.split_back()?;
        let outline = self.outline(parent)?;
        let (position, is_object) = (outline.position(&key.decoded())?, outline.is_object());
        let member = outline.members[position];
        let comma_before = outline.members[..position].last().and_then(|before| self.comma_after(*before));
        let own_comma = self.comma_after(member);
        if let Some(comma) = own_comma {
            self.text.remove(comma);
        }
        let spaces_after = self.text[member.end..].bytes().take_while(|byte| b" \t".contains(byte)).count();
        let rest = &self.text[member.end + spaces_after..];
        let line_end = ["\r\n", "\n"].into_iter().find(|end| rest.starts_with(end));
        let end = member.end + if own_comma.is_some() || line_end.is_some() { spaces_after } else { 0 };
        let length_after = self.text.len() - end;
        self.overwrite(member.start..end, member.start..if is_moved { member.value_start } else { member.end }, "");

        let gap = self.text.len() - length_after;
        match (self.margin(gap), line_end) {
            (Some(margin), Some(line_end)) => self.text.replace_range(gap - margin.len()..gap + line_end.len(), ""),
            (None, _) if own_comma.is_none() || line_end.is_some() => {
                self.text.replace_range(self.text[..gap].trim_end_matches(' ').len()..gap, "");
            }
            _ => {}
        }
        // Plain JSON allows no comma after the last member.
        if let Some(comma) = comma_before.filter(|_| own_comma.is_none()) {
            self.text.remove(comma);
        }
        // An earlier member with the same key would count now.
        if is_object && self.member(pointer).is_some() { self.remove(pointer, false) } else { Some(()) }
    }

    fn relocate(&mut self, from: &Pointer, to: &Pointer) -> Option<()> {
        let (member, new_key) = (self.member(from)?, to.last()?);
        if from.parent() == to.parent() && member.start != member.value_start && self.member(to).is_none() {
            let (_, old_key) = tokens(&self.text, member.start).next()?;
            let new_key = match self.text[old_key.start..].chars().next()? {
                quote @ ('"' | '\'') => Style::string(&new_key.decoded(), quote),
                _ if is_identifier(&new_key.decoded()) => new_key.decoded().into_owned(),
                _ => self.style.key(&new_key.decoded()),
            };
            self.text.replace_range(old_key, &new_key);
            return if self.member(from).is_some() { self.remove(from, false) } else { Some(()) };
        }
        let value = self.text[member.value_start..member.end].to_owned();
        let old_margin = format!("\n{}", indent_at(&self.text, member.start));
        // Spaces after a line break within a string or a comment are part of it.
        let may_shift = tokens(&value, 0).all(|(_, span)| !value[span].contains('\n'));
        self.remove(from, true)?;
        self.add(to, |_, margin| match margin.filter(|_| may_shift) {
            Some(margin) => value.replace(&old_margin, &format!("\n{margin}")),
            None => value.clone(),
        })
    }
}
