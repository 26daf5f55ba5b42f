name: Toolchain
description: Selects the Rust that results/baseline.json was made with, and restores built dependencies.

runs:
  using: composite
  steps:
    - name: Install Rust
      shell: bash
      env:
        VERSION: 1.95.0
      run: |
        rustup toolchain install "$VERSION" --profile minimal --component rustfmt,clippy --no-self-update
        echo "RUSTUP_TOOLCHAIN=$VERSION" >>"$GITHUB_ENV"
    # It keeps third-party crates only, so no result or program of an earlier run comes back.
    - uses: Swatinem/rust-cache@v2
