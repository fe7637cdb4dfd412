#!/bin/sh
# Prints the folder that holds kube-apiserver, kube-controller-manager, etcd and kubectl, getting them if need be.
#
# It takes KUBEBUILDER_ASSETS if that has all four, else conda-forge's builds where micromamba exists, else builds
# them from the Go modules pinned in hack/tools/control-plane. CONTROL_PLANE_FROM=conda or =source picks the route.
# What it gets is kept under CONTROL_PLANE_CACHE, by default in the user's cache folder.
set -eu

module=$(cd "$(dirname "$0")/tools/control-plane" && pwd)
version=$(sed -n 's|.*k8s\.io/kubernetes v\([0-9.]*\).*|\1|p' "$module/go.mod")
cache=${CONTROL_PLANE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/runner-operator/control-plane}

say() { echo "control-plane: $*" >&2; }

complete() {
	for program in kube-apiserver kube-controller-manager etcd kubectl; do
		[ -x "$1/$program" ] || return 1
	done
}

# finish prints the folder and ends the script, if the folder is complete.
finish() {
	if complete "$1"; then
		(cd "$1" && pwd)
		exit 0
	fi
}

from_conda() {
	say "installing Kubernetes $version and etcd from conda-forge"
	micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge \
		"kubernetes-server=$version" "kubernetes-client=$version" etcd
}

from_source() (
	say "building Kubernetes $version and etcd from source: about ten minutes, once"
	cd "$module" || exit
	minor=${version#*.}
	# Without these the programs call themselves v0.0.0.
	ldflags="-s -w"
	for package in k8s.io/component-base/version k8s.io/client-go/pkg/version; do
		ldflags="$ldflags -X $package.gitVersion=v$version -X $package.gitMajor=${version%%.*} -X $package.gitMinor=${minor%.*}"
	done
	export CGO_ENABLED=0 GOWORK=off
	unset GOOS GOARCH
	go build -buildvcs=false -ldflags "$ldflags" -o "$1/bin/" \
		k8s.io/kubernetes/cmd/kube-apiserver k8s.io/kubernetes/cmd/kube-controller-manager k8s.io/kubernetes/cmd/kubectl &&
		go build -buildvcs=false -ldflags "-s -w" -o "$1/bin/etcd" go.etcd.io/etcd/server/v3
)

# lock waits for other runs. The lock is a link to its holder's process id, so that a killed holder's can be broken.
lock() {
	waited=
	until ln -sn "$$" "$cache/lock" 2>/dev/null; do
		# Only the run that makes the folder may break the lock, or two could break each other's.
		if holder=$(readlink "$cache/lock") && ! kill -0 "$holder" 2>/dev/null && mkdir "$cache/breaking.$holder" 2>/dev/null; then
			[ "$(readlink "$cache/lock")" != "$holder" ] || rm -f "$cache/lock"
			rmdir "$cache/breaking.$holder"
			continue
		fi
		[ -n "$waited" ] || say "waiting for another run, which holds $cache/lock"
		waited=yes
		sleep 1
	done
	trap 'rm -rf "$cache/lock" "$work"' EXIT
	trap 'exit 130' HUP INT TERM
	for folder in "$cache"/files.*; do
		complete "$folder/root/bin" || rm -rf "$folder"
	done
}

# fetch fills a folder of its own and links to it only once it is whole, so nobody sees half a control plane.
fetch() {
	finish "$cache/$version-$1/bin"
	work=$(mktemp -d "$cache/files.XXXXXX")
	if "from_$1" "$work/root" >&2 && complete "$work/root/bin"; then
		kept=$work
		work=
		ln -sfn "${kept##*/}/root" "$cache/$version-$1"
		finish "$cache/$version-$1/bin"
	fi
	rm -rf "$work"
	say "the $1 route failed"
}

case ${CONTROL_PLANE_FROM:-} in
conda | source) routes=$CONTROL_PLANE_FROM ;;
"")
	if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
		finish "$KUBEBUILDER_ASSETS"
		say "KUBEBUILDER_ASSETS lacks one of kube-apiserver, kube-controller-manager, etcd and kubectl: looking elsewhere"
	fi
	routes=source
	if command -v micromamba >/dev/null; then routes="conda source"; fi
	;;
*)
	say "CONTROL_PLANE_FROM is \"$CONTROL_PLANE_FROM\": set it to conda or source, or unset it"
	exit 2
	;;
esac

for route in $routes; do finish "$cache/$version-$route/bin"; done
if ! mkdir -p "$cache" || [ ! -w "$cache" ]; then
	say "cannot write to $cache: set CONTROL_PLANE_CACHE to another folder"
	exit 1
fi
cache=$(cd "$cache" && pwd)
work=
lock
for route in $routes; do fetch "$route"; done
say "no control plane: fix the error above, or point KUBEBUILDER_ASSETS at a folder with the four programs"
exit 1
