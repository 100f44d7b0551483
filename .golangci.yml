version: "2"
run:
  build-tags: [compat]
linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - depguard
    - errorlint
    - gocritic
    - gosec
    - misspell
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    gosec:
      # Reading, writing and running what the caller names is the product's job, and plugin files are not secret.
      excludes: [G104, G115, G204, G301, G302, G304, G306]
    # Imports point one way. docs/design.md has the map.
    depguard:
      rules:
        laptop:
          files: ["!$test", "**/client/**", "**/cmd/orrery/**", "**/internal/{cli,cardview,plugintools,lint,upload,checkout,cijob}/**"]
          deny: &server
            - pkg: github.com/jackc
            - pkg: github.com/go-chi
            - pkg: github.com/prometheus
            - pkg: orrery.internal/orrery/internal/api
            - pkg: orrery.internal/orrery/internal/auth
            - pkg: orrery.internal/orrery/internal/catalog
            - pkg: orrery.internal/orrery/internal/mirror
            - pkg: orrery.internal/orrery/internal/registry
            - pkg: orrery.internal/orrery/internal/server
            - pkg: orrery.internal/orrery/internal/store
        shared:
          files: ["!$test", "**/internal/{bundle,folder,gitpack,ident,limit,manifest,marketplace,plugin,release,signing,source,version,vfs,wire}/**"]
          deny: *server
        no-git:
          files: ["!$test", "**/client/*.go", "**/internal/{bundle,folder,manifest,marketplace,plugin,release,signing,wire}/**"]
          deny:
            - pkg: github.com/go-git
            - pkg: orrery.internal/orrery/internal/gitpack
            - pkg: orrery.internal/orrery/internal/source
        no-io:
          files: ["!$test", "**/client/card/**", "**/internal/{manifest,marketplace,plugin,release,signing}/**"]
          deny:
            - pkg: os
            - pkg: net/http
        card:
          files: ["!$test", "**/client/card/**"]
          allow: [$gostd]
        sql:
          files: ["!$test", "!**/internal/{store,localpg,pgtest}/**"]
          deny:
            - pkg: github.com/jackc
              desc: all SQL is in package store
        http:
          files: ["!$test", "**/internal/api/**", "**/web/**"]
          deny:
            - pkg: orrery.internal/orrery/internal/store
              desc: handlers go through catalog and registry, which decide access
  exclusions:
    presets: [comments, std-error-handling]
    rules:
      # Tests use seeded randomness, and hold made-up secrets.
      - path: _test\.go|internal/(git|pg|server|client)test/
        linters: [gosec]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [orrery.internal/orrery]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
