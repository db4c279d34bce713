//! Did you mean.

/// Each search is a pass over all known names, so of many wrong names only the first get one.
pub const MAX_NAMES_TRACED: usize = 50;

fn tolerance(name: &str) -> usize {
    (name.chars().count() / 4).clamp(1, 3)
}

/// Whether `name` is only a few keystrokes from `known`. A near match may also just hold the other name.
pub fn is_typo_for(name: &str, known: &str) -> bool {
    strsim::osa_distance(&name.to_lowercase(), &known.to_lowercase()) <= tolerance(name)
}

/// Up to three of `known` that `name` may be a typo for, likeliest first.
pub fn near_matches<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let name = name.to_lowercase();
    let tolerance = tolerance(&name);
    let distance = |candidate: &str| {
        let candidate = crate::text::fold(candidate);
        let edits =
            (candidate.len().abs_diff(name.len()) <= tolerance).then(|| strsim::osa_distance(&name, &candidate));
        let is_part = name.len().min(candidate.len()) >= 4 && (candidate.contains(&name) || name.contains(&*candidate));
        edits
            .filter(|edits| *edits <= tolerance)
            .or(is_part.then(|| tolerance + 1 + candidate.len().abs_diff(name.len())))
    };
    let mut near: Vec<_> = known.into_iter().filter_map(|candidate| Some((distance(candidate)?, candidate))).collect();
    near.sort_unstable();
    near.dedup();
    near.into_iter().take(3).map(|(_, candidate)| candidate).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typos_come_before_parts() {
        assert_eq!(near_matches("telegarm", ["slack", "telegram"]), ["telegram"]);
        assert_eq!(near_matches("tool", ["tool-guard", "tools", "cooling"]), ["tools", "tool-guard"]);
    }
}
