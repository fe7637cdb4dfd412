package tenants

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/test/support/rig/rigtest"
)

// The places that someone with no permission on Secrets may read.
const (
	inPools    = "githubactionrunners"
	inPods     = "pods"
	inEvents   = "events"
	inLog      = "log"
	inMetrics  = "metrics"
	inCommands = "command output"
)

// loudest is past the level of every log line.
const loudest = "--zap-log-level=100"

// witness keeps all that was ever shown, since a status may hold a secret for only a moment.
type witness struct {
	*rigtest.Env
	// planted holds the secrets that GitHub does not know.
	planted []string

	mu    sync.Mutex
	shown map[string][]string
}

// observe records every version of the namespace's pools, pods and events, from before any is made.
func observe(e *rigtest.Env) *witness {
	w := &witness{Env: e, shown: map[string][]string{}}
	client, err := dynamic.NewForConfig(e.Cluster.Config)
	e.Must(err)
	informers := dynamicinformer.NewFilteredDynamicSharedInformerFactory(client, 0, e.Namespace, nil)
	for _, resource := range []schema.GroupVersionResource{
		v1alpha1.GroupVersion.WithResource(inPools), corev1.SchemeGroupVersion.WithResource(inPods), corev1.SchemeGroupVersion.WithResource(inEvents),
	} {
		keep := func(object any) {
			text, _ := json.Marshal(object) // It came as JSON.
			w.add(resource.Resource, string(text))
		}
		_, err := informers.ForResource(resource).Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc: keep, UpdateFunc: func(_, object any) { keep(object) }, DeleteFunc: keep,
		})
		e.Must(err)
	}
	informers.Start(e.T.Context().Done())
	informers.WaitForCacheSync(e.T.Context().Done())
	return w
}

func (w *witness) add(place, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.shown[place] = append(w.shown[place], text)
}

func (w *witness) text(place string) string {
	if place == inLog {
		return w.Operator.Log()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.Join(w.shown[place], "\n")
}

func (w *witness) scrape() { w.add(inMetrics, w.Metrics().Text) }

// waitToSee shows that the search covers the places where the phrase in question ends up.
func (w *witness) waitToSee(phrase string, places ...string) {
	w.T.Helper()
	for _, place := range places {
		w.WaitFor(fmt.Sprintf("%q in the %s", phrase, place), func() bool { return strings.Contains(w.text(place), phrase) })
	}
}

// assertNoSecret searches for all that was planted, issued by GitHub or sent to it.
func (w *witness) assertNoSecret() {
	w.T.Helper()
	w.scrape()
	secrets := slices.Concat(w.planted, w.GitHub.Secrets())
	for _, request := range w.GitHub.Requests() {
		secrets = append(secrets, request.Credential)
	}
	secrets = slices.Compact(slices.Sorted(slices.Values(secrets)))
	for _, place := range []string{inPools, inPods, inEvents, inLog, inMetrics, inCommands} {
		if found := search(w.text(place), secrets); len(found) > 0 {
			w.T.Errorf("%d secrets show in the %s, such as: %s", len(found), place, found[0])
		}
	}
}

// dumpLine is a line of the hex dump in which client-go logs a body.
var dumpLine = regexp.MustCompile(`[0-9a-f]{8}  ((?:[0-9a-f]{2}  ?){1,16})`)

// search returns the surroundings of each secret that shows, plain, in base64 or in a hex dump.
func search(text string, secrets []string) (found []string) {
	var dumped []byte
	for _, line := range dumpLine.FindAllStringSubmatch(text, -1) {
		dumped, _ = hex.AppendDecode(dumped, []byte(strings.ReplaceAll(line[1], " ", ""))) // The pattern admits only hex.
	}
	text += string(dumped)
	for _, secret := range secrets {
		for _, piece := range piecesOf(secret) {
			if at := strings.Index(text, piece); at >= 0 {
				found = append(found, fmt.Sprintf("%q", text[max(at-150, 0):min(at+50, len(text))]))
				break
			}
		}
	}
	return found
}

// piecesOf returns the start, middle and end of a secret, since a message may cut it short or break its lines.
func piecesOf(secret string) (pieces []string) {
	const length = 18
	if len(secret) < length {
		return nil
	}
	for _, at := range []int{0, (len(secret) - length) / 2, len(secret) - length} {
		piece := secret[at : at+length]
		pieces = append(pieces, piece)
		// The base64 of a text depends on where in a group of three bytes it begins.
		for shift := range 3 {
			pieces = append(pieces, base64.StdEncoding.EncodeToString([]byte(piece[shift:shift+length-3])))
		}
	}
	return pieces
}

func TestTheSearchFindsASecretInEachForm(t *testing.T) {
	const secret = "ghp_AbCdEfGhIjKlMnOpQrStUvWxYz0123456789"
	for form, text := range map[string]string{
		"plain":     "Bearer " + secret,
		"cut short": secret[:20] + "…",
		"base64":    base64.StdEncoding.EncodeToString([]byte("user:" + secret)),
		"hex dump":  fmt.Sprintf("%q", hex.Dump([]byte("k8s"+secret))),
	} {
		if len(search(text, []string{secret})) != 1 {
			t.Errorf("missed the form %q: %s", form, text)
		}
	}
}
