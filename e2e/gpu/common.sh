#!/usr/bin/env bash
# What the checks share.
set -euo pipefail

export KERNELS=$BUNDLE/programs/kernels.ptx
CASES=$BUNDLE/programs/cases
status=0

# gate [FLAG...] -- COMMAND...
gate() { "$VGPU" exec --driver "$DRIVER" "$@"; }

# expect DESCRIPTION CONDITION: the condition is in awk's arithmetic. A miss fails `finish`.
expect() {
  if awk "BEGIN { exit !($2) }"; then echo "$1"; else echo "MISSED $1: $2"; status=1; fi
}

# figure FORMAT EXPRESSION
figure() { awk "BEGIN { printf \"$1\", $2 }"; }

finish() { exit "$status"; }

# busy [FLAG...]: kernels each second of a tenant, through the gate if there are flags.
busy() {
  if (($#)); then gate "$@" -- "$CASES" tenant "$KERNELS"; else "$CASES" tenant "$KERNELS"; fi
}
