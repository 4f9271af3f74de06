//! MADP's commands. Each answers with the JSON object that MADP prints, and `dialogue` is a folder.
#![allow(missing_docs, reason = "each field is the MADP flag of the same name")]

request!(InitRequest { definition: String, dialogue: String, allow_secrets: Vec<String> });
request!(StatusRequest { dialogue: String });
request!(NextRequest { dialogue: String });
request!(RunRequest {
    dialogue: String,
    actor: String,
    substitution_reason: Option<String>,
    launch: bool,
    timeout: i64,
    allow_secrets: Vec<String>,
});
request!(ValidateRequest { dialogue: String, require_git: bool, require_runner_completion: bool });
request!(OwnerDecideRequest { dialogue: String, decision: String, allow_secrets: Vec<String> });
request!(ReportRequest { dialogue: String });
request!(CanaryRequest {
    adapter: String,
    dialogue: String,
    command_name: Option<String>,
    expected_provider: Option<String>,
    expected_model: Option<String>,
});
request!(ClaimRequest { dialogue: String, actor: String, substitution_reason: Option<String>, revision: Option<i64> });
request!(PrepareRequest { dialogue: String, actor: String, substitution_reason: Option<String>, output: String });
request!(CompleteRequest { dialogue: String, actor: String, turn: String, runtime_evidence: String, allow_secrets: Vec<String> });
request!(ReleaseRequest { dialogue: String, actor: String });
