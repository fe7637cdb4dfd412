package monitoring_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/common/model"

	"github.com/runneroperator/runner-operator/test/support/controlplane/child"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// server is a real Prometheus that scrapes one operator.
type server struct {
	e     *rigtest.Env
	addr  string
	began time.Time
}

// The namespace label is what a ServiceMonitor adds.
const serverConfig = `
scrape_configs:
  - job_name: runner-operator-metrics
    scrape_interval: 1s
    static_configs: [{targets: [%q], labels: {namespace: runner-operator}}]
`

func startPrometheus(e *rigtest.Env, program string) server {
	e.T.Helper()
	dir := e.T.TempDir()
	config := filepath.Join(dir, "prometheus.yaml")
	e.Must(os.WriteFile(config, fmt.Appendf(nil, serverConfig, e.Operator.MetricsAddr), 0o600))
	port, err := child.ReservePort()
	e.Must(err)
	e.T.Cleanup(port.Release)

	s := server{e: e, addr: port.Addr(), began: time.Now()}
	process, err := child.Start(child.Command{Path: program, LogFile: filepath.Join(dir, "log"), Args: []string{
		"--config.file=" + config, "--storage.tsdb.path=" + filepath.Join(dir, "data"), "--web.listen-address=" + s.addr,
	}})
	e.Must(err)
	e.T.Cleanup(process.Kill)
	ctx, cancel := context.WithTimeout(e.T.Context(), 2*time.Minute)
	defer cancel()
	e.Must(process.WaitUntil(ctx, func(context.Context) error {
		_, err := s.query("up")
		return err
	}))
	return s
}

// query runs an expression over all the time since the start, as a panel does. It leaves out series that are never a
// number, which is what a quantile of nothing gives.
func (s server) query(expr string) (model.Matrix, error) {
	seconds := func(t time.Time) string { return strconv.FormatInt(t.Unix(), 10) }
	form := url.Values{"query": {expr}, "start": {seconds(s.began)}, "end": {seconds(time.Now())}, "step": {"1"}}
	response, err := http.PostForm("http://"+s.addr+"/api/v1/query_range", form)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answer struct {
		Error string
		Data  struct{ Result model.Matrix }
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the query got %s: %s", response.Status, answer.Error)
	}
	return slices.DeleteFunc(answer.Data.Result, func(stream *model.SampleStream) bool {
		return !slices.ContainsFunc(stream.Values, func(v model.SamplePair) bool { return !math.IsNaN(float64(v.Value)) })
	}), nil
}

// waitFor waits until an expression has had a result.
func (s server) waitFor(expr string) {
	s.e.T.Helper()
	s.e.Must(s.e.Env.WaitFor(s.e.T.Context(), "Prometheus to see "+expr, func() (bool, error) {
		result, err := s.query(expr)
		return len(result) > 0, err
	}))
}
