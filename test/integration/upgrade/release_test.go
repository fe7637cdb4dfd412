package upgrade_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/test/support/controlplane"
)

// releasedCommit is the oldest operator that an upgrade may start from.
const releasedCommit = "d877f2db0a195177caf7c6c9f04d87a45e3cb53b"

var errNoHistory = errors.New("git does not have commit " + releasedCommit)

// release is the operator and the CRD of releasedCommit.
type release struct {
	binary string
	crd    *apiextensionsv1.CustomResourceDefinition
}

// loadRelease builds the binary once, and keeps it in the user's cache folder.
func loadRelease(ctx context.Context) (release, error) {
	root, err := controlplane.ProjectRoot()
	if err != nil {
		return release{}, err
	}
	if _, err := output(ctx, root, "git", "cat-file", "-e", releasedCommit+"^{commit}"); err != nil {
		return release{}, errNoHistory
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return release{}, err
	}
	old := release{binary: filepath.Join(cache, "runner-operator", "releases", releasedCommit, "manager")}
	if _, err := os.Stat(old.binary); err != nil {
		if err := build(ctx, root, old.binary); err != nil {
			return release{}, fmt.Errorf("building the released operator: %w", err)
		}
	}
	crd, err := output(ctx, root, "git", "show", releasedCommit+":config/crd/bases/garo.tietoevry.com_githubactionrunners.yaml")
	if err != nil {
		return release{}, err
	}
	return old, yaml.Unmarshal(crd, &old.crd)
}

// build renames the binary into place, so that a concurrent or killed run never leaves half of one.
func build(ctx context.Context, root, binary string) error {
	archive, err := output(ctx, root, "git", "archive", "--format=zip", releasedCommit)
	if err != nil {
		return err
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(binary), 0o750); err != nil {
		return err
	}
	source, err := os.MkdirTemp(filepath.Dir(binary), "source-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(source)
	if err := os.CopyFS(source, files); err != nil {
		return err
	}
	if _, err := output(ctx, source, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", "manager", "."); err != nil {
		return err
	}
	return os.Rename(filepath.Join(source, "manager"), binary)
}

func output(ctx context.Context, dir, program string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Env, command.Stderr = dir, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off"), &stderr
	out, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", command, err, &stderr)
	}
	return out, nil
}
