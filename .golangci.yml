version: "2"

linters:
  default: standard
  disable:
    - govet # .ci/run runs go vet itself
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
    misspell:
      ignore-rules: [mosquitto]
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
      # A handler returns an error whether or not it can fail.
      - linters: [unparam]
        source: \(\w+ \*app\.Tx, .*error\) \{
        text: \(error\) is always nil
      # A handler that defers its reply names the reply's type all the same.
      - linters: [unparam]
        source: \(\w+ \*app\.Tx, .*\) \(\*\w+, error\) \{
        text: result 0 .* is always nil

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
