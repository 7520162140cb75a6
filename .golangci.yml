version: "2"
run:
  build-tags: [e2e, cluster, browser]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nilnesserr, revive, unconvert, unparam]
  settings:
    depguard:
      rules:
        black-box:
          files: ["!**/reference-operator/**"]
          deny:
            - pkg: github.com/hookproof/hookproof/reference-operator
              desc: the harness tests every operator from outside
    errcheck:
      # Closing what was only read cannot lose anything; writers' Close is checked where it is called.
      exclude-functions: ["(*os.File).Close", "(io.ReadCloser).Close", "(io.Closer).Close"]
    staticcheck:
      # ST1005 wants errors in lower case, and these begin with kinds such as Secret.
      checks: [all, -ST1005]
    revive:
      rules:
        - name: context-as-argument
        - name: exported
        - name: package-comments
        - name: unused-parameter
formatters:
  enable: [gofmt]
