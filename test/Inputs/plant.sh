#!/bin/sh
# Runs a compiler with PLANTED as 1 under `gridfold cc`, and as 0 elsewhere. A kernel that acts on
# that stands in for a miscompile.
if [ -n "$GRIDFOLD_EXCHANGE" ]; then
  exec "$@" -DPLANTED=1
fi
exec "$@" -DPLANTED=0
