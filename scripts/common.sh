# shellcheck shell=bash
# What the other scripts share. Source it; do not run it.
set -euo pipefail

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${LIMBUS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/limbus}
export checkout cache

say() { echo "==> $*" >&2; }

die() {
	echo "error: $*" >&2
	exit 1
}

# as_root COMMAND... uses sudo only for a user who is not root.
as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif command -v sudo >/dev/null; then
		say "using sudo for: $*"
		sudo "$@"
	else
		die "there is no sudo here; run this as root, then try again: $*"
	fi
}

# need PACKAGE... installs the Debian packages that are missing.
need() {
	if ! command -v dpkg-query >/dev/null; then
		say "not a Debian system: assuming that it has its own equivalents of $*"
		return
	fi
	local package missing=()
	for package; do
		[[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	say "installing Debian packages: ${missing[*]}"
	as_root apt-get -qq update >&2
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends "${missing[@]}" >&2
}

# go_tool PACKAGE VERSION builds a Go program once, and prints its path.
go_tool() {
	local dir=$cache/tools/${1##*/}-$2
	if [ ! -x "$dir/${1##*/}" ]; then
		say "building ${1##*/} $2"
		env -u GOARCH -u CC -u CXX GOFLAGS= CGO_ENABLED=0 GOBIN="$dir" go install "$1@$2" >&2 || exit
	fi
	echo "$dir/${1##*/}"
}
