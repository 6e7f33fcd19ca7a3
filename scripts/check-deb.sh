#!/bin/bash
# Puts a package through its life in a clean Debian 12, which is then thrown away. Usage: check-deb.sh FILE
. "$(dirname "$0")/common.sh"
[ "$(id -u)" = 0 ] || {
	as_root "$0" "$@"
	exit
}

say "making a clean Debian 12"
debian /dev/null --variant=apt --aptopt='APT::Install-Recommends "false"' \
	--customize-hook="upload '$1' /limbus.deb" \
	--customize-hook="upload '$checkout/dist/eye.png' /eye.png" \
	--customize-hook="upload '$checkout/scripts/debian/life.sh' /life.sh" \
	--chrooted-customize-hook='bash /life.sh'
say "the package passed"
