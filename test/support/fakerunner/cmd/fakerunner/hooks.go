package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path"

	"github.com/runneroperator/runner-operator/test/support/fakehooks"
)

const accountDir = "/var/run/secrets/kubernetes.io/serviceaccount/"

// containerHooks is for a job's script. It calls the pod's own API server as the hooks do, but waits for no pod and
// runs no step in one:
//
//	hooks prepare IMAGE, hooks action IMAGE SCRIPT, hooks cleanup
func containerHooks(argv []string) int {
	if err := runHook(argv[1:]); err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

func runHook(args []string) error {
	api, err := connect()
	if err != nil {
		return err
	}
	var own struct{ Spec struct{ NodeName string } }
	if err := api.call(http.MethodGet, "pods/"+os.Getenv("ACTIONS_RUNNER_POD_NAME"), nil, &own); err != nil {
		return err
	}
	hooks, err := fakehooks.In(fakehooks.Container{Getenv: os.Getenv, ReadFile: os.ReadFile, Node: own.Spec.NodeName})
	switch {
	case err != nil:
		return err
	case len(args) == 2 && args[0] == "prepare":
		return api.call(http.MethodPost, "pods", hooks.JobPod(args[1]), nil)
	case len(args) == 3 && args[0] == "action":
		secret, job := hooks.Action(args[1], args[2])
		return errors.Join(api.call(http.MethodPost, "secrets", secret, nil), api.call(http.MethodPost, "jobs", job, nil))
	case len(args) == 1 && args[0] == "cleanup":
		return errors.Join(api.prune("pods", hooks.Runner), api.prune("secrets", hooks.Runner))
	default:
		return errors.New("usage: fakerunner hooks prepare IMAGE|action IMAGE SCRIPT|cleanup")
	}
}

// apiServer is a few lines of HTTP, because client-go would make this program many times larger.
type apiServer struct {
	client                    *http.Client
	address, token, namespace string
}

func connect() (*apiServer, error) {
	token, noToken := os.ReadFile(accountDir + "token")
	namespace, noNamespace := os.ReadFile(accountDir + "namespace")
	ca, noCA := os.ReadFile(accountDir + "ca.crt")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	return &apiServer{
		client:  &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}},
		address: "https://" + net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT")),
		token:   string(token), namespace: string(namespace),
	}, errors.Join(noToken, noNamespace, noCA)
}

func (a *apiServer) call(method, resource string, body fakehooks.Object, answer any) error {
	group := "/api/v1"
	if resource == "jobs" {
		group = "/apis/batch/v1"
	}
	var sent bytes.Buffer
	if body != nil {
		_ = json.NewEncoder(&sent).Encode(body)
	}
	request, err := http.NewRequest(method, a.address+path.Join(group, "namespaces", a.namespace, resource), &sent)
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + a.token}, "Content-Type": {"application/json"}}
	response, err := a.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	received, err := io.ReadAll(response.Body)
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s %s: %s", method, resource, received)
	case err != nil || answer == nil:
		return err
	default:
		return json.Unmarshal(received, answer)
	}
}

// prune deletes what has the runner's label, with no grace period.
func (a *apiServer) prune(resource, runner string) error {
	var found struct {
		Items []struct{ Metadata struct{ Name string } }
	}
	errs := []error{a.call(http.MethodGet, resource+"?labelSelector="+fakehooks.Label+"%3D"+runner, nil, &found)}
	for _, item := range found.Items {
		errs = append(errs, a.call(http.MethodDelete, resource+"/"+item.Metadata.Name+"?gracePeriodSeconds=0", nil, nil))
	}
	return errors.Join(errs...)
}
