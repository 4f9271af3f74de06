// Generated from schemas/ by `make generate`.

/** The request field that each option stands for, where the two differ. */
export const FIELDS = new Map([
  ["agentTurnsPerThreadPerHour", "agent_turns_per_thread_per_hour"],
  ["allowSecrets", "allow_secrets"],
  ["allowedSigners", "allowed_signers"],
  ["cannotDecide", "cannot_decide"],
  ["commandName", "command_name"],
  ["dropEnv", "drop_env"],
  ["dryRun", "dry_run"],
  ["expectedModel", "expected_model"],
  ["expectedProvider", "expected_provider"],
  ["idempotencyKey", "idempotency_key"],
  ["markRead", "mark_read"],
  ["maxCalls", "max_calls"],
  ["maxCostUsd", "max_cost_usd"],
  ["maxSeconds", "max_seconds"],
  ["maxTokens", "max_tokens"],
  ["modelAliases", "model_aliases"],
  ["olderThanDays", "older_than_days"],
  ["ownerKeys", "owner_keys"],
  ["replyTo", "reply_to"],
  ["requireDistinctModels", "require_distinct_models"],
  ["requireGit", "require_git"],
  ["requireRunnerCompletion", "require_runner_completion"],
  ["requireServed", "require_served"],
  ["runtimeEvidence", "runtime_evidence"],
  ["substitutionReason", "substitution_reason"],
  ["tckAttest", "tck_attest"],
  ["timeoutMs", "timeout_ms"],
  ["timeoutSeconds", "timeout_seconds"],
  ["urgentPerHour", "urgent_per_hour"],
  ["vectorsOnly", "vectors_only"],
  ["waitSeconds", "wait_seconds"],
  ["wordLimit", "word_limit"],
]);

/** The options that hold the caller's own JSON, whose keys stay as they are. */
export const VERBATIM = new Set(["data", "input", "instructions", "payload", "roles"]);
