# Passes only if exactly this change has a signed approval. Copy it to .github/workflows/, and make it a required check.
# Pushing a record starts no workflow, so run this one again once the review is signed and synced.
name: Verify
# This event takes the workflow from the repository, so a pull request cannot edit its own check. It works for forks too.
# It is safe only because nothing of the pull request is checked out or run. Keep it so.
on:
  pull_request_target:
    types: [opened, reopened, synchronize, edited]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    env:
      FROM: https://github.com/OWNER/onrecord/releases/download/v0.1.0
      HEAD: ${{ github.event.pull_request.head.sha }}
    steps:
      # This brings the records' branches too.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Install onrecord
        run: |
          curl --fail --silent --show-error --location --output "$RUNNER_TEMP/install.sh" "$FROM/install.sh"
          sh "$RUNNER_TEMP/install.sh" --from "$FROM" --prefix "$RUNNER_TEMP"
      - name: Verify
        run: |
          git fetch --quiet origin "$HEAD"
          "$RUNNER_TEMP/bin/onrecord" verify --diff "refs/remotes/origin/$GITHUB_BASE_REF" --branch "$HEAD"
