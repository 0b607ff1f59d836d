use super::*;

const MINUTE: u64 = 60_000;

impl Bench {
    fn set_mode(&mut self, mode: Mode) -> Result<Vec<String>, Error> {
        self.attempt(Input::Command(Command::SetMode { mode, accepted: true }))
    }

    fn mode_at(&mut self, minutes: u64, unwatched_since: Option<u64>) -> Mode {
        self.context.now = minutes * MINUTE;
        self.context.unwatched_since = unwatched_since.map(|minutes| minutes * MINUTE);
        self.take(Input::Nudge);
        self.space.mode
    }
}

#[test]
fn unrestricted_needs_a_message_and_ends_with_the_server() {
    assert!(Bench::provisioning(false).set_mode(Mode::Unrestricted).is_err());
    for (mode, after) in
        [(Mode::Unrestricted, Mode::Auto), (Mode::Full, Mode::Full), (Mode::Plan, Mode::Plan)]
    {
        let mut bench = Bench::running();
        bench.set_mode(mode).unwrap();
        bench.restart();
        assert_eq!(bench.space.mode, after);
    }
}

#[test]
fn unrestricted_ends_after_ten_minutes_with_no_window_and_no_run() {
    let mut bench = Bench::running();
    bench.set_mode(Mode::Unrestricted).unwrap();
    assert_eq!(bench.mode_at(60, Some(0)), Mode::Unrestricted);
    bench.call(&[]);
    bench.publish();
    assert_eq!(bench.mode_at(69, Some(0)), Mode::Unrestricted);
    assert_eq!(bench.mode_at(120, None), Mode::Unrestricted);
    assert_eq!(bench.mode_at(129, Some(120)), Mode::Unrestricted);
    assert_eq!(bench.mode_at(130, Some(120)), Mode::Auto);
}

#[test]
fn a_mode_that_becomes_forbidden_ends() {
    let mut bench = Bench::running();
    bench.set_mode(Mode::Full).unwrap();
    let (description, forbidden) = (String::new(), Some("Audit season".to_owned()));
    bench.context.modes =
        vec![ModeOffer { mode: Mode::Full, description, forbidden, warning: None }];
    assert_eq!(bench.mode_at(0, None), Mode::Auto);
    assert!(bench.set_mode(Mode::Full).unwrap_err().problem.message.contains("Audit season"));
}
