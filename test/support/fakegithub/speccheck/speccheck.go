// Package speccheck holds requests to the fake GitHub, and its replies, against GitHub's OpenAPI description.
//
//	gh := fakegithub.Start(t, fakegithub.Options{Middleware: speccheck.ForTest(t)})
package speccheck

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

const maxViolations = 100

// ErrNoSpec means that there is nothing to check against.
var ErrNoSpec = errors.New("GITHUB_SPEC_DIR is not set; it names the folder with GitHub's openapi.json")

var loadSpec = sync.OnceValues(func() (*openapi3.T, error) {
	dir := os.Getenv("GITHUB_SPEC_DIR")
	if dir == "" {
		return nil, ErrNoSpec
	}
	spec, err := openapi3.NewLoader().LoadFromFile(filepath.Join(dir, "openapi.json"))
	if err != nil {
		return nil, fmt.Errorf("reading the description in GITHUB_SPEC_DIR: %w", err)
	}
	// As published, an account must be both a user and an enterprise, which none is.
	account := spec.Components.Schemas["installation"].Value.Properties["account"].Value
	account.AnyOf, account.AllOf = append(account.AnyOf, account.AllOf...), nil
	return spec, nil
})

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// Checker records violations.
type Checker struct {
	spec *openapi3.T

	mu         sync.Mutex
	violations []string
	unseen     map[string]bool
}

// New returns a checker, or ErrNoSpec.
func New() (*Checker, error) {
	spec, err := loadSpec()
	if err != nil {
		return nil, err
	}
	c := &Checker{spec: spec, unseen: map[string]bool{}}
	for _, item := range spec.Paths.Map() {
		for _, operation := range item.Operations() {
			c.unseen[operation.OperationID] = true
		}
	}
	return c, nil
}

// ForTest returns a middleware whose violations fail the test, or nil when there is no description.
func ForTest(t testing.TB) func(http.Handler) http.Handler {
	t.Helper()
	c, err := New()
	if errors.Is(err, ErrNoSpec) {
		return nil
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		for _, violation := range c.Violations() {
			t.Error(violation)
		}
	})
	return c.Middleware
}

// Violations returns the first hundred.
func (c *Checker) Violations() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.violations)
}

// Unseen returns the operations that have not yet had a successful reply.
func (c *Checker) Unseen() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.unseen))
}

// Middleware checks the operations that the description has, and passes on the rest.
func (c *Checker) Middleware(next http.Handler) http.Handler {
	mux := http.NewServeMux()
	for path, item := range c.spec.Paths.Map() {
		for method, operation := range item.Operations() {
			route := &routers.Route{Spec: c.spec, Path: path, PathItem: item, Method: method, Operation: operation}
			mux.HandleFunc(method+" /api/v3"+path, func(w http.ResponseWriter, r *http.Request) { c.check(route, next, w, r) })
		}
	}
	mux.Handle("/", next)
	return mux
}

func (c *Checker) check(route *routers.Route, next http.Handler, w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	copied := r.Clone(r.Context())
	r.Body, copied.Body = io.NopCloser(bytes.NewReader(body)), io.NopCloser(bytes.NewReader(body))
	if strings.HasSuffix(copied.Header.Get("Content-Type"), "+json") {
		copied.Header.Set("Content-Type", "application/json") // GitHub takes its own media types as JSON
	}
	request := &openapi3filter.RequestValidationInput{
		Request: copied, Route: route, PathParams: map[string]string{},
		Options: &openapi3filter.Options{SkipSettingDefaults: true, ExcludeRequestBody: route.Operation.RequestBody == nil},
	}
	for _, m := range pathParameter.FindAllStringSubmatch(route.Path, -1) {
		request.PathParams[m[1]] = r.PathValue(m[1])
	}
	requestErr := openapi3filter.ValidateRequest(r.Context(), request)

	reply := httptest.NewRecorder()
	next.ServeHTTP(reply, r)
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes())
	replyErr := openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: request, Status: reply.Code, Header: reply.Header(), Body: io.NopCloser(reply.Body),
		// Most operations list none of their refusals.
		Options: &openapi3filter.Options{IncludeResponseStatus: reply.Code < http.StatusMultipleChoices},
	})

	c.mu.Lock()
	defer c.mu.Unlock()
	if reply.Code < http.StatusMultipleChoices {
		delete(c.unseen, route.Operation.OperationID)
	}
	if err := errors.Join(requestErr, replyErr); err != nil && len(c.violations) < maxViolations {
		c.violations = append(c.violations, fmt.Sprintf("%s %s (%d) breaks GitHub's description: %.400s", r.Method, r.URL.Path, reply.Code, err))
	}
}
