#!/usr/bin/env bash
# Writes bundle/ and bundle.Dockerfile for VERSION and IMG into the folder given. Run it through "make bundle".
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

out=${1:?usage: hack/bundle.sh FOLDER}
# Operator SDK writes the present time, which would make each run differ. A release passes its commit's time.
created_at=${CREATED_AT:-1970-01-01T00:00:00Z}
kustomize=$(hack/tool.sh kustomize)
sdk=$(hack/tool.sh operator-sdk)

# Operator SDK writes into its working directory, and reads the layout from PROJECT.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp PROJECT "$work"
"$kustomize" build config/manifests | hack/stamp.sh |
  (cd "$work" && "$sdk" generate bundle --quiet --overwrite --version "$VERSION" --channels stable --default-channel stable)

# It also leaves the operator's own image out of relatedImages, which mirroring tools read.
csv=$work/bundle/manifests/runner-operator.clusterserviceversion.yaml
awk -v image="$IMG" -v created_at="$created_at" '
  /^    createdAt:/ { $0 = "    createdAt: \"" created_at "\"" }
  { print }
  /^  relatedImages:/ { print "  - image: " image; print "    name: manager" }
' "$csv" >"$work/csv"
mv "$work/csv" "$csv"

# OpenShift's catalog refuses a minKubeVersion without this. OpenShift 4.17 is the first with Kubernetes 1.30.
openshift=v4.17
printf '\n  # This version of OpenShift, and later ones.\n  com.redhat.openshift.versions: %s\n' $openshift >>"$work/bundle/metadata/annotations.yaml"
printf '\nLABEL com.redhat.openshift.versions=%s\n' $openshift >>"$work/bundle.Dockerfile"

mkdir -p "$out"
rm -rf "$out/bundle"
mv "$work/bundle" "$work/bundle.Dockerfile" "$out/"
