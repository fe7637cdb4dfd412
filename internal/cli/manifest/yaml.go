package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"

	"go.yaml.in/yaml/v3"
)

func parseYAML(name string, text []byte) ([]*Node, error) {
	trees, err := decodeAll(text)
	if err != nil {
		return nil, syntaxError(name, text, err)
	}
	b := builder{name: name}
	var documents []*Node
	for _, tree := range trees {
		document, err := b.build(tree, 0)
		if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	return documents, nil
}

func decodeAll(text []byte) ([]*yaml.Node, error) {
	var trees []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return trees, nil
		} else if err != nil {
			return nil, err
		}
		trees = append(trees, document.Content...)
	}
}

// builder expands the aliases of one file, within the limits.
type builder struct {
	name string
	// aliasLine is the line of the outermost alias being expanded, or zero.
	aliasLine               int
	aliasValues, aliasBytes int
}

func (b *builder) build(source *yaml.Node, depth int) (*Node, error) {
	if depth > MaxDepth {
		return nil, &Error{b.name, source.Line, fmt.Sprintf(
			"values nest deeper than the limit of %d levels: look for an alias inside its own anchor", MaxDepth)}
	}
	if err := b.checkAliasLimits(source); err != nil {
		return nil, err
	}
	node := &Node{File: b.name, Line: source.Line}
	switch source.Kind {
	case yaml.AliasNode:
		if b.aliasLine == 0 {
			b.aliasLine = source.Line
			defer func() { b.aliasLine = 0 }()
		}
		return b.build(source.Alias, depth+1)
	case yaml.MappingNode:
		node.Shape = Mapping
		return node, b.fields(node, source, depth+1)
	case yaml.SequenceNode:
		node.Shape = List
		for _, item := range source.Content {
			child, err := b.build(item, depth+1)
			if err != nil {
				return nil, err
			}
			node.add(child)
		}
	default:
		if source.ShortTag() != "!!null" {
			node.Shape, node.Text, node.Scalar = Scalar, source.Value, resolve(source)
		}
	}
	return node, nil
}

func (b *builder) checkAliasLimits(source *yaml.Node) error {
	if b.aliasLine == 0 {
		return nil
	}
	b.aliasValues++
	b.aliasBytes += len(source.Value)
	if b.aliasValues > MaxAliasValues || b.aliasBytes > MaxBytes {
		return &Error{b.name, b.aliasLine, fmt.Sprintf(
			"aliases expand past the limit of %d values or %d MiB: use fewer aliases within aliases", MaxAliasValues, MaxBytes>>20)}
	}
	return nil
}

// fields fills a mapping. Its own keys win over merged ones, and earlier merges over later.
func (b *builder) fields(node *Node, source *yaml.Node, depth int) error {
	lineOf := make(map[string]int, len(source.Content)/2)
	node.Children = make([]*Node, 0, len(source.Content)/2)
	var merges []*Node
	for i := 0; i+1 < len(source.Content); i += 2 {
		key, err := b.build(source.Content[i], depth)
		if err != nil {
			return err
		}
		if key.Shape != Scalar {
			return &Error{b.name, key.Line, "a key must be text: if this is a template, render it first, as with helm template"}
		}
		value, err := b.build(source.Content[i+1], depth)
		if err != nil {
			return err
		}
		value.Key, value.Line = key.Text, key.Line
		switch merge := source.Content[i].Tag == "!!merge"; {
		case merge && value.Shape == List:
			merges = append(merges, value.Children...)
		case merge:
			merges = append(merges, value)
		default:
			if first, set := lineOf[key.Text]; set {
				return &Error{b.name, key.Line, fmt.Sprintf(
					"%q is already set on line %d: keep one, or put a line of --- between objects", key.Text, first)}
			}
			lineOf[key.Text] = key.Line
			node.add(value)
		}
	}
	for _, merged := range merges {
		if merged.Shape != Mapping {
			return &Error{b.name, merged.Line, "<< merges mappings only: point it at an anchor on a mapping"}
		}
		for _, field := range merged.Children {
			if _, set := lineOf[field.Key]; !set {
				lineOf[field.Key] = field.Line
				node.add(field)
			}
		}
	}
	return nil
}

// resolve types a scalar as kubectl and Helm do, by YAML 1.1, where a bare yes or on is a boolean.
func resolve(source *yaml.Node) any {
	if source.Style == 0 || source.Tag == "!!bool" {
		switch source.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE":
			return true
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE":
			return false
		}
	}
	var whole int64
	if source.ShortTag() == "!!int" && source.Decode(&whole) == nil {
		return whole
	}
	var fraction float64
	if source.ShortTag() == "!!float" && source.Decode(&fraction) == nil && !math.IsInf(fraction, 0) && !math.IsNaN(fraction) {
		if fraction == math.Trunc(fraction) && math.Abs(fraction) < 1<<53 {
			return int64(fraction) // kubectl sends 2.0 as 2.
		}
		return fraction
	}
	return source.Value
}
