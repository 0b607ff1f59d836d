use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use reins_worktree::{slug, taken_slugs};

use crate::world::World;

const NAMES: &[(&str, &str)] = &[
    ("fix: a/b ..", "fix-a-b"),
    ("-rf", "rf"),
    ("日本語", "日本語"),
    ("हिन्दी", "हिन्दी"),
    ("Cafe\u{301} CAFÉ", "café-café"),
    ("Don't break main.lock", "dont-break-main-lock"),
    ("@{u} ~1 ^2 a\\b *?[", "u-1-2-a-b"),
    ("ＦＵＬＬ\u{202e}width\0", "full-width"),
    ("🚀", "space"),
    ("..", "space"),
    ("", "space"),
    ("NUL", "nul-space"),
    (
        "Make the login page remember where the user came from",
        "make-the-login-page-remember-where-the",
    ),
];

#[test]
fn awkward_names_give_readable_slugs_that_work_as_branch_and_folder() {
    let world = World::repo("");
    for (name, expected) in NAMES {
        assert_eq!(slug(name), *expected);
        let site = world.provision(world.site(expected), None, false);
        assert_eq!(
            world.agent(&site, "git symbolic-ref HEAD"),
            format!("refs/heads/reins/{expected}")
        );
    }
}

#[test]
fn a_published_slug_is_taken() {
    let world =
        World::repo("git branch reins/deep/er; git branch reins/deep/est; git branch reinsman");
    world.publish(&world.provision(world.site(&slug("日本語")), None, false));
    assert_eq!(taken_slugs(&world.git(), &world.checkout).unwrap(), ["deep", "日本語"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_name_gives_a_short_safe_slug(name in "(?s).{0,80}|[ -~]{0,80}") {
        let slug = slug(&name);
        prop_assert!((1..=40).contains(&slug.len()));
        prop_assert!(!slug.starts_with('-') && !slug.ends_with('-'));
        prop_assert!(slug.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | 128..)));
        prop_assert!(!slug.contains(char::is_whitespace) && !slug.contains(char::is_control));
    }
}
