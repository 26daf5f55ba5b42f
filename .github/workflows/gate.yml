name: Gate

# It needs no secret and writes nothing to the repository, so it works the same from a fork.
on: pull_request

permissions:
  contents: read

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      # This is the pull request merged into its target. The first parent is their merge base, so the
      # two sides differ by the pull request and nothing else.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: ./.github/actions/toolchain
      - run: .ci/install valgrind
      - run: scripts/gate HEAD^1 --out tidbench-out
      - name: Write the summary
        if: ${{ !cancelled() && hashFiles('tidbench-out/summary.md') != '' }}
        run: cat tidbench-out/summary.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: gate
          path: tidbench-out
          if-no-files-found: ignore
          overwrite: true
