# A GitHub Actions workflow that has each pull request reviewed. Copy it to .github/workflows/.
# Set the repository variable ONRECORD_URL to the Git URL that onrecord is installed from.
# A pull request from a fork gets no secrets, so it is not reviewed: the job fails.
name: Review
on: pull_request

permissions:
  contents: write # to push the record's own branch

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          # Codex can read outside its copy, so no token may lie in the checkout.
          persist-credentials: false
      - name: Install
        env:
          ONRECORD_URL: ${{ vars.ONRECORD_URL }}
        run: |
          cargo install --locked --git "$ONRECORD_URL" onrecord-cli
          npm install -g @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3
          # Ubuntu's AppArmor would keep Codex's sandbox from starting.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          git config user.name onrecord
          git config user.email onrecord@example.invalid
      # Exit 4 is a request for changes. Exit 3 is an outage, and no verdict.
      - name: Review
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CODEX_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: >
          onrecord review --diff "origin/$GITHUB_BASE_REF" --with claude,codex
          --name "run-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT" --max-tokens 2000000 --fail-on changes
          --drop-env claude=CODEX_API_KEY --drop-env codex=ANTHROPIC_API_KEY
      - name: Publish the record
        if: always()
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git push origin "onrecord/run-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
