version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        - os.RemoveAll
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: indent-error-flow
          disabled: true
        - name: superfluous-else
          disabled: true
  exclusions:
    generated: strict
    rules:
      # The few that can lose data, on files being written, are checked all the same.
      - linters: [errcheck]
        text: Error return value of `.*\.Close` is not checked

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
