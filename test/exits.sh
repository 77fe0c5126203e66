#!/usr/bin/env bash
# `%exits N COMMAND...` in a test: succeeds only if the command exits with status N. Its streams are
# the command's own, so it can be redirected and piped.
wanted=$1
shift
"$@"
status=$?
if [[ $status != "$wanted" ]]; then
  echo "exits: the status is $status, and not $wanted: $*" >&2
  exit 1
fi
