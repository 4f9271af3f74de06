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
    # A pull request from a fork gets no secrets and a token that cannot write. Review it in a clone: --branch.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          # Codex can read outside its copy, so no token may lie in the checkout.
          persist-credentials: false
      - name: Install the agent CLIs
        # Outside the checkout, whose .npmrc is the pull request's.
        working-directory: ${{ runner.temp }}
        run: |
          npm install -g @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3
          # Ubuntu's AppArmor would keep Codex's sandbox from starting.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - uses: OWNER/onrecord@v0.1.0
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CODEX_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        with:
          from: https://github.com/OWNER/onrecord/releases/download/v0.1.0
          arguments: |
            --max-tokens=2000000
            --drop-env=claude=CODEX_API_KEY
            --drop-env=codex=ANTHROPIC_API_KEY
