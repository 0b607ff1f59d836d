//! Providers from the environment and from settings, and the finding of models.

use reins_model::{Models, ProviderSettings};
use reins_protocol::Api;
use reins_scripted::{Scripted, Step};

use crate::support::*;

fn with(
    name: &str,
    settings: ProviderSettings,
    pairs: &[(&str, &str)],
) -> Result<Models, reins_protocol::Problem> {
    Models::new(&environment(pairs), &[(name.to_owned(), settings)].into())
}

#[tokio::test]
async fn variables_work_as_people_set_them() {
    let server = Scripted::start(vec![]);
    server.require_key(KEY);
    let gemini = "/v1beta/models/m:streamGenerateContent?alt=sse";
    let chat = "/v1/chat/completions";
    for (provider, key, address, suffix, path) in [
        ("anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "", "/v1/messages"),
        ("anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "/v1/\n", "/v1/messages"),
        ("openai", "OPENAI_API_KEY", "OPENAI_BASE_URL", "/v1/ ", chat),
        ("openai", "OPENAI_API_KEY", "OPENAI_API_BASE", "", chat),
        ("gemini", "GEMINI_API_KEY", "GEMINI_BASE_URL", "/", gemini),
        ("gemini", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "/v1beta", gemini),
        ("openrouter", "OPENROUTER_API_KEY", "OPENROUTER_BASE_URL", "/v1", chat),
        ("ollama", "OLLAMA_API_KEY", "OLLAMA_HOST", "", "/api/chat"),
        ("ollama", "OLLAMA_API_KEY", "OLLAMA_BASE_URL", "/v1", "/api/chat"),
        ("lmstudio", "LMSTUDIO_API_KEY", "LMSTUDIO_BASE_URL", "", chat),
        ("llamacpp", "LLAMA_API_KEY", "LLAMACPP_BASE_URL", chat, chat),
        ("my-box", "MY_BOX_API_KEY", "MY_BOX_BASE_URL", "/v1", chat),
    ] {
        let (url, padded) = (format!("{}{suffix}", server.url()), format!(" \"{KEY}\"\r\n"));
        let models = from_environment(&[("GEMINI_API_KEY", " "), (key, &padded), (address, &url)]);
        server.push(Step::text("ok"));
        models.reply(&id(&format!("{provider}/m")), request(&[]), drop).await.unwrap();
        assert_eq!(server.requests().pop().unwrap().path, path);
        assert_eq!(models.secrets(), [KEY]);
        let ready: Vec<_> =
            models.providers().into_iter().filter(|provider| provider.ready).collect();
        assert_eq!(ready.iter().map(|provider| &provider.name).collect::<Vec<_>>(), [provider]);
    }
}

#[tokio::test]
async fn the_key_comes_from_settings_then_a_named_variable_then_the_usual_one() {
    let server = Scripted::start(vec![Step::text("ok"); 4]);
    let url = server.url();
    let pairs = [("OPENAI_API_KEY", "usual"), ("WORK", "named"), ("OPENAI_BASE_URL", &url)];
    for (saved, variable, sent) in [
        (Some("saved"), Some("WORK"), Some("Bearer saved")),
        (Some(""), Some("WORK"), Some("Bearer named")),
        (None, None, Some("Bearer usual")),
        (None, Some("UNSET"), None),
    ] {
        let (api_key, api_key_env) = (saved.map(str::to_owned), variable.map(str::to_owned));
        let settings = ProviderSettings { api_key, api_key_env, ..Default::default() };
        assert!(!format!("{settings:?}").contains("saved"));
        let models = with("openai", settings, &pairs).unwrap();
        models.test(&id("openai/m")).await.unwrap();
        let headers = server.requests().pop().unwrap().headers;
        assert_eq!(headers.get("authorization").map(String::as_str), sent);
        assert_eq!(models.secrets().contains(&"named".to_owned()), variable == Some("WORK"));
    }
}

#[test]
fn openai_speaks_responses_at_its_own_address() {
    for (address, api) in [
        ("", Api::Responses),
        ("https://api.openai.com/v1/", Api::Responses),
        ("http://box/v1", Api::Chat),
    ] {
        let openai = from_environment(&[("OPENAI_BASE_URL", address)]).providers().remove(1);
        assert_eq!(
            (openai.api, openai.needs_key, openai.ready),
            (api, api != Api::Chat, api == Api::Chat)
        );
    }
}

#[tokio::test]
async fn bad_settings_and_ids_are_refused_with_a_hint() {
    let addressed =
        |url: &str| ProviderSettings { base_url: Some(url.into()), ..Default::default() };
    for (name, settings, cause) in [
        ("box", ProviderSettings::default(), "no provider named `box`"),
        ("box", addressed("not an address"), "not a web address"),
        ("a/b", addressed("http://box"), "cannot be the name"),
        ("box", ProviderSettings { window: Some(0), ..addressed("http://box") }, "is 0"),
    ] {
        let problem = with(name, settings, &[]).unwrap_err();
        assert!(problem.message.contains(cause) && problem.hint.is_some(), "{problem}");
    }
    let models = from_environment(&[("BOX_BASE_URL", "http://box"), ("OLLAMA_HOST", "ftp://box")]);
    for bad in ["", "gpt-6", "openai/", "/m", "nobody/m", "openai/ m", "openai/a\nb"] {
        assert!(models.check_id(&id(bad)).unwrap_err().hint.is_some(), "{bad}");
    }
    for good in ["anthropic/test", "openrouter/a/b:free", "box/m"] {
        models.check_id(&id(good)).unwrap();
    }
    assert!(models.usual_model("ollama").await.unwrap_err().message.contains("`OLLAMA_HOST`"));
}

#[tokio::test]
async fn a_proxy_serves_other_hosts_and_never_loopback() {
    let proxy = Scripted::start(vec![Step::text("proxied")]);
    let local = Scripted::start(vec![Step::text("direct")]);
    let models = from_environment(&[
        ("HTTP_PROXY", &proxy.url()),
        ("NEAR_BASE_URL", &local.url()),
        ("FAR_BASE_URL", "http://models.invalid/v1"),
    ]);
    for (model, expected) in [("near/m", "text direct"), ("far/m", "text proxied")] {
        assert_eq!(
            outline(&models.reply(&id(model), request(&[]), drop).await.unwrap()),
            [expected]
        );
    }
}

#[tokio::test]
async fn discovery_takes_the_first_provider_that_is_set_up() {
    let server = Scripted::start(vec![]);
    let (url, listless) = (server.url(), format!("{}/nothing/v1", server.url()));
    for (pairs, expected) in [
        (&[("GEMINI_API_KEY", "k"), ("ANTHROPIC_API_KEY", "k")][..], "anthropic/claude-opus-5-6"),
        (&[("GOOGLE_API_KEY", "k"), ("ANTHROPIC_API_KEY", "")], "gemini/gemini-3.8-flash"),
        (&[("OPENAI_BASE_URL", &url)], "openai/scripted"),
        (&[("OPENAI_BASE_URL", &listless)], "openai/gpt-6.2-sol"),
        (&[("OLLAMA_HOST", &url)], "ollama/scripted"),
        (&[("OLLAMA_HOST", &listless), ("LLAMACPP_BASE_URL", &url)], "llamacpp/scripted"),
    ] {
        // With the last local server given too, no case can go on to probe the usual ports.
        let pairs = [&[("LLAMACPP_BASE_URL", &*url)], pairs].concat();
        assert_eq!(from_environment(&pairs).discover().await, Some(id(expected)));
    }
    let locals =
        ["OLLAMA_HOST", "LMSTUDIO_BASE_URL", "LLAMACPP_BASE_URL"].map(|name| (name, &*listless));
    assert_eq!(from_environment(&locals).discover().await, None);
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn the_list_has_every_page_with_windows_and_no_embedding_model() {
    let rig = Rig::new([]);
    let listed = rig.models.list().await;
    let windows = [
        ("anthropic", 200_000),
        ("openai", 128_000),
        ("gemini", 200_000),
        ("openrouter", 128_000),
        ("ollama", 32_768),
    ];
    let expected = windows.map(|(provider, window)| {
        ["scripted", "scripted-two"].map(|name| (format!("{provider}/{name}"), window))
    });
    let found: Vec<_> = listed.into_iter().map(|model| (model.id.0, model.window)).collect();
    assert_eq!(found, expected.concat());
}

#[tokio::test]
async fn the_list_falls_back_to_the_table() {
    let server = Scripted::start(vec![]);
    server.require_key("another");
    let listed = from_environment(&[("ANTHROPIC_BASE_URL", &server.url())]).list().await;
    assert_eq!((&*listed[0].id.0, listed[0].window), ("anthropic/claude-opus-5-6", 1_000_000));
    assert!(listed.len() > 5);
}

#[tokio::test]
async fn ollama_is_asked_for_the_window_that_the_user_set() {
    let server = Scripted::start(vec![Step::text("ok"); 2]);
    let url = server.url();
    for (window, asked, listed) in [(None, 8192, 8192), (Some(500_000), 500_000, 200_000)] {
        let pairs = [("OLLAMA_HOST", &*url), ("OLLAMA_CONTEXT_LENGTH", "8192")];
        let models =
            with("ollama", ProviderSettings { window, ..Default::default() }, &pairs).unwrap();
        models.test(&id("ollama/scripted")).await.unwrap();
        assert_eq!(server.requests().pop().unwrap().body["options"]["num_ctx"], asked);
        assert_eq!(models.list().await[0].window, listed);
    }
}
