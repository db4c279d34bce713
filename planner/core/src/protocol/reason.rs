macro_rules! reasons {
    ($($name:ident $label:literal,)*) => {
        /// Why OpenClaw loads a plugin for an event.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        #[non_exhaustive]
        pub enum Reason { $($name,)* }

        impl Reason {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub const fn label(self) -> &'static str {
                match self { $(Self::$name => $label,)* }
            }
        }
    };
}

// The reasons of triggers come first, each with the number of the manifest field that gives it.
reasons! {
    CapabilityHint "activation-capability-hint",
    CommandHint "activation-command-hint",
    ProviderHint "activation-provider-hint",
    AgentHarnessHint "activation-agent-harness-hint",
    ChannelHint "activation-channel-hint",
    RouteHint "activation-route-hint",
    CliCommandOwner "manifest-cli-command-owner",
    CommandAlias "manifest-command-alias",
    ProviderOwner "manifest-provider-owner",
    SetupProviderOwner "manifest-setup-provider-owner",
    ChannelOwner "manifest-channel-owner",
    ToolContract "manifest-tool-contract",
    HookOwner "manifest-hook-owner",
    CliBackendOwner "manifest-cli-backend-owner",
    StartupHint "activation-startup-hint",
    ConfigPathHint "activation-config-path-hint",
    ConfiguredChannel "configured-channel",
    ConfiguredAgentHarness "configured-agent-harness",
    ConfiguredModelProvider "configured-model-provider",
    ConfiguredSpeechProvider "configured-speech-provider",
    ConfiguredVoiceProvider "configured-voice-provider",
    ConfiguredWebSearchProvider "configured-web-search-provider",
    ConfiguredGenerationProvider "configured-generation-provider",
    ConfiguredEmbeddingProvider "configured-embedding-provider",
    ConfiguredDecisionProvider "configured-decision-provider",
    ConfiguredWorkerProvider "configured-worker-provider",
    ConfiguredStorageProvider "configured-storage-provider",
    MemorySlot "memory-slot",
    ContextEngineSlot "context-engine-slot",
    MemoryDreamingSidecar "memory-dreaming-sidecar",
    HookPolicy "hook-policy",
    TrustedToolPolicy "trusted-tool-policy",
    ManifestlessFile "manifestless-file",
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.label())
    }
}

/// A set of reasons.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Reasons(pub(crate) u64);

impl Reasons {
    #[inline]
    pub fn contains(self, reason: Reason) -> bool {
        self.0 >> reason as u8 & 1 == 1
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Bit `n` stands for `Reason::ALL[n]`.
    #[inline]
    pub fn bits(self) -> u64 {
        self.0
    }

    #[inline]
    pub(crate) fn insert(&mut self, reason: Reason) {
        self.0 |= 1 << reason as u8;
    }

    /// In OpenClaw's order. At startup, the tool contract comes last, as the least telling.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Reason> {
        const SHIFT: u32 = Reason::StartupHint as u32;
        // The bits may come from an index file.
        const KNOWN: u64 = (1 << Reason::ALL.len()) - 1;
        let mut rest = (self.0 & KNOWN).rotate_right(SHIFT);
        std::iter::from_fn(move || {
            let next = (rest != 0).then(|| Reason::ALL[((rest.trailing_zeros() + SHIFT) % u64::BITS) as usize]);
            rest &= rest.wrapping_sub(1);
            next
        })
    }

    pub fn labels(self) -> Vec<&'static str> {
        self.iter().map(Reason::label).collect()
    }
}

impl std::fmt::Debug for Reasons {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.labels()).finish()
    }
}

#[cfg(test)]
mod tests {
    use plugplan_registry::openclaw::Field;

    use super::*;

    #[test]
    fn bits_that_stand_for_no_reason_are_passed_over() {
        assert_eq!(Reasons(u64::MAX).iter().count(), Reason::ALL.len());
    }

    #[test]
    fn trigger_reasons_are_numbered_as_their_fields() {
        let pairs = [
            (Field::OnCapabilities, Reason::CapabilityHint),
            (Field::OnRoutes, Reason::RouteHint),
            (Field::CommandAliases, Reason::CommandAlias),
            (Field::Tools, Reason::ToolContract),
            (Field::CliBackends, Reason::CliBackendOwner),
        ];
        assert!(pairs.iter().all(|(field, reason)| *field as u8 == *reason as u8));
    }
}
