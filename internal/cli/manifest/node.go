// Package manifest reads YAML and JSON as people save it, into trees that remember their lines.
package manifest

import (
	"strconv"
	"strings"
)

// Shape is what a Node holds.
type Shape int

// The shapes of a Node.
const (
	Null Shape = iota
	Scalar
	Mapping
	List
)

// Node is one value of a file. Aliases are expanded, so each Node has one place. Its methods accept nil, which
// stands for an absent field.
type Node struct {
	Shape Shape
	File  string
	// Line is where the value is named: the line of its key, if it has one.
	Line int
	// Key is the value's key in a Mapping.
	Key string
	// Text is a Scalar as it was written, without quotes.
	Text string
	// Scalar is what kubectl makes of Text: a string, bool, int64 or float64.
	Scalar   any
	Children []*Node

	parent *Node
	index  int
}

func (n *Node) add(child *Node) {
	child.parent, child.index = n, len(n.Children)
	n.Children = append(n.Children, child)
}

// Get returns the field at the end of keys, or nil.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		n = n.field(key)
	}
	return n
}

func (n *Node) field(key string) *Node {
	if n == nil || n.Shape != Mapping {
		return nil
	}
	for _, child := range n.Children {
		if child.Key == key {
			return child
		}
	}
	return nil
}

// String returns a Scalar's text, and "" for anything else.
func (n *Node) String() string {
	if n == nil {
		return ""
	}
	return n.Text
}

// Absent reports whether the field is missing or null.
func (n *Node) Absent() bool { return n == nil || n.Shape == Null }

// Empty reports whether the field is absent, or an empty string, list or mapping.
func (n *Node) Empty() bool { return n == nil || n.Text == "" && len(n.Children) == 0 }

// Path returns the way from the object's top to the node, such as spec.labels[0].
func (n *Node) Path() string {
	switch {
	case n == nil || n.parent == nil:
		return ""
	case n.parent.Shape == List:
		return n.parent.Path() + "[" + strconv.Itoa(n.index) + "]"
	case n.parent.parent == nil:
		return n.Key
	default:
		return n.parent.Path() + "." + n.Key
	}
}

// Nearest returns the node at a path as Kubernetes prints it, or else the closest one above.
func (n *Node) Nearest(path string) *Node {
	for i, child := range n.Children {
		steps := []string{"[" + strconv.Itoa(i) + "]"}
		if n.Shape == Mapping {
			steps = []string{child.Key, "." + child.Key, "[" + child.Key + "]"}
		}
		for _, step := range steps {
			if rest, ok := strings.CutPrefix(path, step); ok && (rest == "" || rest[0] == '.' || rest[0] == '[') {
				return child.Nearest(rest)
			}
		}
	}
	return n
}

// Unstructured returns the value that kubectl would send to the API server.
func (n *Node) Unstructured() any {
	switch n.Shape {
	case Mapping:
		fields := make(map[string]any, len(n.Children))
		for _, child := range n.Children {
			fields[child.Key] = child.Unstructured()
		}
		return fields
	case List:
		items := make([]any, len(n.Children))
		for i, child := range n.Children {
			items[i] = child.Unstructured()
		}
		return items
	default:
		return n.Scalar
	}
}
