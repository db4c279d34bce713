# Builds the npm packages for each platform, and keeps them as the artifacts of the run.
# It publishes nothing; docs/releasing.md has the steps that follow.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x64, runner: ubuntu-24.04 }
          - { platform: linux-arm64, runner: ubuntu-24.04-arm }
          - { platform: darwin-arm64, runner: macos-26 }
          - { platform: darwin-x64, runner: macos-26-intel }
          - { platform: win32-x64, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      RUSTUP_TOOLCHAIN: 1.95.0
      PLUGPLAN_BINARY: ${{ github.workspace }}/target/npm/native/plugplan${{ matrix.platform == 'win32-x64' && '.exe' || '' }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node --print 'require("./planner/node/package.json").version')"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Install what links Linux programs without the runner's C library
        if: runner.os == 'Linux'
        run: |
          rustup target add "$(uname -m)-unknown-linux-musl"
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install --requirement .ci/zig.txt
          echo "$RUNNER_TEMP/zig/bin" >>"$GITHUB_PATH"
      - name: Build
        working-directory: planner/node
        run: |
          npm ci --ignore-scripts
          npm run build -- --release --locked --portable
          node scripts/split.mjs ../../target/npm
      - name: Check the recorded cases with the command that was built
        run: cargo run --locked --package plugplan-cases -- check "$PLUGPLAN_BINARY"
      - name: Pack
        working-directory: target/npm
        run: npm pack ./plugplan ./native
      - name: Install the packages in an empty folder, and plan the demo with the command and the library
        run: |
          mkdir target/trial
          cd target/trial
          echo '{}' >package.json
          npm install --offline --ignore-scripts ../npm/*.tgz
          npx --no plugplan plan startup --host-dir ../../fixtures/openclaw/host --home ../../fixtures/openclaw/home
          node --eval 'require("plugplan").open({ hostDir: "../../fixtures/openclaw/host" }).why("browser")'
      - name: Pack the OpenClaw plugin, which holds this platform's command
        working-directory: planner/gateway
        run: |
          npm ci --ignore-scripts
          mv "$(npm pack --silent | tail -n 1)" ../../target/npm/plugplan-${{ matrix.platform }}-openclaw-plugin.tgz
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.platform }}
          path: target/npm/plugplan-${{ matrix.platform }}-*.tgz
          if-no-files-found: error
      # The JavaScript is the same everywhere, so one platform hands it in.
      - uses: actions/upload-artifact@v6
        if: matrix.platform == 'linux-x64'
        with:
          name: plugplan
          path: target/npm/plugplan-[0-9]*.tgz
          if-no-files-found: error
