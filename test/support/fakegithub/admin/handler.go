// Package admin controls a fake GitHub that runs in another process.
//
// A call is POST /METHOD, named after a method of fakegithub.Server, with a JSON array of its
// arguments. The reply is a JSON array of its results. There is no authentication: serve it only to tests.
package admin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"

	"github.com/runneroperator/runner-operator/test/support/fakegithub"
)

// Handler serves the controls of gh, and GET /healthz.
func Handler(gh *fakegithub.Server) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	for name, method := range map[string]any{
		"AddOrg": gh.AddOrg, "AddUser": gh.AddUser, "AddRepo": gh.AddRepo, "AddEnterprise": gh.AddEnterprise,
		"AddGroup": gh.AddGroup, "AddToken": gh.AddToken, "RevokeToken": gh.RevokeToken, "AddApp": gh.AddApp,
		"Install": gh.Install, "RegistrationToken": gh.RegistrationToken, "Secrets": gh.Secrets,
		"AddRunner": gh.AddRunner, "RemoveRunner": gh.RemoveRunner, "Runners": gh.Runners, "SetVersion": gh.SetVersion,
		"QueueJob": gh.QueueJob, "QueueJobs": gh.QueueJobs, "ReleaseJob": gh.ReleaseJob, "ReleaseAll": gh.ReleaseAll,
		"ApproveJob": gh.ApproveJob, "CancelJob": gh.CancelJob, "Job": gh.Job, "Jobs": gh.Jobs, "JobCounts": gh.JobCounts,
		"SetWebhook": gh.SetWebhook, "Deliveries": gh.Deliveries, "ScaleSets": gh.ScaleSets, "DeleteScaleSet": gh.DeleteScaleSet,
		"Counts": gh.Counts, "Requests": gh.Requests, "ClearFaults": gh.ClearFaults, "Settings": gh.Settings,
		"AddFault":    func(f fakegithub.Fault) { gh.AddFault(f) },
		"SetSettings": func(to fakegithub.Settings) { gh.Set(func(s *fakegithub.Settings) { *s = to }) },
	} {
		mux.Handle("POST /"+name, serve(reflect.ValueOf(method)))
	}
	return mux
}

func serve(method reflect.Value) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		args, err := arguments(r, method.Type())
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		call := method.Call
		if method.Type().IsVariadic() {
			call = method.CallSlice
		}
		results := []any{}
		for _, result := range call(args) {
			results = append(results, result.Interface())
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(results)
	}
}

func arguments(r *http.Request, signature reflect.Type) ([]reflect.Value, error) {
	var raw []json.RawMessage
	if err := json.NewDecoder(r.Body).Decode(&raw); err != nil || len(raw) != signature.NumIn() {
		return nil, fmt.Errorf("send a JSON array with the arguments of %s", signature)
	}
	args := make([]reflect.Value, len(raw))
	for i := range raw {
		arg := reflect.New(signature.In(i))
		if err := json.Unmarshal(raw[i], arg.Interface()); err != nil {
			return nil, fmt.Errorf("argument %d of %s: %w", i+1, signature, err)
		}
		args[i] = arg.Elem()
	}
	return args, nil
}
