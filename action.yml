name: tidbench
description: Check a per-thread table in C, C++ or Rust for races, and fail if it got slower or bigger.
branding:
  icon: activity
  color: blue

inputs:
  plugin:
    description: The source file or shared library that implements tidbench.h, relative to the workspace
    default: ""
  package:
    description: In place of `plugin`, the crate whose program calls tidbench::main. Not needed if there is one
    default: ""
  build:
    description: >-
      A shell command that builds `plugin`. It is run in the workspace, and again in a copy of
      each side, with the folder of tidbench.h in TIDBENCH_INCLUDE. Leave it out if `plugin` is
      a source file, or if earlier steps have built both `plugin` and `base`.
    default: ""
  base-ref:
    description: The commit to gate against. By default, the first parent of the one that is checked out
    default: HEAD^
  base:
    description: A plug-in or results file to gate against, in place of building `base-ref`
    default: ""
  gate:
    description: '"false" only checks'
    default: "true"
  require:
    description: Properties that the table must have, separated by commas
    default: ""
  rules:
    description: The gate's rules file
    default: ""
  suite:
    description: The gate's cells, as a built-in suite or a file
    default: gate
  artifact:
    description: The name of the uploaded results, which must be unique in the workflow. Empty uploads none
    default: tidbench

outputs:
  results:
    description: The folder that holds check/ and gate/, each with results.json, plots and exports
    value: ${{ steps.judge.outputs.results }}

runs:
  using: composite
  steps:
    - name: Identify the program
      id: program
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.github/steps/program" key'
    - uses: actions/cache/restore@v5
      id: cache
      with:
        path: ${{ runner.temp }}/tidbench/bin
        key: ${{ steps.program.outputs.key }}
    - name: Build tidbench
      if: ${{ steps.cache.outputs.cache-hit != 'true' }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/.github/steps/program" build'
    # Saved now, as a cache is otherwise saved only when the job succeeds.
    - uses: actions/cache/save@v5
      if: ${{ steps.cache.outputs.cache-hit != 'true' }}
      with:
        path: ${{ runner.temp }}/tidbench/bin
        key: ${{ steps.program.outputs.key }}
    - name: Check and gate
      id: judge
      shell: bash
      env:
        INPUT_PLUGIN: ${{ inputs.plugin }}
        INPUT_PACKAGE: ${{ inputs.package }}
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_BASE_REF: ${{ inputs.base-ref }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_GATE: ${{ inputs.gate }}
        INPUT_REQUIRE: ${{ inputs.require }}
        INPUT_RULES: ${{ inputs.rules }}
        INPUT_SUITE: ${{ inputs.suite }}
      run: '"$GITHUB_ACTION_PATH/.github/steps/judge"'
    - uses: actions/upload-artifact@v7
      if: ${{ !cancelled() && inputs.artifact != '' && steps.judge.outputs.results != '' }}
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.judge.outputs.results }}
        overwrite: true
