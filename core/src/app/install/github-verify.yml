# Sets the status "onrecord/verify into BRANCH" on each pull request: green only if exactly that change has a signed approval.
# `onrecord setup gate` writes this file. Set the repository's variable ONRECORD_RELEASE to the address of a release.
name: Verify
# All but the last of these events take the workflow from the default branch, so a pull request cannot edit its own check.
# Nothing of a pull request is ever checked out or run. Keep it so.
on:
  # A public repository may have to allow this event. The others work without it.
  pull_request_target:
    types: [opened, reopened, synchronize, edited]
  # `onrecord post` changes its comment after each signature or rejection. To push a record starts no workflow.
  issue_comment:
  # For a decision that nobody posted, and for a base whose policy has changed.
  schedule:
    - cron: "*/15 * * * *"
  workflow_dispatch:
  merge_group:

permissions:
  contents: read
  pull-requests: read
  statuses: write

# One at a time, so that an older answer never lands on a newer one. Each run looks at every pull request.
concurrency: onrecord-verify-${{ github.event.merge_group.head_sha }}

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          ref: ${{ github.event.repository.default_branch }}
      - name: Install onrecord
        env:
          FROM: ${{ vars.ONRECORD_RELEASE }}
        run: |
          curl --fail --silent --show-error --location --output "$RUNNER_TEMP/install.sh" "$FROM/install.sh"
          sh "$RUNNER_TEMP/install.sh" --from "$FROM" --prefix "$RUNNER_TEMP"
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      - name: Verify
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          QUEUE_BASE: ${{ github.event.merge_group.base_ref }}
          QUEUE_HEAD: ${{ github.event.merge_group.head_sha }}
        run: |
          # A run that is repeated starts from the first run's commits, and a key may have been removed since.
          git fetch --quiet --force origin '+refs/heads/*:refs/remotes/origin/*'
          # The runner takes a line that starts with :: for a command, and reviewers' words are printed here.
          echo "::stop-commands::$RANDOM$RANDOM$RANDOM$RANDOM"
          check() {
            state=failure
            if git fetch --quiet origin "$2" && onrecord verify --diff "refs/remotes/origin/$1" --branch "$2"; then
              state=success
            fi
            # The name holds the base, since one commit may be approved against its stacked parent alone.
            name="onrecord/verify into $1"
            known=$(gh api --paginate "repos/$GITHUB_REPOSITORY/commits/$2/status" --jq '.statuses[] | "\(.context) \(.state)"')
            grep -qxF "$name $state" <<<"$known" ||
              gh api --silent "repos/$GITHUB_REPOSITORY/statuses/$2" -f "context=$name" -f "state=$state"
          }
          if [ -n "$QUEUE_HEAD" ]; then
            check "${QUEUE_BASE#refs/heads/}" "$QUEUE_HEAD"
          else
            gh api --paginate "repos/$GITHUB_REPOSITORY/pulls" --jq '.[] | "\(.base.ref) \(.head.sha)"' |
              while read -r base head; do check "$base" "$head" </dev/null; done
          fi
