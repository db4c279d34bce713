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
          # The oldest Ubuntu, as a build runs on no older glibc than its own.
          - { platform: linux-x64, runner: ubuntu-22.04 }
          - { platform: linux-arm64, runner: ubuntu-22.04-arm }
          - { platform: darwin-arm64, runner: macos-14 }
          - { platform: win32-x64, runner: windows-2022 }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      RUSTUP_TOOLCHAIN: 1.95.0
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node --print 'require("./planner/node/package.json").version')"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Build
        working-directory: planner/node
        run: |
          npm ci --ignore-scripts
          npm run build -- --release --locked
          node scripts/split.mjs ../../target/npm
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
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: target/npm/plugplan-${{ matrix.platform }}-*.tgz
          if-no-files-found: error
      # The JavaScript is the same everywhere, so one platform hands it in.
      - uses: actions/upload-artifact@v4
        if: matrix.platform == 'linux-x64'
        with:
          name: plugplan
          path: target/npm/plugplan-[0-9]*.tgz
          if-no-files-found: error
