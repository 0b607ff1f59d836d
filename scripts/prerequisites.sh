# shellcheck shell=bash
# Installs the system packages that are missing: with apt on Debian, with Homebrew on macOS.

has() { command -v "$1" >/dev/null 2>&1; }

fail() {
  printf 'error: %s\nhint: %s\n' "$1" "$2" >&2
  exit 1
}

# Each argument is PROGRAM:PACKAGE.
need() {
  local missing=() pair sudo=()
  for pair in "$@"; do
    PATH="$PATH:/usr/sbin:/sbin" has "${pair%%:*}" || missing+=("${pair#*:}")
  done
  [ "${#missing[@]}" -gt 0 ] || return 0
  echo "Installing ${missing[*]}" >&2
  if has apt-get; then
    if [ "$(id -u)" != 0 ]; then
      has sudo || fail "${missing[*]} must be installed." "As root, run: apt-get install ${missing[*]}"
      sudo=(sudo)
    fi
    "${sudo[@]}" apt-get update -qq >&2
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq --no-install-recommends ca-certificates "${missing[@]}" >&2
  elif has brew; then
    brew install "${missing[@]}" >&2
  else
    fail "Neither apt nor Homebrew is here to install ${missing[*]}." "Install them, then run this again."
  fi
}

need_build_tools() {
  has cargo || fail "Rust is not installed." "Get 1.95 or later from https://rustup.rs"
  has npm || fail "Node is not installed." "Get 20.19 or later from https://nodejs.org"
  if [ "$(uname)" != Darwin ]; then
    need git:git cc:build-essential make:build-essential bwrap:bubblewrap
  elif ! xcode-select -p >/dev/null 2>&1; then
    xcode-select --install
    fail "Apple's command line tools are being installed." "Run this again when that is done."
  fi
}
