version: "2"

run:
  build-tags: [gocv_specific_modules, gocv_videoio, gocv_features2d]
  allow-parallel-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - gosec
    - intrange
    - nilerr
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    gosec:
      excludes:
        - G104 # errcheck's job
        - G115 # pixels and bit fields are narrowed on purpose throughout
        - G404 # seeded generators draw synthetic eyes; secrets and challenges use crypto/rand
        - G602 # cannot follow loop bounds
        # Files and programs that the operator names are what the commands work on.
        - G204
        - G304
        - G702
        - G703
    nolintlint:
      allow-unused: true
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - path: _test\.go
        linters: [gosec]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
