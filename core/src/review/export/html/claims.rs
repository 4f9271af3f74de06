//! What each seat claims of a finding, each claim with its own explanation and its own test.

use maud::{Markup, html};

use super::{proofs, prose};
use crate::api::{Finding, FindingProof, Report};

/// The reports of a finding that have one title.
pub struct Claim<'f> {
    title: &'f str,
    /// The earliest first.
    reports: Vec<&'f Report>,
    pub tests: Vec<&'f FindingProof>,
}

/// The one that the finding is named by comes first.
pub fn of(finding: &Finding) -> Vec<Claim<'_>> {
    let mut claims = Vec::new();
    titled(&mut claims, &finding.title);
    for report in &finding.reports {
        if let Some(claim) = titled(&mut claims, &report.title) {
            claim.reports.push(report);
        }
    }
    for test in finding.proofs().chain(&finding.other_proofs) {
        if let Some(claim) = titled(&mut claims, test.claim.as_ref().unwrap_or(&finding.title)) {
            claim.tests.push(test);
        }
    }
    claims
}

fn titled<'c, 'f>(claims: &'c mut Vec<Claim<'f>>, title: &'f str) -> Option<&'c mut Claim<'f>> {
    let is_it = |claim: &Claim<'_>| claim.title.eq_ignore_ascii_case(title);
    if !claims.iter().any(is_it) {
        claims.push(Claim { title, reports: Vec::new(), tests: Vec::new() });
    }
    claims.iter_mut().find(|claim| is_it(claim))
}

impl Claim<'_> {
    /// Each different explanation, since a later one may only refer to an earlier. `usual` is the finding's own.
    pub fn explanations(&self, usual: Option<&String>) -> Markup {
        let mut said = Vec::<(Option<&Report>, &String)>::new();
        let own = self.reports.iter().filter_map(|report| Some((Some(*report), report.detail.as_ref()?)));
        for (report, detail) in own.chain(usual.map(|detail| (None, detail))) {
            if said.iter().all(|(_, known)| *known != detail) {
                said.push((report, detail));
            }
        }
        html! {
            @for (report, detail) in &said {
                @if let Some(report) = report.filter(|_| said.len() > 1) { p.note { (source(report)) ":" } }
                .prose { (prose::render(detail)) }
            }
        }
    }

    pub fn tested(&self) -> Markup {
        html! { @for test in &self.tests { (proofs::test(test)) } }
    }

    /// For one that the finding is not named by.
    pub fn whole(&self, is_open: bool) -> Markup {
        let best = self.tests.iter().max_by_key(|test| test.result);
        html! {
            .claim {
                h4 { span.faint { "Also reported: " } (self.title) }
                p.about {
                    @if let Some(severity) = self.reports.iter().map(|report| report.severity).min() {
                        span class={ "chip " (if is_open { severity.name() } else { "plain" }) } { (severity.name()) } " "
                    }
                    @if let Some(test) = best { span.chip.plain.proved[is_open && test.is_reproduced()] { (test.result) } " " }
                    (Vec::from_iter(self.reports.iter().map(|report| source(report))).join(", "))
                }
                (self.explanations(None))
                (self.tested())
            }
        }
    }
}

fn source(report: &Report) -> String {
    if report.is_imported() { report.actor_id.clone() } else { format!("{} in {}", report.actor_id, report.round_id) }
}
