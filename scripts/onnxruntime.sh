#!/bin/bash
# Puts ONNX Runtime's shared library at FILE. Usage: onnxruntime.sh amd64|arm64 FILE
#
# Microsoft's npm package holds the library for both architectures; npm itself is not needed.
# On a machine with no network, set ONNXRUNTIME_TARBALL to a copy of that package.
. "$(dirname "$0")/common.sh"

# Later releases contain a telemetry upload address, and a door must not call home.
version=1.24.3
sha256=aa1bb5fa261ea68de05dd53efbba210cd7adf2d2850f4c3a201054c74cc78040
name=onnxruntime-node-$version.tgz
tarball=${ONNXRUNTIME_TARBALL:-$cache/$name}

case $1 in
amd64) arch=x64 ;;
arm64) arch=arm64 ;;
*) die "Limbus runs on 64-bit Linux, amd64 or arm64, and not on $1" ;;
esac

intact() { echo "$sha256  $1" | sha256sum --check --status 2>/dev/null; }

download() {
	local registry=${npm_config_registry:-${NPM_CONFIG_REGISTRY:-}}
	registry=${registry:-$(npm config get registry 2>/dev/null || echo https://registry.npmjs.org)}
	need curl ca-certificates
	say "downloading ONNX Runtime $version (86 MB) to $cache"
	mkdir -p "$cache"
	part=$(mktemp "$tarball.XXXXXX")
	trap 'rm -f "$part"' EXIT
	curl --fail --silent --show-error --location --retry 3 --output "$part" "${registry%/}/onnxruntime-node/-/$name"
	intact "$part" || die "the download of $name does not have the checksum $sha256"
	mv "$part" "$tarball"
}

if ! intact "$tarball"; then
	[ -z "${ONNXRUNTIME_TARBALL:-}" ] || die "$tarball is not $name with the checksum $sha256"
	download
fi
mkdir -p "$(dirname "$2")"
tar -xzOf "$tarball" "package/bin/napi-v6/linux/$arch/libonnxruntime.so.1" >"$2.part"
mv "$2.part" "$2"
