# What each script here starts with. It runs in an empty folder, and its argument is the path of the program.
set -euo pipefail
export beaver=$1

fail() {
  echo "expected $1, got $2" >&2
  exit 1
}

# npy FILE TYPE SHAPE BYTES writes an array as numpy.save does.
npy() {
  printf '\x93NUMPY\x01\x00\x76\x00%-117s\n%b' "{'descr': '$2', 'fortran_order': False, 'shape': $3, }" "$4" >"$1"
}
