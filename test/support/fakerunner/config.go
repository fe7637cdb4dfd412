package fakerunner

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/runneroperator/runner-operator/test/support/fakegithub/wire"
)

// configure is config.sh.
func (c *container) configure(ctx context.Context, in inputs) int {
	if in.isSet("remove") {
		return c.unconfigure(ctx, in["token"])
	}
	if _, ok := c.State.load(); ok {
		return c.abort("Cannot configure the runner because it is already configured. To reconfigure the runner, run './config.sh remove' first.")
	}
	for _, name := range []string{"url", "token"} {
		if in[name] == "" {
			return c.abort("Invalid configuration provided for %s. Terminating unattended configuration.", name)
		}
	}
	if !in.isSet("unattended") {
		return c.abort("Cannot read keys when console input has been redirected: config.sh asks questions unless it is unattended.")
	}
	u, err := url.Parse(in["url"])
	if err != nil || u.Host == "" {
		return c.abort("Invalid configuration provided for url. Terminating unattended configuration.")
	}
	server := u.Scheme + "://" + u.Host
	var id wire.Identity
	err = c.call(ctx, server+wire.PathRegister, in["token"], wire.Registration{
		URL: in["url"], Name: cmp.Or(in["name"], c.Hostname), Group: in["runnergroup"], Labels: labelsOf(in),
		Ephemeral: in.isSet("ephemeral"), Replace: in.isSet("replace"), Version: c.version(),
	}, &id)
	if err == nil {
		id.ServerURL, id.GitHubURL, id.WorkFolder = server, in["url"], cmp.Or(in["work"], id.WorkFolder)
		err = c.State.save(id)
	}
	if err != nil {
		return c.abort("%v", err)
	}
	c.say("√ Runner successfully added")
	return 0
}

func labelsOf(in inputs) []string {
	var labels []string
	if !in.isSet("no-default-labels") {
		labels = []string{"self-hosted", "Linux", "X64"}
	}
	for label := range strings.SplitSeq(in["labels"], ",") {
		if label != "" && !slices.ContainsFunc(labels, func(l string) bool { return strings.EqualFold(l, label) }) {
			labels = append(labels, label)
		}
	}
	return labels
}

func (c *container) unconfigure(ctx context.Context, token string) int {
	id, ok := c.State.load()
	if !ok {
		return 0
	}
	if err := c.call(ctx, id.ServerURL+wire.PathRemove, token, id, nil); err != nil && statusOf(err) != http.StatusNotFound {
		return c.abort("Failed: Removing runner from the server\n%v", err)
	}
	c.State.remove()
	return 0
}

type httpError struct {
	status  int
	Message string
}

func (e *httpError) Error() string {
	return fmt.Sprintf("Http response code: %d (%s). %s", e.status, http.StatusText(e.status), e.Message)
}

func statusOf(err error) int {
	if httpErr, ok := errors.AsType[*httpError](err); ok {
		return httpErr.status
	}
	return 0
}

// open posts a request and returns the body of a successful reply.
func (c *container) open(ctx context.Context, address, token string, in any) (io.ReadCloser, error) {
	// There is no default client, because the images' default host is the real GitHub.
	if c.HTTP == nil {
		return nil, errors.New("the runner has no network: set Process.HTTP to the fake GitHub's RunnerClient")
	}
	body, _ := json.Marshal(in)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", wire.UserAgent)
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode/100 == 2 {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	httpErr := &httpError{status: resp.StatusCode}
	_ = json.NewDecoder(resp.Body).Decode(httpErr)
	return nil, httpErr
}

func (c *container) call(ctx context.Context, address, token string, in, out any) error {
	body, err := c.open(ctx, address, token, in)
	if err != nil {
		return err
	}
	defer body.Close()
	if out == nil {
		return nil
	}
	return json.NewDecoder(body).Decode(out)
}
