//! Chooses the proxy for a request from the usual variables.

use plugplan_planner::{Code, Environment};
use ureq::Proxy;
use url::{Host, Url};

use crate::failure::Failure;

/// The proxy for `url`, which knows the hosts that `NO_PROXY` exempts.
///
/// ureq's own choice passes over a variable that it cannot read, and would go direct. Here that refuses the call.
pub(crate) fn for_url(url: &Url, environment: &Environment) -> Result<Option<Proxy>, Failure> {
    if is_loopback(url) {
        return Ok(None);
    }
    // The other scheme's proxy comes last: whoever has set only one hardly wants a call to go past it.
    let names = match url.scheme() {
        "https" => ["https_proxy", "all_proxy", "http_proxy"],
        _ => ["http_proxy", "all_proxy", "https_proxy"],
    };
    let Some((name, address)) = names.into_iter().find_map(|name| variable(name, environment)) else { return Ok(None) };
    let exempt = variable("no_proxy", environment).map_or("", |(_, hosts)| hosts);
    // The address may hold a password, so it is not quoted.
    let refusal = |_| Failure::Unavailable(Code::NeedsSetup, format!("{name} names no HTTP, HTTPS or SOCKS proxy"));
    with_exemptions(address, exempt).map(Some).map_err(refusal)
}

/// The name and value of the variable in lower case, or else in upper case.
fn variable<'a>(name: &str, environment: &'a Environment) -> Option<(String, &'a str)> {
    [name.to_owned(), name.to_uppercase()].into_iter().find_map(|name| Some((name.clone(), environment.filled(&name)?)))
}

fn with_exemptions(address: &str, exempt: &str) -> Result<Proxy, ureq::Error> {
    let parsed = Proxy::new(address)?;
    let mut proxy = Proxy::builder(parsed.protocol()).host(parsed.host()).port(parsed.port());
    if let Some(username) = parsed.username() {
        proxy = proxy.username(username);
    }
    if let Some(password) = parsed.password() {
        proxy = proxy.password(password);
    }
    for host in exempt.split(',') {
        proxy = proxy.no_proxy(host.trim());
    }
    proxy.build()
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

// Windows does not tell `http_proxy` from `HTTP_PROXY`.
#[cfg(all(test, unix))]
mod tests {
    use super::*;

    /// The host of the proxy that a request would go through.
    fn through(url: &str, variables: &[(&str, &str)]) -> Result<Option<String>, String> {
        match for_url(&Url::parse(url).unwrap(), &Environment::new(variables.iter().copied(), "/")) {
            Ok(proxy) => Ok(proxy.filter(|proxy| !proxy.is_no_proxy(&url.parse().unwrap())).map(|to| to.host().into())),
            Err(Failure::Unavailable(_, message) | Failure::Failed(message) | Failure::NoAnswer(message)) => {
                Err(message)
            }
        }
    }

    #[test]
    fn the_schemes_own_variable_comes_first() {
        let all = [("HTTPS_PROXY", "s"), ("ALL_PROXY", "socks5://a"), ("http_proxy", "h"), ("HTTP_PROXY", "upper")];
        assert_eq!(through("https://voice.test/", &all), Ok(Some("s".into())));
        assert_eq!(through("http://voice.test/", &all), Ok(Some("h".into())));
        assert_eq!(through("https://voice.test/", &all[1..]), Ok(Some("a".into())));
        assert_eq!(through("https://voice.test/", &all[2..]), Ok(Some("h".into())));
    }

    #[test]
    fn loopback_and_exempt_hosts_go_direct() {
        let variables = [("ALL_PROXY", "a"), ("NO_PROXY", "other.test, .voice.test")];
        for url in ["http://localhost/", "http://[::1]/", "https://eu.voice.test/"] {
            assert_eq!(through(url, &variables), Ok(None), "{url}");
        }
    }

    #[test]
    fn a_proxy_that_cannot_be_used_refuses_the_call() {
        let refusal = through("http://voice.test/", &[("ALL_PROXY", "gopher://ann:s3cret@a")]);
        assert_eq!(refusal, Err("ALL_PROXY names no HTTP, HTTPS or SOCKS proxy".into()));
    }
}
