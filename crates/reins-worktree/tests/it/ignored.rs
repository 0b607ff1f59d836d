//! Which ignored files come along.

use std::fs;

use crate::world::{World, listed};

const IGNORED: &str = "printf 'local/\nvenv/\n' >> .gitignore; git commit -qam ignore
    mkdir -p local/deep venv/bin; echo KEY=1 | tee .env .env.local .env.example
    touch a.log keep.log src/keep.log local/deep/é.json local/skip.txt venv/pyvenv.cfg venv/bin/pip";

const LIST_IGNORED: &str =
    "git -c core.quotePath=false ls-files --others --ignored --exclude-standard";

#[test]
fn none_come_unasked_and_env_files_come_when_asked() {
    let world = World::repo(IGNORED);
    assert_eq!(world.agent(&world.space(), LIST_IGNORED), "");
    let site = world.provision(world.site("y"), None, true);
    assert_eq!(world.agent(&site, LIST_IGNORED), ".env\n.env.local");
}

#[test]
fn worktreeinclude_works_however_it_was_saved() {
    let world = World::repo(IGNORED);
    let plain = "/keep.log\n# a comment\n\nlocal/**/é.json\n.env*\n!.env.*\nvenv\na.txt\n";
    let utf16 = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
    for saved in [
        plain.into(),
        format!("\u{feff}{plain}").into_bytes(),
        plain.replace('\n', "\r\n").into(),
        plain.replace('\n', "\r").into(),
        plain.replace('\n', " \t\n  ").into(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    ] {
        fs::write(world.checkout.join(".worktreeinclude"), &saved).unwrap();
        let brought = world.agent(&world.space(), LIST_IGNORED);
        assert_eq!(brought, ".env\nkeep.log\nlocal/deep/é.json", "{saved:?}");
    }
}

#[test]
fn what_was_brought_is_not_published_even_if_it_is_no_longer_ignored() {
    let world = World::repo(&format!("{IGNORED}; echo local/ > .worktreeinclude"));
    let site = world.provision(world.site("x"), None, true);
    world.agent(&site, "rm .gitignore; echo MORE=2 >> .env; test -e local/skip.txt");
    assert_eq!(listed(&world.publish(&site)), ["D .gitignore"]);
    assert_eq!(world.diff("main", "reins/x"), ["D .gitignore"]);
}
