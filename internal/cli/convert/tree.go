package convert

import (
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

// overlay merges values as Helm does: mappings key by key, and anything else whole. The result is a copy, whose nodes
// keep their files, lines and paths.
func (t *tracker) overlay(base, top *manifest.Node) *manifest.Node {
	if top == nil {
		base, top = nil, base
	}
	if top == nil {
		return nil
	}
	if base == nil || base.Shape != manifest.Mapping || top.Shape != manifest.Mapping {
		copied := *top
		t.origins[&copied] = t.origins[top]
		copied.Children = make([]*manifest.Node, len(top.Children))
		for i, child := range top.Children {
			copied.Children[i] = t.overlay(nil, child)
		}
		return &copied
	}
	merged, above := *base, map[string]*manifest.Node{}
	merged.Children, t.origins[&merged] = nil, t.origins[base]
	for _, child := range top.Children {
		above[child.Key] = child
	}
	for _, child := range base.Children {
		merged.Children = append(merged.Children, t.overlay(child, above[child.Key]))
		delete(above, child.Key)
	}
	for _, child := range top.Children {
		if above[child.Key] != nil {
			merged.Children = append(merged.Children, t.overlay(nil, child))
		}
	}
	return &merged
}

// made returns a node that the input lacks. Messages about it point at the node that caused it.
func (t *tracker) made(cause *manifest.Node, shape manifest.Shape, text string) *manifest.Node {
	n := &manifest.Node{Shape: shape, File: cause.File, Line: cause.Line, Text: text, Scalar: text}
	t.origins[n] = t.origin(cause)
	return n
}

// pathStep is a key or an index in a path of helm --set, such as a.b[0].c\.d.
var pathStep = regexp.MustCompile(`\[(\d+)\]|(?:\\.|[^.\[])+`)

// put moves a value to a path below root, which must be a copy, as helm --set does.
func (t *tracker) put(root *manifest.Node, path string, value *manifest.Node) {
	if value == nil {
		return
	}
	t.markHandled(value)
	steps := pathStep.FindAllStringSubmatch(path, manifest.MaxDepth)
	if len(steps) == 0 || steps[0][1] != "" {
		t.fail(value, "must be set at a path such as containerMode.type")
		return
	}
	at := root
	for _, step := range steps {
		child := t.made(value, manifest.Null, "")
		if step[1] == "" {
			reshape(at, manifest.Mapping)
			if child.Key = strings.ReplaceAll(step[0], `\`, ""); at.Get(child.Key) == nil {
				at.Children = append(at.Children, child)
			}
			at = at.Get(child.Key)
			continue
		}
		reshape(at, manifest.List)
		index, err := strconv.Atoi(step[1])
		if err != nil || index > len(at.Children) {
			t.fail(value, "is set at index %s of a list with %d items: set the earlier items first", step[1], len(at.Children))
			return
		}
		if index == len(at.Children) {
			at.Children = append(at.Children, child)
		}
		at = at.Children[index]
	}
	key := at.Key
	*at = *t.overlay(nil, value)
	at.Key, t.origins[at] = key, t.origin(value)
}

func reshape(n *manifest.Node, shape manifest.Shape) {
	if n.Shape != shape {
		n.Shape, n.Text, n.Children = shape, "", nil
	}
}

// embedded parses values that a field holds as text. Their lines count from the field's.
func (t *tracker) embedded(holder *manifest.Node, text string) *manifest.Node {
	documents, err := manifest.Read(holder.File, strings.NewReader(text))
	if err != nil {
		// The parser's message may quote a credential.
		t.fail(holder, "must hold Helm values, as YAML. For the line and the cause, save the text as a file and convert that")
		return nil
	}
	var merged *manifest.Node
	for _, document := range documents {
		merged = t.overlay(merged, document)
	}
	for n := range descendants(merged) {
		n.Line += holder.Line
	}
	return merged
}

// descendants yields a node and all below it.
func descendants(n *manifest.Node) iter.Seq[*manifest.Node] {
	return func(yield func(*manifest.Node) bool) { walk(n, yield) }
}

func walk(n *manifest.Node, yield func(*manifest.Node) bool) bool {
	if n != nil && !yield(n) {
		return false
	}
	for _, child := range children(n) {
		if !walk(child, yield) {
			return false
		}
	}
	return true
}

func children(n *manifest.Node) []*manifest.Node {
	if n == nil {
		return nil
	}
	return n.Children
}
