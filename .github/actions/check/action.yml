name: plugplan
description: Checks an OpenClaw config or plugin, and annotates the lines that are at fault.
inputs:
  path:
    description: The config file, or a plugin's folder.
    default: openclaw.json
  release:
    description: The release of OpenClaw, such as 2026.9.6. For a plugin, also a range or `all`.
    default: ""
  args:
    description: Further flags, such as --assume-env, --plugin and --map, with spaces or line ends between them.
    default: ""
  base:
    description: For a config, the commit to compare with. The job fails if the change breaks something.
    default: ${{ github.event.pull_request.base.sha }}
runs:
  using: composite
  steps:
    - uses: actions/cache@v5
      with:
        path: ~/.cache/plugplan/fetched-*
        key: plugplan-${{ runner.os }}-${{ inputs.release }}-${{ hashFiles(inputs.path) }}
        restore-keys: plugplan-${{ runner.os }}-${{ inputs.release }}-
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/run"'
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_RELEASE: ${{ inputs.release }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_BASE: ${{ inputs.base }}
