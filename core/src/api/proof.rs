//! Tests that reviewers give for their findings, and what came of running them.

use std::collections::BTreeMap;

request!(
    /// Runs a review's reproduced tests on the working tree, confined. It makes no model call, and records nothing.
    RecheckRequest {
        /// A name, a folder or a record file.
        dialogue: String,
    }
);

request!(
    /// Puts a finding's test and fix into the working tree: all of it, or nothing.
    ApplyRequest {
        /// A name, a folder or a record file.
        dialogue: String,
        /// The finding, as in `F1`; or several, as in `F1,F2`.
        id: String,
        /// Paths to write although they could run by themselves or set policy, or are ignored by Git.
        allow: Vec<String>,
        /// Only give them, and say what would be written.
        dry_run: bool,
    }
);

answer!(
    /// A test of a finding.
    #[derive(Default)]
    #[serde(default)]
    FindingProof {
        /// What its runs show.
        result: ProofResult,
        /// Why, for a person.
        reason: String,
        /// The seat that gave it.
        by: String,
        /// The title of the report that it came with.
        #[serde(skip_serializing_if = "Option::is_none")]
        claim: Option<String>,
        /// Null if it could not be read.
        test: Option<ProofTest>,
        /// What confined it; null if it was not run.
        confinement: Option<String>,
        /// In their order.
        runs: Vec<ProofRun>,
        /// A run on the change as a later review had it.
        recheck: Option<ProofRun>,
    }
);

choices!(
    /// What the runs of a test show, from least to most.
    #[derive(Default)]
    ProofResult {
        /// Neither.
        #[default]
        Inconclusive,
        /// It passes on the change.
        NotReproduced,
        /// It fails twice on the change, and passes on a control.
        Reproduced,
    }
);

impl std::fmt::Display for ProofResult {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Inconclusive => "inconclusive",
            Self::NotReproduced => "not reproduced",
            Self::Reproduced => "reproduced",
        })
    }
}

impl FindingProof {
    /// Whether it failed twice on the change, and passed on a control.
    pub fn is_reproduced(&self) -> bool {
        self.result == ProofResult::Reproduced
    }
}

answer!(
    /// What a reviewer gives to be run.
    ProofTest {
        /// New files, by their paths from the repository's root.
        files: BTreeMap<String, String>,
        /// A shell command, run at that root. It is to fail because of the fault.
        run: String,
        /// A unified diff that mends the fault.
        fix: Option<String>,
    }
);

answer!(
    /// One run of a test.
    ProofRun {
        /// What it ran on.
        on: ProofGround,
        /// How it ended.
        ending: ProofEnding,
        /// Null unless it exited.
        exit_code: Option<i32>,
        /// The end of what it printed, with any credential taken out; or why it did not start.
        output: String,
        /// How long it took.
        duration_ms: u64,
        /// A digest of the paths, modes and contents of all the files that it ran on; null if there were none.
        tree_sha256: Option<String>,
    }
);

choices!(
    /// What a test is run on.
    ProofGround {
        /// What is reviewed.
        Change,
        /// That, with the reviewer's fix.
        Fix,
        /// What the change starts from.
        Base,
        /// The control that passed, with the changed files made unloadable. A test that passes there runs none of them.
        Unloadable,
    }
);

choices!(
    /// How a run of a test ended. Only the first two say anything of the code.
    ProofEnding {
        /// It exited 0.
        Passed,
        /// It exited otherwise.
        Failed,
        /// It exited 0, and its output says that it was skipped, or that no test ran.
        Skipped,
        /// It was stopped at its deadline.
        TimedOut,
        /// It met the limit on memory, processes, disk or output.
        OverLimit,
        /// Its files or its fix did not fit, its command was not found, or it needs a file that the copy lacks.
        NotStarted,
    }
);

answer!(
    /// Whether the reproduced findings are still there.
    Recheck {
        /// Whether every test passes.
        ok: bool,
        /// Each test that reproduced a finding which is not dismissed.
        results: Vec<Rechecked>,
        /// The ids of the open findings that no test has reproduced, and so were not looked at.
        not_run: Vec<String>,
    }
);

answer!(
    /// One finding's test, run again.
    Rechecked {
        /// The finding.
        id: String,
        /// Its title.
        title: String,
        /// The run.
        run: ProofRun,
    }
);

answer!(
    /// A test and a fix that are in the working tree, or would be.
    Applied {
        /// Whether nothing was written.
        dry_run: bool,
        /// The test, the fix, and what came of running them.
        proof: FindingProof,
        /// The same for each further finding that was named.
        further: Vec<FindingProof>,
        /// The files that differ for it. Empty if all of it was there already.
        files: Vec<String>,
        /// What else to know.
        warnings: Vec<String>,
    }
);
