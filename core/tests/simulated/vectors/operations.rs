//! At least one call of each operation that succeeds.

use onrecord_core::vector::Vector;
use serde_json::json;

use super::stage::{Stage, d, fakes, handing_in, solo};
use crate::scene;

pub fn all() -> Vec<(String, Vector)> {
    let only_d = || d(json!({}));
    let by_a = || d(json!({ "actor": "a" }));
    let export = |format| Stage::signed().record("app.export", d(json!({ "format": format })));
    let dismissal = || d(json!({ "ids": ["F1"], "message": "The caller has one." }));
    let scripted = || Stage::new().install("onrecord", fakes(None));
    let canary = scripted()
        .install("fake-worker", fakes(None))
        .install("fake-verifier", fakes(None))
        .with(|machine| drop(machine.variables.insert("MADP_FAKE_BIN".into(), "/bin".into())));
    let plain = [
        Stage::new().record("app.new", json!({ "with": ["claude:opus", "codex"] })),
        Stage::opened(solo(json!({}))).launch(),
        Stage::new().record(
            "app.review",
            json!({ "files": ["design.md"], "with": ["claude:m-1"], "question": "Prêt? 準備 🚀" }),
        ),
        Stage::ready().record("app.findings", only_d()),
        Stage::ready().record("app.dismiss", dismissal()),
        Stage::proved().record("app.answer", d(json!({ "id": "F1", "message": "It is capped now." }))),
        Stage::ready().record("app.recheck", only_d()),
        Stage::proved().record("app.apply", d(json!({ "id": "F1" }))),
        Stage::new()
            .with(|machine| drop(machine.variables.insert("HOME".into(), "/home".into())))
            .record("app.install", json!({ "agents": ["gemini"], "dry_run": true })),
        Stage::ready().then("app.dismiss", dismissal()).record("app.reopen", d(json!({ "ids": ["F1"] }))),
        Stage::ready().record("app.stats", json!({ "since": "30d" })),
        scripted().record("app.demo", json!({})),
        export("markdown"),
        Stage::approved().record("app.fix", json!({})),
        Stage::approved().record("app.approve", json!({ "sign": "/in/owner", "dry_run": true })),
        Stage::approved().record("app.verify", json!({ "diff": "main" })),
        Stage::approved().record("app.find", json!({ "revision": "HEAD" })),
        Stage::approved().record("app.audit", json!({ "range": "main..topic" })),
        Stage::mended().record("app.trial", json!({ "with": ["claude:m-1"], "dry_run": true })),
        on_github().record("app.post", json!({ "pull": 7 })),
        Stage::approved().record("app.sync", json!({})),
        Stage::new().record("app.doctor", json!({})),
        Stage::new().record("app.setup", json!({})),
        Stage::new().init(scene::panel()),
        Stage::ready().record("dialogue.status", only_d()),
        Stage::ready().record("dialogue.list", json!({})),
        Stage::signed().record("dialogue.show", only_d()),
        Stage::opened(scene::panel()).record("dialogue.absent", d(json!({ "reason": "outage" }))),
        Stage::ready()
            .record("dialogue.decide", d(json!({ "value": "reject", "message": "Add a cap.", "sign": "/in/owner" }))),
        Stage::signed().validate(json!({ "allowed_signers": "/in/owner.pub", "subject": true })),
        Stage::madp(0).record("madp.init", d(json!({ "definition": "/in/plain.json" }))),
        Stage::madp(2).record("madp.status", only_d()),
        Stage::madp(2).record("madp.next", only_d()),
        Stage::madp(1).record("madp.run", d(json!({ "actor": "a", "launch": true }))),
        Stage::madp(5).record("madp.validate", d(json!({ "require_git": true }))),
        Stage::madp(4).record("madp.owner-decide", d(json!({ "decision": "/in/decision.md" }))),
        Stage::madp(2).record("madp.report", only_d()),
        canary.record("madp.canary", json!({ "adapter": "command", "dialogue": "/tmp/canary" })),
        Stage::madp(1).record("madp.claim", by_a()),
        Stage::claimed().record("madp.prepare", d(json!({ "actor": "a", "output": "/tmp/task.md" }))),
        Stage::claimed().record("madp.complete", handing_in()),
        Stage::claimed().record("madp.release", by_a()),
    ];
    let exported = Stage::signed().then("app.export", d(json!({ "format": "record", "output": "/tmp/d.json" })));
    let variants = [
        (".blind", Stage::opened(scene::panel()).record("app.run", d(json!({ "launch": true })))),
        (".change", Stage::changed().record("app.review", json!({ "with": ["claude:m-1"] }))),
        (".dry", Stage::opened(scene::panel()).record("app.run", only_d())),
        (".sarif", Stage::signed().record("app.export", d(json!({ "format": "sarif" })))),
        (".html", export("html")),
        (".record", export("record")),
        (".record", exported.record("dialogue.validate", json!({ "dialogue": "/tmp/d.json" }))),
    ];
    let all = plain.into_iter().map(|vector| ("", vector)).chain(variants).chain(
        super::mail::operations()
            .into_iter()
            .chain(super::guard::operations())
            .chain(super::mesh::operations())
            .chain(super::server::operations())
            .map(|vector| ("", vector)),
    );
    all.map(|(variant, vector)| (vector.operation.clone() + variant, vector)).collect()
}

/// An approved change, whose pull request has no comment yet.
fn on_github() -> Stage {
    let stage = Stage::approved().with(|machine| {
        machine.repository.config.insert("remote.origin.url".into(), "git@github.com:team/shop.git".into());
        machine.variables.insert("GH_TOKEN".into(), "hush".into());
    });
    let head = stage.0.machine().repository.resolve("HEAD");
    let replies =
        [json!({ "number": 7, "head": { "sha": head } }), json!({ "login": "ana" }), json!({}), json!([]), json!({})];
    crate::peers::replying(&stage.0, replies.map(|body| Some((200, body))).into());
    stage
}
