package convert

import (
	"cmp"

	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

// tracker accounts for every input field. Reading a value through it marks that value as handled, and any field
// that is not handled in the end gets a warning. So a field that ARC adds later is reported, with no change here.
type tracker struct {
	handled map[*manifest.Node]bool
	// entered holds the mappings and lists whose children are accounted for one by one.
	entered map[*manifest.Node]bool
	// origins holds, for each node that was made or moved, the node of the input that it stands for.
	origins     map[*manifest.Node]*manifest.Node
	diagnostics []manifest.Diagnostic
	errs        []error
}

func newTracker() *tracker {
	return &tracker{handled: map[*manifest.Node]bool{}, entered: map[*manifest.Node]bool{}, origins: map[*manifest.Node]*manifest.Node{}}
}

func (t *tracker) origin(n *manifest.Node) *manifest.Node { return cmp.Or(t.origins[n], n) }

func (t *tracker) markHandled(n *manifest.Node) {
	if n != nil {
		t.handled[n] = true
	}
}

func (t *tracker) note(n *manifest.Node, format string, args ...any) {
	t.diagnostics = append(t.diagnostics, t.origin(n).Diagnosticf(manifest.Note, format, args...))
}

func (t *tracker) warn(n *manifest.Node, format string, args ...any) {
	t.diagnostics = append(t.diagnostics, t.origin(n).Diagnosticf(manifest.Warning, format, args...))
}

// drop leaves a field out, with advice. A field that sets nothing loses nothing.
func (t *tracker) drop(n *manifest.Node, advice string, args ...any) {
	t.markHandled(n)
	if !n.Empty() {
		t.warn(n, "left out: "+advice, args...)
	}
}

// notNeeded leaves out a field that has no effect on the runners.
func (t *tracker) notNeeded(n *manifest.Node, reason string) {
	t.markHandled(n)
	if !n.Empty() {
		t.note(n, "not needed: %s", reason)
	}
}

func (t *tracker) fail(n *manifest.Node, format string, args ...any) {
	t.markHandled(n)
	t.errs = append(t.errs, t.origin(n).Errorf(format, args...))
}

// enter returns the mapping at the end of keys, or nil, and makes its fields count one by one.
func (t *tracker) enter(n *manifest.Node, keys ...string) *manifest.Node {
	if !t.open(n, manifest.Mapping, "must be a mapping of keys to values") {
		return nil
	}
	if len(keys) == 0 {
		return n
	}
	return t.enter(n.Get(keys[0]), keys[1:]...)
}

// items returns the items of a list, and makes them count one by one.
func (t *tracker) items(n *manifest.Node) []*manifest.Node {
	if !t.open(n, manifest.List, "must be a list: write [a, b], or begin each item with a dash") {
		return nil
	}
	return n.Children
}

func (t *tracker) open(n *manifest.Node, shape manifest.Shape, message string) bool {
	if n.Absent() {
		return false
	}
	if n.Shape != shape && !n.Empty() && !t.handled[n] {
		t.fail(n, "%s", message)
	}
	t.entered[n] = true
	return n.Shape == shape
}

// reportUnhandled names every field under n that nothing has accounted for.
func (t *tracker) reportUnhandled(n *manifest.Node) {
	switch {
	case t.handled[n] || n.Absent():
	case t.entered[n]:
		for _, child := range n.Children {
			t.reportUnhandled(child)
		}
	default:
		t.warn(n, "left out: no such setting is known here. Check its spelling and indentation, or set what it did in the pool by hand.")
	}
}
