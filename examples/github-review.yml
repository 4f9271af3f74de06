# Has each pull request reviewed. Copy it to .github/workflows/, and put in where onrecord's action and release are.
# The seats come from onrecord.toml on the base branch.
name: Review
on: pull_request

permissions:
  contents: write # to push the record's own branch
  pull-requests: write

concurrency: review-${{ github.event.pull_request.number }}

jobs:
  review:
    # A pull request from a fork or from Dependabot gets no secrets, and a token that cannot write. Review it in a clone: --branch.
    if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          # No token may lie in the checkout.
          persist-credentials: false
      - name: Install the agent CLIs
        # Outside the checkout, whose .npmrc is the pull request's.
        working-directory: ${{ runner.temp }}
        run: |
          npm install -g @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3
          sudo apt-get update && sudo apt-get install --yes bubblewrap
          # Ubuntu's AppArmor would keep the sandboxes from starting.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - uses: OWNER/onrecord@v0.1.0
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CODEX_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        with:
          from: https://github.com/OWNER/onrecord/releases/download/v0.1.0
          arguments: |
            --max-tokens=2000000
      - name: Keep a record that could not be pushed
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: onrecord-record
          path: ${{ runner.temp }}/onrecord-record.json
          if-no-files-found: ignore
