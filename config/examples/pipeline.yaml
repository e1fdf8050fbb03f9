# yaml-language-server: $schema=../job.schema.json
#
# A pipeline, which hands a file and a value from stage to stage.
#
#   drover jobs plan config/examples/pipeline.yaml
#   drover run config/examples/pipeline.yaml -p TARGET=production --approve deploy
description: Builds a script, tests it in each shell, and deploys it.
parameters:
  TARGET: {choices: [nowhere, production], description: Where to deploy}
timeout: 10m
stages:
  - name: build
    steps:
      - sh: |
          mkdir -p dist
          echo 'echo "hello from $0"' > dist/hello
          echo "VERSION=1.$BUILD_NUMBER" >> "$STAGE_OUTPUT"
    artifacts: [dist]
    outputs: [VERSION]
  - name: test
    matrix: {SHELL_NAME: [sh, bash]}
    steps:
      - name: greet
        sh: |
          "$SHELL_NAME" dist/hello
          echo '<testsuite><testcase classname="hello" name="greets"/></testsuite>' > report.xml
    tests: [report.xml]
  - name: deploy
    when: TARGET != "nowhere"
    approval: Deploy ${VERSION} to ${TARGET}?
    lock: deploy-${TARGET}
    steps:
      - sh: echo "Deploying $VERSION to $TARGET."
