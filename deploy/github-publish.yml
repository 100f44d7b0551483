# Copy this to .github/workflows/publish.yml, and set the two values under env.
name: Publish
on:
  push:
    tags: ["v[0-9]*", "*-v[0-9]*", "*@[0-9]*"]
permissions:
  contents: read
  id-token: write
env:
  ORRERY_URL: https://plugins.example.com
  MARKETPLACE: tools
jobs:
  publish:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash # with pipefail, so that a failed download fails its step
    steps:
      - uses: actions/checkout@v7 # before v6.0.2, an annotated tag loses its tagger
        with:
          persist-credentials: false
      - run: curl -fsSL "$ORRERY_URL/install.sh" | sh
      - run: ~/.local/bin/orrery publish --to "$MARKETPLACE"
