# Both need `plugplan` on the PATH. See docs/config-in-git.md.
- id: plugplan-config
  name: Check the OpenClaw config
  description: Give the config's path, --release and the other flags in `args`. It also runs when an included file changes.
  entry: plugplan check --quiet
  args: [openclaw.json, --assume-env]
  language: system
  pass_filenames: false
  files: \.json5?$
- id: plugplan-plugin
  name: Check the plugins
  description: Checks the folder of each manifest that has changed.
  entry: plugplan check --quiet --deny-warnings
  language: system
  files: (^|/)openclaw\.plugin\.json$
