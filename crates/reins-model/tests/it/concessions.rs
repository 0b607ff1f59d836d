//! A refusal of something optional does not end a conversation.

use reins_protocol::Api;
use reins_scripted::Step;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_refused_image_becomes_a_note_and_a_later_one_is_still_offered() {
    for (api, status, message) in [
        (Api::Chat, 404, "No endpoints found that support image input"),
        (Api::Chat, 500, "image input is not supported - hint: provide the mmproj"),
        (Api::Chat, 400, "messages[4].content must be a string"),
        (Api::Responses, 400, "Output of tool call should be 'Input text'"),
        (Api::Messages, 400, "Could not process image"),
        (Api::Messages, 413, "Request exceeds the maximum allowed number of bytes."),
        (Api::Gemini, 400, "Unsupported MIME type: image/gif"),
        (Api::Ollama, 500, "this model is missing data required for image input"),
    ] {
        let rig = Rig::new([Step::status(status, message), Step::text("a"), Step::text("b")]);
        let mut history = [&[user("look")][..], &image_step("a1")].concat();
        let (reply, _) = rig.watch(&model(api), &history).await;
        assert_eq!(outline(&reply.unwrap()), ["text a"], "{message}");
        let sent = rig.sent().to_string();
        assert!(sent.contains("image is left out") && !sent.contains("UE5HIQ=="), "{sent}");
        history.extend(image_step("a2"));
        rig.reply(&model(api), &history).await;
        assert_eq!(rig.sent().to_string().matches("UE5HIQ==").count(), 1, "{message}");
    }
}

#[tokio::test]
async fn a_refused_field_is_dropped_for_good() {
    for (model, field, message) in [
        (
            "openrouter/m",
            "stream_options",
            "Unrecognized request argument supplied: stream_options",
        ),
        ("openrouter/m", "prompt_cache_key", "property 'prompt_cache_key' is unsupported"),
        (
            "openai/m",
            "reasoning",
            "Your organization must be verified to generate reasoning summaries.",
        ),
        ("openai/m", "include", "Encrypted content is not supported with this model."),
        ("anthropic/claude-next", "thinking", "adaptive thinking is not supported on this model"),
        ("gemini/gemma", "generationConfig", "Thinking is not enabled for models/gemma"),
    ] {
        let step = Step::call("bash", json!({})).reasoning("hm");
        let rig = Rig::new([Step::status(400, message), step.clone(), step, Step::text("end")]);
        let mut history = vec![user("hi")];
        let (reply, _) = rig.watch(&id(model), &history).await;
        reply.unwrap();
        rig.step(&id(model), &mut history).await;
        rig.step(&id(model), &mut history).await;
        let has_field: Vec<_> =
            rig.server.requests().iter().map(|sent| sent.body.get(field).is_some()).collect();
        assert_eq!(has_field, [true, false, false, false], "{message}");
    }
}

#[tokio::test]
async fn reasoning_whose_signature_no_longer_holds_is_left_behind() {
    for (api, message) in [
        (
            Api::Messages,
            "Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
        ),
        (Api::Responses, "The encrypted content for item rs_1 could not be verified."),
        (Api::Gemini, "Corrupted thought signature."),
        (Api::Chat, "property 'reasoning_content' is unsupported"),
    ] {
        let step = Step::call("bash", json!({})).reasoning("pondering");
        let rig = Rig::new([step, Step::status(400, message), Step::text("a"), Step::text("b")]);
        let mut history = vec![user("hi")];
        rig.step(&model(api), &mut history).await;
        rig.watch(&model(api), &history).await.0.unwrap();
        rig.reply(&model(api), &history).await;
        let sent = rig.sent().to_string();
        assert!(!sent.contains("pondering") && !sent.contains(r#":"sign"#), "{sent}");
    }
}

#[tokio::test]
async fn a_server_that_wants_reasoning_content_gets_it_on_every_call() {
    let wanted =
        "thinking is enabled but reasoning_content is missing in assistant tool call message";
    let rig = Rig::new([Step::status(400, wanted), Step::text("ok")]);
    let history = [user("hi"), foreign([call_block("a", "bash", "{}")])];
    rig.watch(&model(Api::Chat), &history).await.0.unwrap();
    assert_eq!(rig.sent()["messages"][2]["reasoning_content"], " ");

    let call = || Step::call("bash", json!({}));
    let rig = Rig::new([call().reasoning("hm"), call(), call()]);
    let mut history = vec![user("hi")];
    for _ in 0..3 {
        rig.step(&model(Api::Chat), &mut history).await;
    }
    let messages = &rig.sent()["messages"];
    assert_eq!([&messages[2]["reasoning_content"], &messages[4]["reasoning_content"]], ["hm", " "]);
}

#[tokio::test]
async fn ollama_behind_a_proxy_that_hides_its_own_api_is_reached_by_chat() {
    let rig = Rig::new([Step::raw("404 page not found").with_status(404), Step::text("ok")]);
    rig.watch(&model(Api::Ollama), &[user("hi")]).await.0.unwrap();
    let paths: Vec<_> = rig.server.requests().into_iter().map(|sent| sent.path).collect();
    assert_eq!(paths, ["/api/chat", "/v1/chat/completions"]);
}

#[tokio::test]
async fn a_concession_that_did_not_help_is_forgotten() {
    let refused = Step::status(400, "content policy");
    let rig = Rig::new([refused.clone(), refused, Step::text("ok")]);
    let history = [&[user("look")][..], &image_step("a1")].concat();
    rig.watch(&model(Api::Chat), &history).await.0.unwrap_err();
    rig.reply(&model(Api::Chat), &history).await;
    assert!(rig.sent().to_string().contains("UE5HIQ=="));
}
