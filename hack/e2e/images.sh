# shellcheck shell=bash
# Builds the tests, two releases of the operator and the images around them. Nothing is pulled.

repository=localhost/e2e
# test/e2e knows these names too.
older=0.0.1
newer=0.0.2

# Its mounts end with it, and RUN has no network. The tmpfs takes a cache that buildah has no setting for.
builder() {
	TMPDIR=$work/tmp CONTAINERS_CONF=$work/containers.conf \
		unshare --net --mount sh -ec 'mount -t tmpfs tmpfs /var/lib && exec "$@"' builder \
		buildah --root "$work/storage" --runroot "$work/storage-run" --storage-driver overlay "$@"
}

# build NAME:TAG CONTEXT [OPTION...]
build() {
	logged "build-$1" builder build --pull-never --isolation chroot --timestamp 0 --tag "$repository/$1" "${@:3}" "$2"
}

# ship NAME:TAG [AS] adds a built image to those that the node gets. Buildah insists on gzip, so it gets level 0.
ship() (
	flock 9
	logged ship builder push --compression-format gzip --compression-level 0 --digestfile "$work/digest" \
		"$repository/$1" "oci:$work/layout:$repository/${2:-$1}"
) 9>"$work/layout.lock"

# build_test_images NAME... builds from the Dockerfiles in hack/e2e/images.
build_test_images() {
	local name
	for name; do
		build "$name:test" "$work/context" --file "$root/hack/e2e/images/$name.Dockerfile"
	done
}

# OLM always pulls an image that is named by a tag, so these go by digest. Prints the name.
ship_by_digest() {
	local name
	ship "$1"
	name=${1%:*}@$(<"$work/digest")
	ship "$1" "$name"
	echo "$repository/$name"
}

build_fakes() {
	local name
	go -C "$root" build -ldflags '-s -w' -o "$work/context/" ./test/support/fakegithub/cmd/fakegithub ./test/support/fakerunner/cmd/fakerunner
	ln "$debian_archive" "$work/context/debian.tar" 2>/dev/null || cp "$debian_archive" "$work/context/debian.tar"
	for name in dind runner github garo garo-runner shell-less-runner plain runner-source; do
		build_test_images $name
		ship $name:test
	done
	if needs_sudo_runner; then
		cp "$sudo_runner_archive" "$work/context/sudo-runner.tar"
		build_test_images sudo-runner
		ship sudo-runner:test
	fi
}

# The Go toolchain and its caches are mounted at the paths that they have outside, so that the build is incremental.
build_releases() {
	local goroot gocache gomodcache version
	{ read -r goroot && read -r gocache && read -r gomodcache; } < <(go -C "$root" env GOROOT GOCACHE GOMODCACHE)
	build golang:test "$work/context" --file "$root/hack/e2e/images/golang.Dockerfile" \
		--build-arg "GOROOT=$goroot" --build-arg "GOCACHE=$gocache" --build-arg "GOMODCACHE=$gomodcache"
	for version; do
		build "runner-operator:v$version" "$root" --file "$root/Dockerfile" --build-arg "VERSION=v$version" \
			--build-arg "BUILDER_IMAGE=$repository/golang:test" --build-arg "BASE_IMAGE=$repository/static:test" \
			--volume "$goroot:$goroot:ro" --volume "$gocache:$gocache" --volume "$gomodcache:$gomodcache:ro"
		ship "runner-operator:v$version"
		release "$version" chart installer
	done
}

# release VERSION TARGET...
release() {
	logged release make -C "$root" "VERSION=$1" "IMAGE=$repository/runner-operator" "DIST=$work/dist/$1" "${@:2}"
}

build_catalog() {
	local dist=$work/dist/$1 bundle
	release "$1" bundle "BUNDLE_ROOT=$dist"
	build "bundle:v$1" "$dist" --file "$dist/bundle.Dockerfile"
	bundle=$(ship_by_digest "bundle:v$1")
	release "$1" catalog "BUNDLE_IMG=$bundle"
	build "catalog:v$1" "$dist/catalog" --file "$root/catalog.Dockerfile" --build-arg "OPM_IMAGE=$repository/opm:test"
	ship_by_digest "catalog:v$1" >"$dist/catalog-image"
}

build_olm() {
	local module=github.com/operator-framework/operator-lifecycle-manager image=$repository/olm:test chart
	cp -L "$work"/bin/{opm,olm,catalog,package-server,cpb} "$health_probe" "$work/context/"
	build_test_images opm olm
	ship olm:test
	go -C "$root/hack/tools/olm" mod download $module
	chart=$(go -C "$root/hack/tools/olm" list -m -f '{{.Dir}}' $module)/deploy/chart
	cp -R --no-preserve=mode "$chart/crds" "$work/dist/olm-crds"
	# Any other installType adds a public catalog.
	helm template olm "$chart" --set installType=test,namespace=olm,catalog_namespace=olm,package.replicaCount=1 \
		--set={olm,catalog,package}.image.ref="$image" --set={olm,catalog,package}.image.pullPolicy=Never \
		--set "catalog.opmImageArgs=--opmImage=$image,catalog.commandArgs=--configmapServerImage=$image" >"$work/dist/olm.yaml"
	build_catalog $older
	build_catalog $newer
}

build_all() {
	shopt -s inherit_errexit
	rm -rf "$work"/{context,layout,dist,storage,storage-run}
	mkdir "$work"/{context,dist}
	printf '[network]\nnetwork_config_dir = "%s"\n' "$work/tmp" >"$work/containers.conf"
	cp /bin/busybox /etc/ssl/certs/ca-certificates.crt "$root"/hack/e2e/images/*.sh "$work/context/"
	say "Building the tests, the fakes and the operator's releases $older and $newer"
	build_test_images pause static
	ship pause:test
	build_fakes &
	# A process substitution changes $! too.
	local fakes=$!
	go -C "$root" test -c -tags e2e -ldflags '-s -w' -o "$work/e2e.test" ./test/e2e
	build_releases $older $newer
	wait "$fakes"
	if selected "$olm_test"; then
		say "Building OLM, the bundles and the catalogs"
		build_olm
	fi
	tar --create --file "$work/images.tar" --directory "$work/layout" .
	rm -rf "$work"/{context,layout,storage,storage-run}
}
