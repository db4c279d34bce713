//! Makes a provider's HTTP request.

use std::fs::File;
use std::io::{self, Read};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use plugplan_planner::Environment;
use plugplan_planner::protocol::{BodyKind, HttpCall};
use plugplan_text::json::Lenient;
use plugplan_text::text;
use ureq::http::{Request, Response, StatusCode, header};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body, Proxy, ProxyProtocol};
use url::Url;

use crate::artifact::{Collector, MAX_RESULT_BYTES};
use crate::failure::Failure;
use crate::proxy;
use crate::secrets::Secrets;

const MAX_REDIRECTS: usize = 5;
const MAX_COMPLAINT_BYTES: u64 = 64 << 10;
/// Long enough for any call, and short enough to add to an instant.
const MAX_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);

/// Trusts the system's certificate authorities, which is where a company or a proxy puts its own, and Mozilla's, as
/// a small container may have none.
static TLS: LazyLock<TlsConfig> = LazyLock::new(|| {
    let of_system = rustls_native_certs::load_native_certs().certs;
    let all = of_system.iter().chain(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
    let roots = RootCerts::from(all.map(|root| Certificate::from_der(root).to_owned()));
    // rustls would rather have aws-lc, for its post-quantum key exchange, but that is far larger to build and link.
    #[allow(deprecated)]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(crypto).build()
});

enum Payload {
    Nothing,
    Bytes(Vec<u8>),
    File(File),
}

struct Exchange {
    method: String,
    url: Url,
    headers: Vec<(String, String)>,
    payload: Payload,
    deadline: Instant,
    environment: Environment,
}

fn no_answer(error: impl std::fmt::Display) -> Failure {
    Failure::NoAnswer(error.to_string())
}

pub(crate) async fn send(
    call: &HttpCall,
    environment: &Environment,
    secrets: &Secrets<'_>,
    collector: &mut Collector<'_>,
) -> Result<(), Failure> {
    let (content_type, payload) = payload(call)?;
    let is_overridden = |name: &str| secrets.headers().any(|(secret, _)| secret.eq_ignore_ascii_case(name));
    let mut headers: Vec<_> =
        call.headers.clone().into_iter().filter(|(name, _)| !is_overridden(name)).chain(secrets.headers()).collect();
    if !headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type")) {
        headers.extend(content_type.map(|content_type| ("content-type".to_owned(), content_type.to_owned())));
    }
    let deadline = Instant::now() + Duration::from_millis(call.terms.timeout_ms).min(MAX_WAIT);
    let url = Url::parse(&call.url).map_err(no_answer)?;
    let (method, environment, sink) = (call.method.clone(), environment.clone(), collector.sink()?);
    let exchange = Exchange { method, url, headers, payload, deadline, environment };
    let body = match tokio::task::spawn_blocking(|| exchange.receive(sink)).await.map_err(no_answer)? {
        Err(Failure::NoAnswer(_)) if Instant::now() >= deadline => return Err(Failure::timed_out(&call.terms)),
        body => body?,
    };
    // A response is a result as a whole, or else by its last line, as a program's output is.
    let is_one_value = serde_json::from_str::<serde::de::IgnoredAny>(text::trim(&body)).is_ok();
    collector.hear(if is_one_value { &body } else { body.trim_end().lines().last().unwrap_or_default() });
    Ok(())
}

fn payload(call: &HttpCall) -> io::Result<(Option<&'static str>, Payload)> {
    let Some(kind) = call.body_kind else {
        return Ok((None, if call.method == "GET" { Payload::Nothing } else { Payload::Bytes(Vec::new()) }));
    };
    let (content_type, text) = match kind {
        BodyKind::Json => ("application/json", call.body.to_string()),
        BodyKind::Form => {
            let fields = call.body.members().map(|(name, value)| (name, value.as_str().unwrap_or_default()));
            (
                "application/x-www-form-urlencoded",
                url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish(),
            )
        }
        BodyKind::Binary => ("application/octet-stream", call.body.as_str().unwrap_or_default().to_owned()),
    };
    let file = call.body_file.as_ref().map(File::open).transpose()?;
    Ok((Some(content_type), file.map_or(Payload::Bytes(text.into_bytes()), Payload::File)))
}

impl Exchange {
    /// Streams the response to `sink`, or else returns it.
    fn receive(self, sink: Option<File>) -> Result<String, Failure> {
        let response = self.followed()?;
        let (status, mut body) = (response.status(), response.into_body().into_reader());
        let mut bytes = Vec::new();
        match sink {
            _ if !status.is_success() => {
                // The status says enough if the rest does not arrive.
                let _ = body.take(MAX_COMPLAINT_BYTES).read_to_end(&mut bytes);
                let complaint = format!("HTTP {}: {}", status.as_u16(), text::decode(&bytes).trim());
                return Err(Failure::Failed(complaint.trim_end_matches([':', ' ']).to_owned()));
            }
            Some(mut file) => _ = io::copy(&mut body, &mut file)?,
            None if body.take(MAX_RESULT_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_RESULT_BYTES => {
                return Err(Failure::Failed(format!(
                    "its response is longer than the limit of {MAX_RESULT_BYTES} bytes"
                )));
            }
            None => {}
        }
        Ok(text::decode(&bytes).into_owned())
    }

    /// A redirect is followed by a bare GET: no header, credential or body goes with it.
    fn followed(mut self) -> Result<Response<Body>, Failure> {
        for _ in 0..=MAX_REDIRECTS {
            let response = self.once()?;
            let location = response
                .headers()
                .get(header::LOCATION)
                .and_then(|location| self.url.join(location.to_str().ok()?).ok());
            let wants_body =
                matches!(response.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT)
                    && self.method != "GET";
            let is_as_safe = |url: &Url| url.scheme() == "https" || url.scheme() == self.url.scheme();
            let Some(mut url) =
                location.filter(|url| response.status().is_redirection() && !wants_body && is_as_safe(url))
            else {
                return Ok(response);
            };
            // A relative location inherits the user and password of the first URL.
            let _ = (url.set_username(""), url.set_password(None));
            self = Self { method: "GET".to_owned(), url, headers: Vec::new(), payload: Payload::Nothing, ..self };
        }
        Err(Failure::Failed(format!("more than {MAX_REDIRECTS} redirects")))
    }

    fn once(&self) -> Result<Response<Body>, Failure> {
        let proxy = proxy::for_url(&self.url, &self.environment)?;
        let is_tls_proxy = proxy.as_ref().map(Proxy::protocol) == Some(ProxyProtocol::Https);
        let config = Agent::config_builder()
            .tls_config(if self.url.scheme() == "https" || is_tls_proxy { TLS.clone() } else { TlsConfig::default() })
            .proxy(proxy)
            .user_agent(concat!("plugplan/", env!("CARGO_PKG_VERSION")))
            .timeout_global(Some(self.deadline.saturating_duration_since(Instant::now())))
            .max_redirects(0)
            .http_status_as_error(false);
        let agent = config.build().new_agent();
        let request = Request::builder().method(self.method.as_str()).uri(self.url.as_str());
        let request = self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        match &self.payload {
            Payload::Nothing => agent.run(request.body(()).map_err(no_answer)?),
            Payload::Bytes(bytes) => agent.run(request.body(bytes).map_err(no_answer)?),
            Payload::File(file) => agent.run(request.body(file).map_err(no_answer)?),
        }
        .map_err(no_answer)
    }
}
