- id: dogudana-audit
  name: Audit tool definitions
  description: Checks the tools in each matching file by itself. A shelf file's servers are started.
  entry: dogudana audit --each
  language: python
  files: '(^|/)(shelf\.toml|[^/]*tools\.(json|jsonc|ya?ml))$'
  require_serial: true
