version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - gosec
    - lll
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      # These only give back what was read from.
      exclude-functions:
        - (io.Closer).Close
        - (net.Conn).Close
        - (net.Listener).Close
        - (*os.File).Close
        - os.Remove
        - (*database/sql.DB).Close
        - (*database/sql.Conn).Close
        - (*database/sql.Rows).Close
        - (*database/sql.Stmt).Close
        - (*github.com/go-ldap/ldap/v3.Conn).Close
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: '^entity\.Field\.Secret$'
          msg: Ask package secret, which is the one policy for secrets.
    gocognit:
      min-complexity: 35
    gosec:
      excludes:
        - G115 # counts of rows and fields are bounded by the limits
        - G304 # a command opens the files that its user names
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: strict
    rules:
      # Tests have fixed passwords, and start programs.
      - {path: '^test/|_test\.go$', linters: [gosec], text: 'G(101|107|204|404|7\d\d)'}
      # Beside the policy itself, a bundle's header and the catalog's test spell out what is declared.
      - {path: '^internal/(secret/|bundle/header\.go|catalog/catalog_test\.go)', linters: [forbidigo]}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
