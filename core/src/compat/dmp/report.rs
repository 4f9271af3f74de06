//! Judges the claims, and writes the report.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::forms::Hello;
use super::vectors::{CLASSES, Vector};
use crate::api::conformance::{ClassCounts, ConformanceReport, RunRequest, VectorResult, VectorSource};
use crate::base::refusal::{Code, Result};
use crate::base::{limits, text};
use crate::mail::registry::{GATE_TYPES, VERSION};
use crate::mail::terms;
use crate::world::World;

const DISPATCH: &str = "dispatch-profile";
const A2A: &str = "a2a-binding";

/// Each claim, with how many of the classes it covers.
const CLAIMS: [(&str, usize); 4] = [("envelope", 1), ("core", 2), (DISPATCH, 2), (A2A, 3)];

/// The requirements that no vector tests, from which an implementation may declare that it departs.
const DEVIATIONS: [&str; 10] = ["6.8", "9.3", "13.1", "13.7", "13.8", "13.9", "13.10", "13.11", "13.16", "B.2"];

#[derive(Deserialize)]
struct Deviation {
    section: String,
    summary: String,
}

#[derive(Deserialize)]
struct Attestation {
    commit: String,
    transport: String,
    level: String,
    result: String,
    deviations: Vec<String>,
}

pub struct Claims {
    claimed: Vec<(&'static str, usize)>,
    deviations: Vec<Deviation>,
    attestation: Option<Attestation>,
    vectors_only: bool,
}

fn read<T: DeserializeOwned>(world: &dyn World, what: &str, path: &str) -> Result<T> {
    let bytes =
        world.read_input(what, path, limits::MIB, true).map_err(|refusal| Code::BadRequest.refuse(refusal.message))?;
    let parsed = text::decode(&bytes)
        .map_err(|error| error.to_string())
        .and_then(|text| serde_json::from_str(&text).map_err(|error| error.to_string()));
    parsed.map_err(|cause| Code::BadRequest.refuse(format!("cannot read the {what} {path}: {cause}")))
}

impl Attestation {
    fn is_allowed(&self) -> bool {
        !(self.commit.is_empty() || self.transport.is_empty())
            && ["must", "should", "may"].contains(&&*self.level)
            && ["pass", "fail"].contains(&&*self.result)
            && self.deviations.iter().all(|name| name == "bounded-blocking-wait" || name == "application-json")
    }
}

impl Claims {
    pub fn read(world: &dyn World, request: &RunRequest) -> Result<Self> {
        let known = |name: &String| {
            let unknown = || {
                Code::BadRequest.refuse(format!(
                    "there is no claim {name:?}; there are {}",
                    CLAIMS.map(|(name, _)| name).join(", ")
                ))
            };
            CLAIMS.into_iter().find(|(claim, _)| claim == name).ok_or_else(unknown)
        };
        let claimed = if request.claims.is_empty() {
            vec![known(&"core".into())?]
        } else {
            request.claims.iter().map(known).collect::<Result<_>>()?
        };
        let deviations: Vec<Deviation> =
            request.deviations.as_ref().map_or(Ok(Vec::new()), |path| read(world, "deviations file", path))?;
        if let Some(Deviation { section, .. }) =
            deviations.iter().find(|each| !DEVIATIONS.contains(&&*each.section) || each.summary.is_empty())
        {
            let allowed = DEVIATIONS.join(", ");
            return Err(Code::BadRequest.refuse(format!(
                "the deviation from {section:?} is not allowed: one needs a summary, and a section among {allowed}"
            )));
        }
        let attestation: Option<Attestation> =
            request.tck_attest.as_ref().map(|path| read(world, "attestation", path)).transpose()?;
        if attestation.as_ref().is_some_and(|attested| !attested.is_allowed()) {
            return Err(Code::BadRequest.refuse(
                "an attestation needs a commit, a transport, a level of must, should or may, a result of pass or fail, \
                 and no deviations but bounded-blocking-wait and application-json",
            ));
        }
        Ok(Self { claimed, deviations, attestation, vectors_only: request.vectors_only })
    }

    fn has(&self, name: &str) -> bool {
        self.claimed.iter().any(|(claim, _)| *claim == name)
    }

    fn classes(&self) -> impl Iterator<Item = &'static str> + use<> {
        CLASSES
            .into_iter()
            .take(self.claimed.iter().map(|(_, classes)| *classes).max().unwrap_or(0))
            .map(|(class, _)| class)
    }

    pub fn cover(&self, vector: &Vector) -> bool {
        self.classes().any(|class| class == vector.class) && (vector.profile == "core" || self.has(DISPATCH))
    }

