name: Pages

# It publishes the run that is committed. scripts/publish makes that, on a quiet machine.
on:
  push:
    branches: [main]
    paths: [results/**, .github/workflows/pages.yml]
  workflow_dispatch:

permissions: {}

concurrency:
  group: pages

jobs:
  publish:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that there is a page
        run: |
          if [[ ! -s results/index.html ]]; then
            echo "::error::results/index.html is missing; run scripts/publish and commit results/"
            exit 1
          fi
      - uses: actions/upload-pages-artifact@v5
        with:
          path: results
      - uses: actions/deploy-pages@v5
        id: deploy
