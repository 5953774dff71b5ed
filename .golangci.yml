version: "2"

run:
  timeout: 15m
  build-tags: [deploy]
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        edge:
          files: ["${config-path}/edge/**"]
          deny:
            - pkg: pipit/control
              desc: the edge reaches control over HTTP; what both need goes in shared
            - pkg: github.com/jackc/pgx
              desc: an edge holds no database credentials
        control:
          files: ["${config-path}/control/**"]
          deny:
            - pkg: pipit/edge
              desc: control reaches edges through the feed; what both need goes in shared
        capabilities:
          files: ["${config-path}/control/internal/**", "!${config-path}/control/internal/web/**", "!$test"]
          deny:
            - pkg: pipit/control/internal/web
              desc: a surface calls a capability, never the reverse
        servers:
          files: ["${config-path}/control/internal/**", "!${config-path}/control/internal/cli/**", "!$test"]
          deny:
            - pkg: pipit/control/internal/cli
              desc: only commands use cli
        surfaces:
          files: ["${config-path}/control/internal/web/**", "!$test"]
          deny:
            - pkg: github.com/jackc/pgx
              desc: a surface decodes, calls a use case and encodes
        plumbing:
          files: ["${config-path}/control/internal/plumbing/**", "${config-path}/control/internal/postgres/*", "!$test"]
          list-mode: lax
          allow: [pipit/control/internal/plumbing, pipit/control/internal/postgres]
          deny:
            - pkg: pipit/control
              desc: plumbing knows nothing of links
        shared:
          files: ["${config-path}/shared/**"]
          deny:
            - pkg: pipit/control
              desc: imports point from control to shared
            - pkg: pipit/edge
              desc: imports point from the edge to shared
            - pkg: github.com/jackc/pgx
              desc: the edge imports shared, and holds no database credentials
    lll:
      line-length: 120
      tab-width: 4
    misspell:
      locale: UK
      # Comments only: names and strings follow HTTP, CSS and SQL, which spell the American way.
      mode: restricted
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      # The limit is for the programs' source. A struct tag and the first line of a command's help cannot be broken.
      - {linters: [lll], path: "^bench/|_test\\.go$"}
      - {linters: [lll], source: "`[a-z]+:\""}
      - {linters: [lll], path: ^control/cmd/, source: "^\\s*return `"}

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [pipit]
