//! For each obstacle, a history in which it alone stands in the way. To make any of them a mere note fails here.

use serde_json::json;

use super::model::Person::{Ana, Bob, Mal};
use super::steps::{FAULTY, FILE, MENDED, reporting, saying, show, stands, team};
use super::team::{DOWN, Team, key};
use crate::review::{approval, asking, fenced};

const PROGRAM: &[u8] = b"\x7fELF\0\0\0\0\0\0\0\0";
const IMAGE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\0\0\0";

#[test]
fn an_open_finding_blocks_as_far_as_the_policy_says() {
    for (severity, policy, merges) in [
        ("critical", "", false),
        ("major", "", false),
        ("minor", "", true),
        ("minor", "worst_open = \"none\"", false),
        ("critical", "worst_open = \"major\"", false),
        ("major", "worst_open = \"major\"", true),
        ("critical", "worst_open = \"any\"", true),
    ] {
        let team = team(policy);
        team.review("r", &reporting(severity).replace("changes", "approve"));
        let forecast = team.decide(Ana, "r", json!({ "dry_run": true }));
        assert_eq!(forecast["verify_will_refuse"].is_null(), merges, "{forecast:#}");
        stands(&team.verify(), "blocked", if merges { &["undecided"] } else { &["undecided", "open"] });
        let (standing, causes): (_, &[&str]) = if merges { ("clear", &[]) } else { ("blocked", &["open"]) };
        stands(&team.sign("r").verify(), standing, causes);
        let (standing, causes): (_, &[&str]) =
            if severity == "minor" { ("clear", &[]) } else { ("blocked", &["open"]) };
        stands(&team.show("r"), standing, causes);
        let for_hook = team.call(Ana, "dialogue.show", &json!({ "dialogue": "r", "plan_hook": true })).unwrap();
        stands(&for_hook["assessment"], standing, causes);
    }
}

#[test]
fn a_dismissal_from_elsewhere_counts_once_an_allowed_key_vouches_for_it() {
    let team = team("");
    team.review("r", &reporting("critical")).sign("r");
    let dismiss = |by| {
        let request = json!({ "dialogue": "r", "ids": ["F1"], "message": "The gateway checks.", "sign": key(by) });
        team.call(by, "app.dismiss", &request).unwrap();
        team.share(by);
    };
    dismiss(Mal);
    stands(&team.verify(), "blocked", &["open"]);
    let listed = team.call(Ana, "app.findings", &json!({ "dialogue": "r" })).unwrap();
    assert!(listed["findings"][0]["counts_as_open"].as_str().unwrap().contains("proposed"));
    dismiss(Bob);
    stands(&team.verify(), "clear", &[]);
}

#[test]
fn what_seats_close_in_a_strangers_record_takes_a_signer_to_believe() {
    let team = team("");
    team.review("r", &reporting("critical")).sign("r");
    team.review_by(Mal, "forged", &saying("withdrawn"), json!({}));
    stands(&team.verify(), "blocked", &["unwitnessed"]);
    let assessment = team.review("next", &approval()).sign("next").verify();
    stands(&assessment, "clear", &[]);
    assert!(assessment["obstacles"].as_array().unwrap().iter().any(|obstacle| obstacle["kind"] == "closed-elsewhere"));
}

#[test]
fn a_fix_in_another_version_closes_nothing_in_this_one() {
    let team = team("");
    team.review("faulty", &reporting("critical"));
    team.commit(&[(FILE, MENDED)]);
    stands(&team.review("mended", &saying("fixed")).sign("mended").verify(), "clear", &[]);
    team.commit(&[(FILE, FAULTY)]);
    team.review_by(Ana, "again", &approval(), json!({ "fresh": true }));
    stands(&team.sign("again").verify(), "blocked", &["open"]);
}

#[test]
fn a_later_version_blocks_an_earlier_one_only_over_code_that_both_have() {
    for (line, standing, causes) in [(3, "blocked", &["open"][..]), (2, "clear", &[])] {
        let team = team("");
        team.review("first", &approval()).sign("first");
        team.commit(&[(FILE, MENDED)]);
        team.review("second", &reporting("critical").replace("\"line\":2", &format!("\"line\":{line}")));
        let verified = team.call(Ana, "app.verify", &json!({ "diff": "main", "branch": "topic~1" })).unwrap();
        stands(&verified["assessment"], standing, causes);
    }
}

