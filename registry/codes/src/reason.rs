//! Why OpenClaw loads a plugin for an event.

use enumset::{EnumSet, EnumSetType};

use crate::Code;

macro_rules! reasons {
    ($($name:ident $code:ident,)*) => {
        /// Why OpenClaw loads a plugin for an event. Reasons sort in the order of [`Reason::ALL`].
        #[derive(Debug, PartialOrd, Ord, Hash, EnumSetType)]
        #[enumset(repr = "u64")]
        pub enum Reason { $(#[doc = concat!("See [`Code::", stringify!($code), "`].")] $name,)* }

        impl Reason {
            /// Every reason.
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// The code that answers give for it.
            pub const fn code(self) -> Code {
                match self { $(Self::$name => Code::$code,)* }
            }
        }
    };
}

reasons! {
    // The reasons of triggers, in OpenClaw's order. Each has the number of the manifest's `Field` that gives it.
    CapabilityHint ActivationCapabilityHint,
    CommandHint ActivationCommandHint,
    ProviderHint ActivationProviderHint,
    AgentHarnessHint ActivationAgentHarnessHint,
    ChannelHint ActivationChannelHint,
    RouteHint ActivationRouteHint,
    CliCommandOwner ManifestCliCommandOwner,
    CommandAlias ManifestCommandAlias,
    ProviderOwner ManifestProviderOwner,
    SetupProviderOwner ManifestSetupProviderOwner,
    ChannelOwner ManifestChannelOwner,
    ToolContract ManifestToolContract,
    HookOwner ManifestHookOwner,
    CliBackendOwner ManifestCliBackendOwner,
    // The reasons that only startup gives.
    StartupHint ActivationStartupHint,
    ConfigPathHint ActivationConfigPathHint,
    ConfiguredChannel ConfiguredChannel,
    ConfiguredAgentHarness ConfiguredAgentHarness,
    ConfiguredModelProvider ConfiguredModelProvider,
    ConfiguredSpeechProvider ConfiguredSpeechProvider,
    ConfiguredVoiceProvider ConfiguredVoiceProvider,
    ConfiguredWebSearchProvider ConfiguredWebSearchProvider,
    ConfiguredGenerationProvider ConfiguredGenerationProvider,
    ConfiguredEmbeddingProvider ConfiguredEmbeddingProvider,
    ConfiguredDecisionProvider ConfiguredDecisionProvider,
    ConfiguredWorkerProvider ConfiguredWorkerProvider,
    ConfiguredStorageProvider ConfiguredStorageProvider,
    MemorySlot MemorySlot,
    ContextEngineSlot ContextEngineSlot,
    MemoryDreamingSidecar MemoryDreamingSidecar,
    HookPolicy HookPolicy,
    TrustedToolPolicy TrustedToolPolicy,
    ManifestlessFile ManifestlessFile,
}

impl Reason {
    /// As the protocol spells it.
    pub fn label(self) -> &'static str {
        self.code().as_str()
    }
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.label())
    }
}

/// A set of reasons.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Reasons(EnumSet<Reason>);

impl Reasons {
    /// The reasons that these fields give for a trigger. The bits come from an index file.
    #[inline]
    pub fn of_field_bits(bits: u64) -> Self {
        Self(EnumSet::from_u64_truncated(bits))
    }

    /// Whether the set has that reason.
    #[inline]
    pub fn contains(self, reason: Reason) -> bool {
        self.0.contains(reason)
    }

    /// Whether the set has no reason.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Bit `n` stands for `Reason::ALL[n]`.
    #[inline]
    pub fn bits(self) -> u64 {
        self.0.as_u64()
    }

    /// Whether the reason is new to the set.
    #[inline]
    pub fn insert(&mut self, reason: Reason) -> bool {
        self.0.insert(reason)
    }

    /// In OpenClaw's order. At startup, the tool contract comes last, as the least telling.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Reason> {
        const OF_TRIGGERS: u64 = (1 << Reason::StartupHint as u32) - 1;
        let of_triggers = EnumSet::from_u64_truncated(self.bits() & OF_TRIGGERS);
        (self.0 - of_triggers).iter().chain(of_triggers)
    }

    /// As the protocol spells them, in the order of [`Self::iter`].
    pub fn labels(self) -> Vec<&'static str> {
        self.iter().map(Reason::label).collect()
    }
}

impl From<Reason> for Reasons {
    fn from(reason: Reason) -> Self {
        Self(reason.into())
    }
}

impl std::fmt::Debug for Reasons {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.labels()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bits_that_stand_for_no_reason_are_passed_over() {
        assert_eq!(Reasons::of_field_bits(u64::MAX).iter().count(), Reason::ALL.len());
    }
}
