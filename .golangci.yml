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
        # Imports go one way, down the table in docs/architecture.md.
        report:
          files: ["**/internal/report/**", "!$test", "!**/reference-operator/**"]
          deny:
            - {pkg: github.com/hookproof/hookproof/internal/command, desc: imports go one way}
        operator:
          files: ["**/internal/operator/**", "!$test", "!**/reference-operator/**"]
          deny:
            - {pkg: github.com/hookproof/hookproof/internal/command, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/report, desc: imports go one way}
        judge:
          files: ["**/internal/judge/**", "!$test", "!**/reference-operator/**"]
          deny:
            - {pkg: github.com/hookproof/hookproof/internal/command, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/report, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/operator, desc: imports go one way}
        explore:
          files: ["**/internal/explore/**", "!$test", "!**/reference-operator/**"]
          deny:
            - {pkg: github.com/hookproof/hookproof/internal/command, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/report, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/operator, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/judge, desc: imports go one way}
        observe:
          files: ["**/internal/observe/**", "!$test", "!**/reference-operator/**"]
          deny:
            - {pkg: github.com/hookproof/hookproof/internal/command, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/report, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/operator, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/judge, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/explore, desc: imports go one way}
        platform:
          files: ["**/internal/platform/**", "!$test", "!**/reference-operator/**"]
          deny:
            - {pkg: github.com/hookproof/hookproof/internal/command, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/report, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/operator, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/judge, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/explore, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/observe, desc: imports go one way}
        model:
          files: ["**/internal/model/**", "!$test", "!**/reference-operator/**"]
          deny:
            - {pkg: github.com/hookproof/hookproof/internal/command, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/report, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/operator, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/judge, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/explore, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/observe, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/platform, desc: imports go one way}
        host:
          files: ["**/internal/host/**", "!$test", "!**/reference-operator/**"]
          deny:
            - {pkg: github.com/hookproof/hookproof/internal/command, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/report, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/operator, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/judge, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/explore, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/observe, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/platform, desc: imports go one way}
            - {pkg: github.com/hookproof/hookproof/internal/model, desc: imports go one way}
        parts:
          files: ["**/internal/command/lint/**", "**/internal/operator/*/**", "!$test"]
          deny:
            - {pkg: github.com/hookproof/hookproof/internal/operator$, desc: only a run needs the whole operator}
    errcheck:
      # Closing what was only read cannot lose anything; writers' Close is checked where it is called.
      exclude-functions: ["(*os.File).Close", "(io.ReadCloser).Close", "(io.Closer).Close", "(*archive/zip.ReadCloser).Close"]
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
