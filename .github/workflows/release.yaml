name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yaml

  publish:
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
    env:
      IMAGE: ghcr.io/${{ github.repository }}
      TAG: ${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: The tag is the version
        run: |
          if [ "$TAG" != "v$(cat VERSION)" ]; then
            echo "The tag is $TAG, but the file VERSION says $(cat VERSION)." >&2
            exit 1
          fi
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}

      - name: Push the operator's image
        id: image
        uses: docker/build-push-action@v6
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          build-args: VERSION=${{ env.TAG }}
          tags: ${{ env.IMAGE }}:${{ env.TAG }}
          push: true
      - name: Build the release's files, which name that image by digest
        env:
          DIGEST: ${{ steps.image.outputs.digest }}
        run: make dist IMAGE="$IMAGE" IMG="$IMAGE@$DIGEST"
      - name: Push the bundle
        uses: docker/build-push-action@v6
        with:
          context: dist
          file: dist/bundle.Dockerfile
          platforms: linux/amd64,linux/arm64
          provenance: false
          tags: ${{ env.IMAGE }}-bundle:${{ env.TAG }}
          push: true
      - name: Push the catalog
        uses: docker/build-push-action@v6
        with:
          context: dist/catalog
          file: catalog.Dockerfile
          platforms: linux/amd64,linux/arm64
          tags: ${{ env.IMAGE }}-catalog:${{ env.TAG }},${{ env.IMAGE }}-catalog:latest
          push: true
      - name: Push the charts
        run: |
          for chart in dist/*.tgz; do
            "$(hack/tool.sh helm)" push "$chart" "oci://ghcr.io/$GITHUB_REPOSITORY_OWNER/charts"
          done
      - name: Publish the files
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$TAG" --verify-tag --generate-notes dist/*.tar.gz dist/*.tgz dist/*.json dist/install.yaml dist/checksums.txt
