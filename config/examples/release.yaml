# yaml-language-server: $schema=../job.schema.json
#
# A job in YAML, which packs a release.
#
#   drover run config/examples/release.yaml -p VERSION=1.20
parameters:
  VERSION: 1.10  # Text, so its zero stays.
  SIGN: no       # And so is this.
timeout: 5 minutes
clean: true
log:
  limit: 10 MB
steps:
  - sh: |
      mkdir "herd-$VERSION"
      cat > "herd-$VERSION/NOTES" <<END
      Herd $VERSION
      Signed: $SIGN
      END
      tar -czf "herd-$VERSION.tar.gz" "herd-$VERSION"
  - sh: tar -xOzf "herd-$VERSION.tar.gz"
finally:
  - sh: echo "The result is $BUILD_RESULT."