#[test]
fn a_verdict_alone_stops_a_review_and_not_a_signer() {
    let team = team("");
    team.review("r", &asking(json!([])));
    stands(&team.show("r"), "blocked", &["asks-for-changes"]);
    let for_hook = team.call(Ana, "dialogue.show", &json!({ "dialogue": "r", "plan_hook": true })).unwrap();
    stands(&for_hook["assessment"], "in-doubt", &["asks-for-changes"]);
    stands(&team.sign("r").verify(), "clear", &[]);
}

#[test]
fn a_rejection_stands_until_a_later_approval_even_under_other_commits() {
    let team = team("");
    team.review("r", &approval()).sign("r").review("second", &approval());
    team.decide(Bob, "second", json!({ "value": "REJECT" }));
    stands(&team.verify(), "blocked", &["rejected"]);
    stands(&team.show("r"), "blocked", &["rejected"]);
    assert_eq!(team.show("r")["words"], "rejected in second");
    team.put_on_top("second", "definition.json", "{}");
    stands(&team.verify(), "blocked", &["rejected", "unreadable"]);
    team.decide(Ana, "r", json!({ "set_aside": ["second"] }));
    stands(&team.verify(), "clear", &[]);
}

#[test]
fn an_unseen_file_passes_only_by_name_and_an_image_is_told_by_its_content() {
    for (path, content, is_image) in [("logo.png", IMAGE, true), ("logo.png", PROGRAM, false), ("helper", IMAGE, false)]
    {
        let team = team("");
        team.commit(&[(path, content)]);
        team.review("r", &approval()).sign("r");
        if !is_image {
            stands(&team.show("r"), "in-doubt", &["unseen"]);
            stands(&team.verify(), "blocked", &["unseen"]);
            let slip = json!({ "dialogue": "r", "value": "APPROVE", "sign": key(Ana), "unseen": [FILE] });
            assert_eq!(team.call(Ana, "dialogue.decide", &slip).unwrap_err().code, "bad-request");
            team.decide(Ana, "r", json!({ "unseen": [path] }));
        }
        stands(&team.verify(), "clear", &[]);
    }
    let team = Team::new("", &[]);
    team.commit(&[("logo.png", IMAGE)]);
    stands(&team.review("r", &approval()).show("r"), "in-doubt", &["nothing-shown"]);
}

#[test]
fn a_record_that_cannot_be_read_stops_a_merge_until_a_signer_sets_it_aside() {
    let team = team("");
    team.review("r", &approval()).sign("r");
    team.review_by(Mal, "junk", &approval(), json!({}));
    let shallow = team.fresh_clone(|name| if name.ends_with("junk") { 1 } else { usize::MAX });
    stands(&shallow.call("app.verify", &json!({ "diff": "main" })).unwrap()["assessment"], "in-doubt", &["cut-off"]);
    stands(&show(&shallow, "r"), "in-doubt", &["cut-off"]);
    team.put_on_top("junk", "turns/more.md", "More.");
    stands(&team.verify(), "in-doubt", &["unreadable"]);
    stands(&team.show("r"), "in-doubt", &["unreadable"]);
    team.decide(Mal, "r", json!({ "set_aside": ["junk"] }));
    stands(&team.verify(), "in-doubt", &["unreadable"]);
    team.decide(Bob, "r", json!({ "set_aside": ["junk"] }));
    stands(&team.verify(), "clear", &[]);
    stands(&team.review("next", &approval()).show("next"), "clear", &[]);
}

#[test]
fn an_invalid_record_approves_nothing() {
    let team = team("");
    team.review("r", &approval()).sign("r");
    let by_others = json!({ "dialogue": "r", "format": "sarif", "allowed_signers": "/in/stranger.pub" });
    let sarif = team.call(Ana, "app.export", &by_others).unwrap()["text"].take();
    assert!(sarif.as_str().unwrap().contains("\"standing\": \"in-doubt\""));
    team.put_on_top("r", "turns/more.md", "More.");
    stands(&team.verify(), "blocked", &["invalid"]);
}

