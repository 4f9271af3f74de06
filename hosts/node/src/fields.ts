// Generated from schemas/ by `make generate`.

/** The request field that each option stands for, where the two differ. */
export const FIELDS = new Map([
  ["allowSecrets", "allow_secrets"],
  ["allowedSigners", "allowed_signers"],
  ["commandName", "command_name"],
  ["dropEnv", "drop_env"],
  ["dryRun", "dry_run"],
  ["expectedModel", "expected_model"],
  ["expectedProvider", "expected_provider"],
  ["maxCostUsd", "max_cost_usd"],
  ["maxSeconds", "max_seconds"],
  ["maxTokens", "max_tokens"],
  ["modelAliases", "model_aliases"],
  ["ownerKeys", "owner_keys"],
  ["requireDistinctModels", "require_distinct_models"],
  ["requireGit", "require_git"],
  ["requireRunnerCompletion", "require_runner_completion"],
  ["requireServed", "require_served"],
  ["runtimeEvidence", "runtime_evidence"],
  ["substitutionReason", "substitution_reason"],
  ["timeoutSeconds", "timeout_seconds"],
  ["wordLimit", "word_limit"],
]);
