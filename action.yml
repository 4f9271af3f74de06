name: onrecord review
description: Has agent CLIs review a pull request, posts the findings, and pushes the record.

inputs:
  from:
    description: The URL or the folder of a release, which holds install.sh, SHA256SUMS and the archives.
    required: true
  arguments:
    description: More arguments for onrecord review, one on each line.
    default: ""
  fail-on:
    description: The outcome that fails the step, changes or inconclusive.
    default: inconclusive
  token:
    description: It needs contents write and pull-requests write. No reviewer is given it.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Install onrecord
      shell: bash
      env:
        FROM: ${{ inputs.from }}
      run: |
        case $FROM in
          https://*) curl --fail --silent --show-error --location --output "$RUNNER_TEMP/install.sh" "$FROM/install.sh" ;;
          *) cp "$FROM/install.sh" "$RUNNER_TEMP" ;;
        esac
        sh "$RUNNER_TEMP/install.sh" --from "$FROM" --prefix "$RUNNER_TEMP/onrecord"
        echo "$RUNNER_TEMP/onrecord/bin" >>"$GITHUB_PATH"

    - name: Fetch the earlier reviews
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
      run: |
        git config user.name >/dev/null || git config user.name onrecord
        git config user.email >/dev/null || git config user.email onrecord@example.invalid
        # The helper holds no token. It answers only in a step that has one.
        git config credential.helper '!gh auth git-credential'
        onrecord sync || echo "::warning::Some records could not be synced."

    - name: Review
      shell: bash
      env:
        ARGUMENTS: ${{ inputs.arguments }}
        FAIL_ON: ${{ inputs.fail-on }}
        HEAD: ${{ github.event.pull_request.head.sha }}
        NUMBER: ${{ github.event.pull_request.number }}
      run: |
        name=pr-$NUMBER-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT
        words=(--diff "refs/remotes/origin/$GITHUB_BASE_REF" --branch "$HEAD" --name "$name" --fail-on "$FAIL_ON")
        while read -r word; do
          [ -z "$word" ] || words+=("$word")
        done <<<"$ARGUMENTS"
        # The runner takes a line that starts with :: for a command, and reviewers' words are printed here.
        pause=$RANDOM$RANDOM$RANDOM$RANDOM
        echo "::stop-commands::$pause"
        status=0
        onrecord review "${words[@]}" || status=$?
        echo "::$pause::"
        printf 'ONRECORD_REVIEW=%s\nONRECORD_STATUS=%s\n' "$name" "$status" >>"$GITHUB_ENV"

    - name: Push the record and post the review
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        NUMBER: ${{ github.event.pull_request.number }}
      run: |
        if git rev-parse --quiet --verify "refs/heads/onrecord/$ONRECORD_REVIEW" >/dev/null; then
          onrecord export "$ONRECORD_REVIEW" --github "$RUNNER_TEMP/review.json"
          # The review is paid for, so it is posted and kept even if the push is refused.
          if ! git push --quiet origin "refs/heads/onrecord/$ONRECORD_REVIEW"; then
            onrecord export "$ONRECORD_REVIEW" --record "$RUNNER_TEMP/onrecord-record.json"
            echo "::warning::The record could not be pushed. It is in $RUNNER_TEMP/onrecord-record.json."
          fi
          gh api "repos/$GITHUB_REPOSITORY/pulls/$NUMBER/reviews" --input "$RUNNER_TEMP/review.json" --silent
        fi
        exit "$ONRECORD_STATUS"
