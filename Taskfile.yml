version: "3"

vars:
  LINTER: github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
  VERSION: {sh: git describe --tags --always --dirty}

tasks:
  generate:
    desc: Turn the templ components into Go
    cmds:
      - go tool templ fmt views
      - go tool templ generate

  lint:
    desc: Run go vet and golangci-lint, on tests too
    cmds:
      - go vet ./...
      - go run {{.LINTER}} run

  test:
    desc: Run every test
    cmd: go test ./...

  build:
    desc: Build ./transport
    cmd: go build -ldflags "-X transport/internal/cli.version={{.VERSION}}" .

  bench:
    desc: Take the figures of docs/performance.md; BENCH=NAME picks some benchmarks, RUNS=N repeats each, POINTS=N sets the size
    cmd: go test ./test/bench -run '^$' -bench '{{.BENCH | default "."}}' -benchtime {{.RUNS | default 3}}x -timeout 2h -points {{.POINTS | default 250000}}

  fuzz:
    desc: Fuzz the readers of bundles and folders, the key syntax, the search for ids in texts and the YAML loaders; TIME=1m sets how long each
    cmds:
      - for: [bundle:FuzzFile, bundle:FuzzContent, bundle:FuzzContentUnderRules, embedded:FuzzPath, entity:FuzzKey, catalog:FuzzCatalog, plan:FuzzChoices, folder:FuzzRead, folder:FuzzValue]
        cmd: go test ./internal/{{index (splitList ":" .ITEM) 0}} -run '^$' -fuzz '^{{index (splitList ":" .ITEM) 1}}$' -fuzztime {{.TIME | default "1m"}}

  screenshots:
    desc: Take the manual's screenshots anew
    cmds:
      - mkdir -p dist/screenshots
      - TRANSPORT_TEST_SCREENSHOTS="$PWD/dist/screenshots" go test ./test/browser -count 1
      - for f in docs/images/*.png; do cp "dist/screenshots/${f##*/}" "$f"; done

  release:
    desc: Build static binaries for Linux and Windows in dist/, with licences and checksums
    cmd: bash .ci/release {{.VERSION}}
