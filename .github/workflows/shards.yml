name: Sharded run

on:
  workflow_dispatch:
    inputs:
      suite:
        description: A built-in suite, or a suite file in the repository
        default: full
      shards:
        description: How many runners share it, from 1 to 256
        default: "4"

permissions:
  contents: read

jobs:
  # One build, so that every shard measures the same machine code.
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    outputs:
      shards: ${{ steps.shards.outputs.list }}
    steps:
      - name: List the shards
        id: shards
        env:
          SHARDS: ${{ inputs.shards }}
        run: |
          if [[ ! $SHARDS =~ ^[1-9][0-9]{0,2}$ ]] || ((SHARDS > 256)); then
            echo "::error::shards must be a number from 1 to 256, the most that a matrix holds"
            exit 2
          fi
          echo "list=[$(seq --separator , "$SHARDS")]" >>"$GITHUB_OUTPUT"
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/toolchain
      - run: cargo build --locked --release -p tidbench
      - uses: actions/upload-artifact@v7
        with:
          name: program
          path: target/release/tidbench
          overwrite: true

  measure:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.build.outputs.shards) }}
    steps:
      # For suite files and traces.
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          name: program
      - name: Measure
        env:
          SUITE: ${{ inputs.suite }}
          SHARD: ${{ matrix.shard }}/${{ inputs.shards }}
        run: |
          chmod +x tidbench
          ./tidbench run --suite="$SUITE" --shard "$SHARD" --out tidbench-out
      # A shard that found a fault, or ran out of time, still has results.
      - uses: actions/upload-artifact@v7
        if: ${{ always() }}
        with:
          name: shard-${{ matrix.shard }}
          path: tidbench-out/results.json
          overwrite: true

  join:
    needs: [build, measure]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: program
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
      - name: Join
        run: |
          shopt -s globstar
          chmod +x tidbench
          trap 'cat report/summary.md >>"$GITHUB_STEP_SUMMARY"' EXIT
          ./tidbench report shards/**/results.json --out report
      - uses: actions/upload-artifact@v7
        if: ${{ always() }}
        with:
          name: report
          path: report
          overwrite: true
