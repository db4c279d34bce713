//! OpenClaw's version gates. Its releases are dates, and `2026.9.6-1` is a correction that comes after `2026.9.6`.

use nodejs_semver::{Range, Version};
use plugplan_text::text;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct HostVersion {
    version: Version,
    correction: Option<u64>,
}

/// Three numbers with no leading zeros, then perhaps a suffix. The parser that we use is looser than OpenClaw's.
fn is_strict(version: &str) -> bool {
    let numbers = version.split(['-', '+']).next().unwrap_or_default();
    let is_number = |part: &str| part.parse::<u64>().is_ok_and(|number| number.to_string() == part);
    numbers.split('.').count() == 3
        && numbers.split('.').all(is_number)
        && version.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-+".contains(&byte))
        && !version.ends_with(['.', '-', '+'])
}

impl HostVersion {
    pub fn parse(version: &str) -> Option<Self> {
        let version = text::trim(version).replacen(".beta", "-beta", 1);
        let version = Some(version.strip_prefix('v').unwrap_or(&version)).filter(|version| is_strict(version))?;
        let corrected = version.split_once('-').and_then(|(base, number)| Some((base, number.parse().ok()?)));
        let version = Version::parse(corrected.map_or(version, |(base, _)| base)).ok()?;
        Some(Self { version, correction: corrected.map(|(_, number)| number) })
    }

    /// Its year and month.
    pub fn line(&self) -> (u64, u64) {
        (self.version.major(), self.version.minor())
    }

    /// Its number within the line.
    pub fn patch(&self) -> u64 {
        self.version.patch()
    }

    /// The release that this corrects, or else itself.
    pub fn without_correction(self) -> Self {
        Self { correction: None, ..self }
    }

    /// Whether this is the finished release, or a correction of it, that has the numbers of `other`.
    pub fn is_release_of(&self, other: &Self) -> bool {
        let numbers = |version: &Version| (version.major(), version.minor(), version.patch());
        !self.version.is_prerelease() && numbers(&self.version) == numbers(&other.version)
    }
}

/// The release that `openclaw.install.minHostVersion` asks for, if it is well formed.
pub fn floor(requirement: &str, allow_bare: bool) -> Option<HostVersion> {
    let version = requirement.strip_prefix(">=").or(allow_bare.then_some(requirement))?;
    is_strict(version).then(|| HostVersion::parse(version))?
}

/// Whether `host` lies in an `openclaw.compat.pluginApi` range. `||` is not supported there.
pub fn satisfies(host: &str, range: &str) -> bool {
    let comparator_holds = |comparator: &str| {
        let target = comparator.trim_start_matches(['<', '>', '=', '^', '~']);
        let operator = &comparator[..comparator.len() - target.len()];
        if target.is_empty() || !["", "<", "<=", ">", ">=", "=", "^", "~"].contains(&operator) {
            return None;
        }
        let numbers = target.trim_start_matches(['v', 'V']);
        let is_partial =
            numbers.split_once('.').is_some_and(|(a, b)| a.parse::<u64>().is_ok() && b.parse::<u64>().is_ok());
        let target = if is_partial { format!("{numbers}.0") } else { numbers.to_owned() };
        let operator = if is_partial && operator.is_empty() { ">=" } else { operator };
        // A beta counts as its release, unless the range itself speaks of betas.
        let mut host = HostVersion::parse(host)?.version;
        if !target.contains('-') {
            host = Version::parse(host.to_string().split('-').next()?).ok()?;
        }
        Some(match (operator, Version::parse(&target).ok().filter(|_| is_strict(&target))) {
            (">=", Some(target)) => host >= target,
            (">", Some(target)) => host > target,
            ("<=", Some(target)) => host <= target,
            ("<", Some(target)) => host < target,
            (_, None) if target.split('.').any(|part| part.len() > 1 && part.starts_with('0')) => false,
            _ => Range::parse(format!("{operator}{target}")).ok()?.satisfies(&host),
        })
    };
    !range.contains("||") && range.split_whitespace().all(|comparator| comparator_holds(comparator) == Some(true))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plugin_api_ranges() {
        for range in [">=2026.3.24-beta.2", "2026.4", "^2026.1.0", ">=2026.1.0 <2027.0.0", "*", "2026.9.6", "2026.x"] {
            assert!(satisfies("2026.9.6", range), "{range}");
        }
        for range in [">= 2026.1.0", ">=2026.1.0 || 1", "1.x", "~2026.8.0", ">=2026.10", "latest", ">=2026.03.01"] {
            assert!(!satisfies("2026.9.6", range), "{range}");
        }
        assert!(satisfies("2026.9.6-beta.1", ">=2026.9.6") && !satisfies("2026.9.6-beta.1", ">=2026.9.6-beta.2"));
    }

    #[test]
    fn a_correction_follows_its_release() {
        let ordered =
            ["2026.9.6-beta.1", "2026.9.6", "2026.9.6-1", "2026.10.1"].map(|name| HostVersion::parse(name).unwrap());
        assert!(ordered.is_sorted_by(|left, right| left < right));

        assert_eq!((floor("2026.1.1", false), floor(">=2026.1", true)), (None, None));
    }
}