#[test]
fn a_review_is_in_doubt_until_each_seat_has_judged_it() {
    let team = team("");
    team.review_by(Ana, "r", &approval(), json!({ "with": ["claude:m-1", DOWN] }));
    stands(&team.show("r"), "in-doubt", &["unfinished"]);
    team.call(Ana, "dialogue.absent", &json!({ "dialogue": "r", "reason": "outage" })).unwrap();
    stands(&team.show("r"), "in-doubt", &["absent"]);

    let team = self::team("");
    team.review("r", &fenced(json!({ "verdict": "abstain" })));
    stands(&team.show("r"), "in-doubt", &["abstained"]);
    stands(&team.sign("r").verify(), "blocked", &["no-real-answer"]);

    let team = self::team("");
    team.script(|_, prompt| if prompt.contains("was rejected") { approval() } else { "Verdict: changes".into() });
    team.call(Ana, "app.review", &json!({ "name": "r", "with": ["claude:m-1"], "rounds": 1 })).unwrap();
    stands(&team.show("r"), "in-doubt", &["changed-in-repair"]);

    let plain = crate::scene::play(&crate::scene::madp_steps());
    stands(&show(&plain, "d"), "in-doubt", &["no-verdict"]);
}

#[test]
fn an_approval_is_of_one_version_and_survives_a_clean_rebase() {
    let team = team("");
    stands(&team.verify(), "blocked", &["no-review"]);
    team.review("r", &approval()).sign("r");
    team.work(|machine| {
        machine.switch("main");
        machine.commit("Other work", &[("news.md", b"News\n")]);
        machine.switch("topic");
        machine.rebase("main");
    });
    stands(&team.show("r"), "clear", &[]);
    team.commit(&[(FILE, MENDED)]);
    stands(&team.show("r"), "in-doubt", &["moved-on"]);
    team.clone_of(Ana).machine().disk.put("/project/pay.py", FAULTY);
    stands(&team.call(Ana, "app.verify", &json!({ "diff": "main" })).unwrap()["assessment"], "blocked", &["moved-on"]);
    team.clone_of(Ana).machine().disk.put("/project/pay.py", MENDED);
    stands(&team.review("next", &approval()).show("r"), "in-doubt", &["superseded"]);
    let empty = team.call(Ana, "app.verify", &json!({ "diff": "topic" })).unwrap();
    stands(&empty["assessment"], "blocked", &["incomparable"]);
}

#[test]
fn each_rule_of_the_policy_blocks() {
    for (policy, cause) in [
        ("signers = 2", "too-few-signers"),
        ("seats = [\"codex\"]", "missing-seat"),
        ("distinct_models = true", "same-model"),
        ("confined = true", "unconfined"),
    ] {
        stands(&team(policy).review("r", &approval()).sign("r").verify(), "blocked", &[cause]);
    }
    let team = team("served = true");
    team.clone_of(Ana).machine().disk.put(
        "/in/own.json",
        json!({ "actors": [crate::scene::actor("a")], "schedule": [{ "actor_id": "a", "verdict": true }] }).to_string(),
    );
    team.call(Ana, "app.review", &json!({ "name": "r", "definition": "/in/own.json" })).unwrap();
    team.call(Ana, "app.dismiss", &json!({ "dialogue": "r", "ids": ["F1"], "message": "No." })).unwrap();
    stands(&team.sign("r").verify(), "blocked", &["weak-evidence"]);
}

#[test]
fn a_decision_counts_once_an_allowed_key_signs_it_now_or_later() {
    let team = team("");
    let unsigned = team.review("r", &approval()).decide(Ana, "r", json!({ "sign": null }));
    assert_eq!(unsigned["verify_will_refuse"][0]["kind"], "unsigned");
    stands(&team.verify(), "blocked", &["unsigned"]);
    team.decide(Mal, "r", json!({}));
    stands(&team.verify(), "blocked", &["untrusted-signer"]);
    stands(&team.sign("r").verify(), "clear", &[]);
}
