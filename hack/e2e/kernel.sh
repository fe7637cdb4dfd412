#!/usr/bin/env bash
# Writes Debian 13's kernel for virtual machines to the given file.
set -euo pipefail

kernel=$1
trap 'rm -rf "$kernel.tree"' EXIT

mmdebstrap --variant=extract --include=linux-image-cloud-amd64 \
	trixie "$kernel.tree" "deb ${E2E_DEBIAN_MIRROR:-http://deb.debian.org/debian} trixie main"
mv "$kernel".tree/boot/vmlinuz-* "$kernel"
