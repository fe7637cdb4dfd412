# shellcheck shell=bash
# Installs the programs that the run needs, or names them where it cannot.

kubernetes_packages=(kubernetes=1.34.3 etcd=3.4.16 coredns=1.8.4)
helm_provider=terraform-provider-helm=3.1.2
health_probe_version=v0.4.41
health_probe=$cache/grpc-health-probe-$health_probe_version/grpc-health-probe
debian_archive=$cache/debian-$(cksum <"$root/hack/e2e/debian.sh" | cut -d' ' -f1).tar
sudo_runner_archive=$cache/sudo-runner-$(cksum <"$root/hack/e2e/sudo-runner.sh" | cut -d' ' -f1).tar
vm_kernel=$cache/kernel-$(cksum <"$root/hack/e2e/kernel.sh" | cut -d' ' -f1)
vm_test=TestCgroupV2KeepsContainersInsideTheDaemonsLimits

needs_sudo_runner() { selected TestSudoWorksBehindTheProxyAndCA || selected TestMirrorSampleServesPullsAndBuildKit || selected TestCacheBenchmark; }

update_package_lists() {
	[[ -e $work/apt-update.log ]] || apt-get update >"$work/apt-update.log" 2>&1 || true
}

# need_debian FILE=PACKAGE... takes a command's name or an absolute path as FILE.
need_debian() {
	local pair missing=()
	for pair; do
		command -v "${pair%=*}" >/dev/null || [[ -e ${pair%=*} ]] || missing+=("${pair#*=}")
	done
	((${#missing[@]})) || return 0
	if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
		die "install these Debian packages, or their like, and run again: ${missing[*]}"
	fi
	say "Installing ${missing[*]}"
	update_package_lists
	DEBIAN_FRONTEND=noninteractive logged apt apt-get install --yes --no-install-recommends "${missing[@]}" ||
		die "could not install these Debian packages: ${missing[*]}"
}

# Installing the package would start a service, so it is only unpacked.
need_containerd() {
	! command -v containerd >/dev/null && [[ ! -e $cache/containerd ]] || return 0
	say "Unpacking containerd"
	update_package_lists
	(cd "$work/tmp" && logged apt apt-get download containerd && dpkg-deb --extract containerd_*.deb "$cache/containerd.part") ||
		die "could not download Debian's containerd: put one on PATH"
	mv "$cache/containerd.part" "$cache/containerd"
}

conda_prefix() { echo "$cache/conda-$(cksum <<<"$*" | cut -d' ' -f1)"; }

# need_conda PACKAGE=VERSION...
need_conda() {
	local prefix
	prefix=$(conda_prefix "$@")
	[[ ! -e $prefix/complete ]] || return 0
	command -v micromamba >/dev/null || die "put micromamba on PATH; it installs these conda-forge packages: $*"
	say "Installing $*"
	rm -rf "$prefix"
	logged conda micromamba create --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" ||
		die "could not install these conda-forge packages: $*"
	touch "$prefix/complete"
}

# need_tools NAME... puts the project's pinned tools on PATH.
need_tools() {
	local name path
	for name; do
		path=$("$root/hack/tool.sh" "$name")
		ln -sf "$path" "$work/bin/$name"
	done
}

install_dependencies() {
	need_debian buildah=buildah runc=runc mmdebstrap=mmdebstrap git=git make=make \
		/usr/share/doc/busybox-static=busybox-static /etc/ssl/certs/ca-certificates.crt=ca-certificates \
		/usr/share/keyrings/debian-archive-trixie-stable.gpg=debian-archive-keyring
	if [[ -z $external ]]; then
		need_debian /usr/lib/cni/bridge=containernetworking-plugins iptables=iptables conntrack=conntrack \
			ip=iproute2 pgrep=procps
		need_containerd
	fi
	need_conda "${kubernetes_packages[@]}"
	need_tools helm kustomize
	# Neither the image's build nor the tests can reach a module proxy.
	go -C "$root" mod download
	if [[ ! -e $debian_archive ]]; then
		say "Downloading the images' Debian packages"
		logged debian "$root/hack/e2e/debian.sh" "$debian_archive"
	fi
	if { needs_sudo_runner || selected "$vm_test"; } && [[ ! -e $sudo_runner_archive ]]; then
		say "Downloading the packages of the runner that has sudo"
		logged sudo-runner "$root/hack/e2e/sudo-runner.sh" "$sudo_runner_archive"
	fi
	if selected "$vm_test" && [[ $(uname -m) == x86_64 ]]; then
		need_debian qemu-system-x86_64=qemu-system-x86
		[[ -e $vm_kernel ]] || logged kernel "$root/hack/e2e/kernel.sh" "$vm_kernel"
	fi
	if selected TestHelmReleaseHasNoDrift; then
		need_tools tofu
		need_conda "$helm_provider"
	fi
	if selected TestInstalledBinaryRunsAPool; then
		need_tools operator-sdk opm
	fi
	if selected "$olm_test"; then
		need_tools operator-sdk opm olm catalog package-server cpb
		[[ -x $health_probe ]] || GOBIN=${health_probe%/*} go install "github.com/grpc-ecosystem/grpc-health-probe@$health_probe_version"
	fi
}

use_dependencies() {
	PATH=$work/bin:$(conda_prefix "${kubernetes_packages[@]}")/bin:$PATH:/usr/sbin:$cache/containerd/usr/bin
	E2E_HELM_PROVIDER=$(conda_prefix "$helm_provider")/plugins
	export E2E_HELM_PROVIDER
	export E2E_KERNEL=$vm_kernel E2E_DOCKER_FILES=$debian_archive E2E_RUNNER_FILES=$sudo_runner_archive
}
