package rigtest

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/controlplane/child"
	"github.com/runneroperator/runner-operator/test/support/fakegithub"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

// WebhookSecret is for rig.OperatorOptions, and signs what DeliverWebhooksTo sends.
const WebhookSecret = "a secret of the tests"

// Manifest returns a pool of rig.Organization that uses rig.TokenSecret. Each of the fields is a YAML map that is laid
// over the spec, where a null removes a field. The name may be namespace/name, and manifests may be concatenated.
func Manifest(name string, fields ...string) string {
	spec := map[string]any{"organization": rig.Organization, "tokenRef": map[string]string{"name": rig.TokenSecret, "key": rig.TokenKey}}
	for _, text := range fields {
		var more map[string]any
		if err := yaml.Unmarshal([]byte(text), &more); err != nil {
			panic(fmt.Sprintf("rigtest: %q is no YAML map: %v", text, err))
		}
		maps.Copy(spec, more)
	}
	maps.DeleteFunc(spec, func(_ string, value any) bool { return value == nil })
	metadata := map[string]string{"name": name}
	if namespace, name, found := strings.Cut(name, "/"); found {
		metadata = map[string]string{"namespace": namespace, "name": name}
	}
	text, _ := yaml.Marshal(map[string]any{ // It all came from YAML.
		"apiVersion": v1alpha1.GroupVersion.String(), "kind": v1alpha1.Kind, "metadata": metadata, "spec": spec,
	})
	return string(text) + "---\n"
}

// AppVariables returns the variables that give an operator this App.
func AppVariables(app fakegithub.App) map[string]string {
	return map[string]string{"GITHUB_APP_INTEGRATION_ID": strconv.FormatInt(app.ID, 10), "GITHUB_APP_PRIVATE_KEY": app.PrivateKey}
}

// WebhookURL returns where an operator with a WebhookSecret takes deliveries.
func WebhookURL(operator *rig.Operator) string { return "http://" + operator.WebhookAddr + "/webhook" }

// DeliverWebhooksTo has GitHub send its webhooks to an operator.
func (e *Env) DeliverWebhooksTo(operator *rig.Operator) {
	e.GitHub.SetWebhook(fakegithub.Webhook{URL: WebhookURL(operator), Secret: WebhookSecret})
}

// Kubectl runs kubectl as an admin in the test's namespace, and returns all that it prints.
func (e *Env) Kubectl(args ...string) (string, error) {
	args = slices.Concat([]string{"--namespace", e.Namespace, "--cache-dir", e.T.TempDir()}, args)
	out, err := e.Cluster.Kubectl(e.T.Context(), args...).CombinedOutput()
	return string(out), err
}

// Command returns a command that has only this kubeconfig and these variables, and can reach nothing but loopback.
func (e *Env) Command(kubeconfig string, variables []string, program string, args ...string) *exec.Cmd {
	e.T.Helper()
	// Go sends nothing for loopback to a proxy, so one that refuses stops all else.
	refusing, err := child.ReservePort()
	e.Must(err)
	e.T.Cleanup(refusing.Release)
	command := exec.CommandContext(e.T.Context(), program, args...)
	command.Env = slices.Concat(variables, []string{"KUBECONFIG=" + kubeconfig, "HTTP_PROXY=" + refusing.Addr(), "HTTPS_PROXY=" + refusing.Addr()})
	return command
}

// PodNames returns the pods' names, sorted.
func PodNames(pods []*corev1.Pod) (names []string) {
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	slices.Sort(names)
	return names
}

// ReadFile returns a file's text.
func ReadFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// AssertMentions fails the test for each of the parts that the text lacks.
func AssertMentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from: %s", part, text)
		}
	}
}
