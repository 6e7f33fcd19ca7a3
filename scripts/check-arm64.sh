#!/bin/bash
# Runs "go test ARG..." on an emulated Cortex-A72, the Raspberry Pi 4's core. Call it through arm64.sh.
. "$(dirname "$0")/common.sh"
cd "$checkout"

[ -n "${SYSROOT:-}" ] || die 'this machine is arm64 already: run "make test"'
need qemu-user

# Tests start arm64 programs too, so the kernel must hand those to the emulator. Where it is not set up to,
# Linux 6.7 and later can be for a namespace alone, which leaves the machine as it was.
if [ ! -e /proc/sys/fs/binfmt_misc/qemu-aarch64 ]; then
	magic='\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
	mask='\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'
	# shellcheck disable=SC2016 # the inner shell expands them
	exec unshare --user --map-root-user --mount sh -ec '
		mount -t binfmt_misc none /proc/sys/fs/binfmt_misc || { echo "install qemu-user-binfmt, then try again"; exit 1; }
		printf %s "$0" >/proc/sys/fs/binfmt_misc/register
		exec unshare --user --map-user=1000 --map-group=1000 "$@"' \
		":qemu-aarch64:M::$magic:$mask:$(command -v qemu-aarch64):" "$0" "$@"
fi

export QEMU_CPU=cortex-a72 QEMU_LD_PREFIX=$SYSROOT GST_REGISTRY_FORK=no
export LD_LIBRARY_PATH=$checkout/dist/arm64/lib/limbus
export LIMBUS_BINARY=$checkout/dist/arm64/bin/limbus LIMBUS_OTHER_BINARY=$checkout/bin/limbus
export CHROMIUM=none # The browser tests skip: the pages do not depend on the processor.
exec go test -timeout 6h "$@"
