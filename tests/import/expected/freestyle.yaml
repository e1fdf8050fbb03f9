# To do:
# - set the secret GIT_CREDENTIALS to the USER:PASSWORD, token or private key of Jenkins's credential "in the URL https://git.example.org/site.git"
# - set the secret PIN to the value of the parameter "PIN"
# - add the tool M3
# - have an agent that matches linux && !arm
# Unlike in Jenkins:
# - its token for remote builds is not carried over; `drover tokens create --jobs` makes one
# - artifacts that are missing don't fail the build
# - notifications have drover's own words, and no attachments
description: Builds the site
source:
  url: https://git.example.org/site.git
  branches: main
  credentials: GIT_CREDENTIALS
labels: linux && !arm
parameters:
  TARGET: dist
tools: [M3]
secrets: [PIN]
keep: {builds: 50}
max_concurrent: 1
timeout: 30m
steps:
  - sh: |
      ./configure
      make "$TARGET"
  - sh: mvn -B "-DTARGET=$TARGET" "-Da=b c" clean verify
artifacts: [dist/*.tar.gz, NEWS]
notify: [{on: [failure, unstable, fixed], email: [team@example.org]}]
