package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

const (
	assetScript = "hack/control-plane.sh"
	crdFile     = "config/crd/bases/garo.tietoevry.com_githubactionrunners.yaml"
)

// ProjectRoot returns the top of the checkout that holds the working directory.
func ProjectRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, assetScript)); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the working directory is outside runner-operator's checkout: run this from inside it")
}

// Assets returns the folder with the control plane's programs: KUBEBUILDER_ASSETS if it has them all, else
// what hack/control-plane.sh provides.
func Assets(ctx context.Context) (string, error) {
	root, err := ProjectRoot()
	if err != nil {
		return "", err
	}
	script := exec.CommandContext(ctx, filepath.Join(root, assetScript))
	script.Stderr = os.Stderr
	dir, err := script.Output()
	if err != nil {
		return "", fmt.Errorf("running %s: %w", assetScript, err)
	}
	return strings.TrimSpace(string(dir)), nil
}

// ReadYAML decodes the file at a path below the project's root.
func ReadYAML[T any](path string) (*T, error) {
	root, err := ProjectRoot()
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		return nil, err
	}
	var value T
	if err := yaml.Unmarshal(data, &value); err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return &value, nil
}

// CRD returns the CRD that the project ships.
func CRD() (*apiextensionsv1.CustomResourceDefinition, error) {
	return ReadYAML[apiextensionsv1.CustomResourceDefinition](crdFile)
}
