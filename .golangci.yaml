version: "2"
run:
  tests: true
  build-tags: [system]
  timeout: 15m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - gosec
    - intrange
    - loggercheck
    - misspell
    - modernize
    - nilerr
    - nilnil
    - noctx
    - nolintlint
    - revive
    - thelper
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      # Imports run one way: cmd, plugin, pkg, staging.
      rules:
        everything:
          deny:
            - {pkg: k8s.io/kubernetes, desc: it is not a library}
        product:
          files: ["**/cmd/**", "**/plugin/**", "**/pkg/**", "**/staging/**", "!$test"]
          deny:
            - {pkg: sigs.k8s.io/controller-runtime, desc: the kit in staging/ does its job}
            - {pkg: github.com/reeve-k8s/reeve/test, desc: the product does not import its tests}
        staging:
          files: ["**/staging/**"]
          deny:
            - {pkg: github.com/reeve-k8s/reeve/cmd, desc: the kit knows no particular controller}
            - {pkg: github.com/reeve-k8s/reeve/plugin, desc: the kit knows no particular controller}
            - {pkg: github.com/reeve-k8s/reeve/pkg, desc: the kit knows no particular controller}
        pkg:
          files: ["**/pkg/**"]
          deny:
            - {pkg: github.com/reeve-k8s/reeve/cmd, desc: imports run from cmd to pkg}
            - {pkg: github.com/reeve-k8s/reeve/plugin, desc: declare an interface for the plugin to implement}
            - {pkg: github.com/reeve-k8s/reeve/staging/manager, desc: the context stops at the start function}
        # A controller that has subpackages is left out here, and gets a rule like the next.
        controllers:
          files: ["**/pkg/**", "!**/pkg/controller/noderepair/**", "!**/pkg/controller/certificates/**"]
          deny:
            - &sibling {pkg: github.com/reeve-k8s/reeve/pkg/controller, desc: move what two controllers need down a level}
        noderepair:
          files: ["**/pkg/controller/noderepair/**"]
          list-mode: lax
          allow: [github.com/reeve-k8s/reeve/pkg/controller/noderepair/]
          deny: [*sibling]
        certificates:
          files: ["**/pkg/controller/certificates/**"]
          list-mode: lax
          allow: [github.com/reeve-k8s/reeve/pkg/controller/certificates]
          deny: [*sibling]
        plugin:
          files: ["**/plugin/**"]
          deny:
            - {pkg: github.com/reeve-k8s/reeve/cmd, desc: imports run from cmd to plugin}
    errcheck:
      exclude-functions:
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (*os.File).Close
        - (*io.PipeWriter).Close
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^time\.Sleep$', msg: wait on a condition or use AddAfter}
        - {pattern: '^testing\.(T|B|TB|common)\.Skip', msg: a test whose prerequisite is missing must fail}
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # Tests run programs and read files that they made, with seeded randomness.
      - {path: '(^test/|_test\.go$)', linters: [gosec], text: 'G(115|204|304|404|70[0-9])'}
      # Endpoints are deprecated, and still have to be kept.
      - {path: '/endpoints[/_]|mirroring|/intern/', linters: [staticcheck], text: 'SA1019: .*Endpoint'}
      # Lines are held to 120 columns in these folders. Add a folder when you rework it.
      - linters: [golines]
        path-except: '^(staging|cmd/reeve-controller-manager|hack/generator|pkg/controller/(bootstrap|certificates|clusterroleaggregation|endpointslicemirroring|resourcequota|serviceaccount/\w+|servicecidrs|storageversion\w+|validating\w+|cronjob|daemonset|deployment|disruption|garbagecollector|job|pod(autoscaler|groupprotection)|replicaset|statefulset|ttl\w*)|pkg/controller/(device|volume)|pkg/internal/(devices|gauges|update|volumes|backends|cronslot|owned|podcontrol|podtemplate|revisions))/'
      - {path: '_test\.go$', linters: [golines]}
formatters:
  enable: [gci, gofmt, golines]
  settings:
    golines:
      max-len: 120
      tab-len: 1
      reformat-tags: false
    gci:
      sections: [standard, default, localmodule]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
