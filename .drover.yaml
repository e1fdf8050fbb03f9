# drover's own pipeline, for an agent on Debian 12 whose user is root or may use sudo. A job takes
# it with `source: {url: …, file: .drover.yaml}`.
workspace: shared
stages:
  - name: build
    steps:
      - sh: tools/dev/install-packages build examples tests lint
      - sh: tools/dev/build
  - name: test
    steps:
      - sh: tools/test --output-junit ctest.xml
    tests: [build/ctest.xml]
  - name: lint
    run_on: always
    steps:
      - sh: tools/dev/lint
