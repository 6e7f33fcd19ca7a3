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
    staticcheck:
      checks: [all, -QF1*, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022] # the default, less its optional rewrites
    nolintlint:
      allow-unused: true
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - path: _test\.go
        linters: [gosec]
      - path: _test\.go
        linters: [errcheck]
        text: \.Close` is not checked

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
