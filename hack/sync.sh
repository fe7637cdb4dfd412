#!/usr/bin/env bash
# Carries the file VERSION and config/ into the charts and the bundle. What the environment says of a release is ignored.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

VERSION=$(<VERSION)
export VERSION IMG=ghcr.io/runneroperator/runner-operator:v$VERSION
unset CREATED_AT
chart=charts/runner-operator

# rewrite FILE COMMAND... passes a file through a filter.
rewrite() {
  local content
  content=$("${@:2}" <"$1")
  printf '%s\n' "$content" >"$1"
}

rewrite config/manager/manager.yaml hack/stamp.sh
rewrite config/manifests/bases/runner-operator.clusterserviceversion.yaml hack/stamp.sh
for file in charts/*/Chart.yaml; do
  rewrite "$file" sed -e "s/^version: .*/version: $VERSION/" -e "s/^appVersion: .*/appVersion: v$VERSION/"
done

cp config/crd/bases/garo.tietoevry.com_githubactionrunners.yaml $chart/files/crd.yaml
cp config/rbac/{role,user_roles,job_role}.yaml config/monitoring/alerts.yaml $chart/files/

hack/bundle.sh .
