//! The certificates and hook transforms that the config names.

use std::path::{Path, PathBuf};

use plugplan_files::is_absent;
use plugplan_text::json::Lenient;
use plugplan_text::paths;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use serde_json::Value;

use super::{Effect, FileProblem, MAX_BYTES, Search, stops_if};

impl Search<'_> {
    /// `loadGatewayTlsServerRuntime`. It makes a certificate only where the key is absent too.
    pub(super) fn certificates(&mut self) {
        let (site, tls) = (self.site, &self.config.value["gateway"]["tls"]);
        if tls["enabled"] != true {
            return;
        }
        let named = |key: &str| tls[key].text().map(|path| site.user_path(path));
        let mut needed = Vec::from(
            [("certPath", "gateway-cert.pem"), ("keyPath", "gateway-key.pem")]
                .map(|(key, usual)| (key, named(key).unwrap_or_else(|| site.root.join("gateway/tls").join(usual)))),
        );
        if tls["autoGenerate"] != false && needed.iter().all(|(_, path)| self.is_gone(path)) {
            needed.clear();
        }
        needed.extend(named("caPath").map(|path| ("caPath", path)));
        let contents = Vec::from_iter(needed.iter().map(|(_, path)| self.probe.read(path, MAX_BYTES)));
        let has_other_key = matches!(&contents[..], [Ok(certificate), Ok(key), ..] if is_other_key(certificate, key));
        for ((key, path), content) in needed.into_iter().zip(contents) {
            let problem = match content {
                Err(error) if is_absent(&error) => FileProblem::Absent,
                Ok(bytes) if key != "caPath" && memchr::memmem::find(&bytes, b"-----BEGIN ").is_none() => {
                    FileProblem::NotPem
                }
                _ if key == "keyPath" && has_other_key => FileProblem::OtherKey,
                _ => continue,
            };
            self.add_at_key(&format!("/gateway/tls/{key}"), &path, problem, stops_if(!site.may_get_files()));
        }
    }

    /// `resolveHookMappings`. A module is not loaded until its hook is called, so it need not exist.
    pub(super) fn hook_transforms(&mut self) {
        let hooks = &self.config.value["hooks"];
        let mappings = hooks["mappings"].items();
        if hooks["enabled"] != true || (mappings.is_empty() && hooks["presets"].texts().all(|name| name != "gmail")) {
            return;
        }
        let root = paths::parent(&self.site.config_file).join("hooks/transforms");
        let folder = self.require_inside(&root, &hooks["transformsDir"], "/hooks/transformsDir");
        for (at, mapping) in mappings.iter().enumerate() {
            let pointer = format!("/hooks/mappings/{at}/transform/module");
            self.require_inside(&folder, &mapping["transform"]["module"], &pointer);
        }
    }

    /// The path that is `written`, taken from `folder`. Neither its text nor a link may lead out of that.
    fn require_inside(&mut self, folder: &Path, written: &Value, pointer: &str) -> PathBuf {
        let Some(path) = written.text().map(|path| paths::resolve(folder, path)) else { return folder.to_owned() };
        let real = path.ancestors().find_map(|existing| self.probe.real(existing).ok());
        let follows_link_out = self.probe.real(folder).ok().zip(real).is_some_and(|(own, real)| !real.starts_with(own));
        if !paths::is_inside(&path, folder) || follows_link_out {
            self.add_at_key(pointer, &path, FileProblem::Outside(folder.to_owned()), Effect::Stops);
        }
        path
    }
}

/// False also where either is of a kind that rustls cannot read.
fn is_other_key(certificate: &[u8], key: &[u8]) -> bool {
    let (Ok(certificate), Ok(key)) = (CertificateDer::from_pem_slice(certificate), PrivateKeyDer::from_pem_slice(key))
    else {
        return false;
    };
    // rustls discourages `ring` for its key exchange, and none is made here.
    #[allow(deprecated)]
    let pair = CertifiedKey::from_der(vec![certificate], key, &rustls::crypto::ring::default_provider());
    matches!(pair, Err(rustls::Error::InconsistentKeys(rustls::InconsistentKeys::KeyMismatch)))
}