    fn verdict(&self, (claim, classes): (&str, usize), results: &[VectorResult], hello: &Hello) -> &str {
        let classes = Vec::from_iter(self.classes().take(classes));
        let is_own = |result: &&VectorResult| {
            classes.contains(&&*result.class) && (result.profile == "core" || claim == DISPATCH || claim == A2A)
        };
        let ran =
            || results.iter().filter(is_own).filter(|result| result.outcome == "pass" || result.outcome == "fail");
        let has_profile = ran().any(|result| result.profile == "dispatch")
            && GATE_TYPES.iter().all(|gate| hello.gate_types.iter().any(|name| name == gate.name));
        let holds = classes.iter().all(|class| ran().any(|result| result.class == *class))
            && !results.iter().filter(is_own).any(breaks_a_must)
            && (claim != DISPATCH || has_profile);
        match &self.attestation {
            _ if !holds => "fail",
            _ if claim != A2A => "pass",
            Some(attested) => &attested.result,
            None if self.vectors_only => "vectors-only",
            None => "fail",
        }
    }

    pub fn judge(
        &self,
        results: Vec<VectorResult>,
        hello: &Hello,
        vector_source: VectorSource,
        now_ms: u64,
    ) -> ConformanceReport {
        let counts = |class: &str| {
            let count = |picks: &dyn Fn(&VectorResult) -> bool| {
                results.iter().filter(|result| result.class == class && picks(result)).count()
            };
            let of = |outcome: &str| count(&|result| result.outcome == outcome);
            let should_failures = count(&|result| result.level == "SHOULD" && result.outcome == "fail");
            ClassCounts {
                pass: of("pass"),
                fail: of("fail") + of("adapter-error"),
                skipped: of("skipped"),
                not_applicable: of("not-applicable"),
                should_failures,
            }
        };
        let tck = self.attestation.as_ref().map(|Attestation { commit, transport, level, result, .. }| {
            json!({ "commit": commit, "transport": transport, "level": level, "result": result, "attested": true })
        });
        let implementation = [("name", &hello.implementation.name), ("version", &hello.implementation.version)];
        ConformanceReport {
            dmp: VERSION.into(),
            kit: VERSION.into(),
            implementation: implementation.map(|(key, value)| (key.into(), value.clone())).into(),
            claims: self.claimed.iter().map(|claim| (claim.0.into(), self.verdict(*claim, &results, hello).into())).collect(),
            classes: self.classes().map(|class| (class.into(), counts(class))).collect(),
            declared_deviations: self.deviations.iter().map(|each| json!({ "section": each.section, "summary": each.summary })).collect(),
            a2a: self.has(A2A).then(|| json!({ "tck": tck, "deviations": Vec::from_iter(self.attestation.iter().flat_map(|attested| &attested.deviations)) })),
            runner: format!("onrecord@{}", env!("CARGO_PKG_VERSION")),
            date: terms::timestamp(now_ms),
            vectors: results,
            vector_source,
        }
    }
}

fn breaks_a_must(result: &VectorResult) -> bool {
    result.level == "MUST" && result.outcome != "pass" && result.outcome != "not-applicable"
}

fn attribute(text: &str) -> String {
    let is_allowed = |c: &char| matches!(c, '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'..);
    maud::html! { (String::from_iter(text.chars().filter(is_allowed))) }.0.replace('\n', "&#10;")
}

pub fn junit(report: &ConformanceReport) -> String {
    let name = attribute(&Vec::from_iter(report.implementation.values().map(String::as_str)).join(" "));
    let all = &report.vectors;
    let failures = all.iter().filter(|result| breaks_a_must(result)).count();
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{name}\" tests=\"{}\" failures=\"{failures}\">\n",
        all.len()
    );
    for suite in all.chunk_by(|one, other| one.class == other.class) {
        let class = suite.first().map_or("", |result| &result.class);
        let failures = suite.iter().filter(|result| breaks_a_must(result)).count();
        let skipped = suite.iter().filter(|result| result.outcome != "pass").count() - failures;
        xml += &format!(
            "  <testsuite name=\"{class}\" tests=\"{}\" failures=\"{failures}\" errors=\"0\" skipped=\"{skipped}\">\n",
            suite.len()
        );
        for result @ VectorResult { id, level, outcome, reasons, .. } in suite {
            let lead = if level == "SHOULD" && outcome == "fail" { "SHOULD not met" } else { outcome };
            let element = if breaks_a_must(result) { "failure" } else { "skipped" };
            let message = attribute(&format!("{lead}: {}", reasons.join("; ")));
            let rest =
                if outcome == "pass" { "/>".into() } else { format!("><{element} message=\"{message}\"/></testcase>") };
            xml += &format!("    <testcase classname=\"{class}\" name=\"{id}\"{rest}\n");
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}
