version: "2"
run:
  tests: true
  timeout: 20m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, intrange, misspell, modernize, nolintlint, unconvert, usestdlibvars, wastedassign]
  exclusions:
    # Close, Flush, Remove and prints to a terminal have no useful error; those that do are checked.
    presets: [std-error-handling]
