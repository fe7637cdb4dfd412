#!/usr/bin/env bash
# Writes the root file system of the runner that has sudo, apt and BuildKit's client to the given tar file.
# It is Debian 12, whose apt ignores SSL_CERT_FILE as that of GitHub's Ubuntu does. Docker's clients are Debian 13's.
set -euo pipefail

archive=$1
tree=$archive.tree
mirror=${E2E_DEBIAN_MIRROR:-http://deb.debian.org/debian}
trap 'rm -rf "$tree" "$tree.docker" "$archive.part"' EXIT

mmdebstrap --variant=apt --include=sudo,curl --dpkgopt='path-exclude=/usr/share/'{doc,locale,man}'/*' \
	bookworm "$tree" "deb $mirror bookworm main"
mmdebstrap --variant=extract --include=docker-cli,docker-buildx trixie "$tree.docker" "deb $mirror trixie main"
cp "$tree.docker/usr/bin/docker" "$tree/usr/bin/"
cp -R "$tree.docker/usr/libexec/docker" "$tree/usr/libexec/"

rm -rf "$tree"/dev/* "$tree/etc/apt/sources.list"
tar --create --file "$archive.part" --directory "$tree" .
mv "$archive.part" "$archive"
