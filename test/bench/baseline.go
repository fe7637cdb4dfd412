package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/times"
	"github.com/runneroperator/runner-operator/test/support/controlplane"
	"github.com/runneroperator/runner-operator/test/support/rig"
)

const (
	baselineConcurrency = 32
	warmUpSize          = 64
)

// plainClient starts runners in the fewest calls that will do, and never reads them again.
type plainClient struct {
	env    *rig.Env
	github *http.Client
	kube   kubernetes.Interface
}

// baseline returns how long a plain client takes to bring runners online. Like the operator, it has the shipped permissions
// and reaches the API server through the proxy that counts requests.
func (b *bench) baseline(ctx context.Context, runners int) (time.Duration, error) {
	env, err := b.newEnv(ctx)
	if err != nil {
		return 0, err
	}
	defer env.Close()
	c := plainClient{env: env, github: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: baselineConcurrency}}}
	defer c.github.CloseIdleConnections()
	if c.kube, err = controlplane.NewClientset(env.Proxy.Config("baseline")); err != nil {
		return 0, err
	}
	// The operator's connection is open before its jobs come.
	if _, err := c.kube.Discovery().ServerVersion(); err != nil {
		return 0, err
	}

	began := time.Now()
	starts, startCtx := errgroup.WithContext(ctx)
	starts.SetLimit(baselineConcurrency)
	for i := range runners {
		starts.Go(func() error { return c.start(startCtx, fmt.Sprint("baseline-", i)) })
	}
	if err := starts.Wait(); err != nil {
		return 0, fmt.Errorf("starting the baseline's runners: %w", err)
	}
	last, err := lastOnline(ctx, env, runners)
	if err != nil {
		return 0, err
	}
	b.logf("baseline of %d: %.2f s", runners, last.Sub(began).Seconds())
	return last.Sub(began), nil
}

// lastOnline waits for runners, and returns the time that GitHub recorded for the last.
func lastOnline(ctx context.Context, env *rig.Env, runners int) (last time.Time, err error) {
	err = env.WaitFor(ctx, fmt.Sprintf("%d runners to be online", runners), func() (bool, error) {
		return env.GitHub.RunnerCounts().Online >= runners, nil
	})
	for _, runner := range env.GitHub.Runners() {
		last = times.Later(last, runner.OnlineAt)
	}
	return last, err
}

func (c plainClient) start(ctx context.Context, name string) error {
	config, err := c.generateJIT(ctx, name)
	if err != nil {
		return err
	}
	// The node runs a runner only in a pod with this label.
	meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{v1alpha1.LabelPool: "baseline"}}
	secret := &corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{"config": []byte(config)}}
	if _, err := c.kube.CoreV1().Secrets(c.env.Namespace).Create(ctx, secret, metav1.CreateOptions{}); err != nil {
		return err
	}
	fromSecret := &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: name}, Key: "config"}
	pod := &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever,
		Containers: []corev1.Container{{
			Name: "runner", Image: "ghcr.io/actions/actions-runner:latest", Command: []string{"/home/runner/run.sh"},
			Env: []corev1.EnvVar{{Name: "ACTIONS_RUNNER_INPUT_JITCONFIG", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: fromSecret}}},
		}},
	}}
	_, err = c.kube.CoreV1().Pods(c.env.Namespace).Create(ctx, pod, metav1.CreateOptions{})
	return err
}

func (c plainClient) generateJIT(ctx context.Context, name string) (string, error) {
	url := c.env.GitHub.APIURL + "/orgs/" + rig.Organization + "/actions/runners/generate-jitconfig"
	body := fmt.Sprintf(`{"name": %q, "runner_group_id": 1, "labels": ["baseline"]}`, name)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+c.env.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.github.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		return "", err
	}
	if response.StatusCode != http.StatusCreated {
		return "", fmt.Errorf("GitHub answered %s: %s", response.Status, answer)
	}
	var jit struct {
		Config string `json:"encoded_jit_config"`
	}
	err = json.Unmarshal(answer, &jit)
	return jit.Config, err
}
