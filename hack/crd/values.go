package main

import (
	"fmt"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// valueSchema is the part of JSON Schema that the pools chart uses.
type valueSchema struct {
	Schema               string                 `json:"$schema,omitempty"`
	Comment              string                 `json:"$comment,omitempty"`
	Ref                  string                 `json:"$ref,omitempty"`
	Description          string                 `json:"description,omitempty"`
	Type                 []string               `json:"type,omitempty"`
	Enum                 []apiextensionsv1.JSON `json:"enum,omitempty"`
	Pattern              string                 `json:"pattern,omitempty"`
	Minimum              *float64               `json:"minimum,omitempty"`
	Maximum              *float64               `json:"maximum,omitempty"`
	MinLength            *int64                 `json:"minLength,omitempty"`
	MaxLength            *int64                 `json:"maxLength,omitempty"`
	MaxItems             *int64                 `json:"maxItems,omitempty"`
	Items                *valueSchema           `json:"items,omitempty"`
	Properties           map[string]valueSchema `json:"properties,omitempty"`
	AdditionalProperties *bool                  `json:"additionalProperties,omitempty"`
	PatternProperties    map[string]valueSchema `json:"patternProperties,omitempty"`
	Definitions          map[string]valueSchema `json:"definitions,omitempty"`
}

const (
	anyKey       = ""
	dnsLabel     = `[a-z0-9]([-a-z0-9]*[a-z0-9])?`
	dnsSubdomain = dnsLabel + `(\.` + dnsLabel + `)*`
)

// mergedLists are the fields that the chart's _merge.tpl merges item by item.
var mergedLists = []string{"containers", "initContainers", "schedules", "env", "volumes", "imagePullSecrets", "volumeMounts"}

// valuesSchema returns the schema of the pools chart's values. The defaults and each pool are a partial spec.
func valuesSchema(spec schema) (valueSchema, error) {
	pool := partial(spec)
	pool.Description = "The fields of a pool's spec, and enabled, metadata and runner."

	runner := *pool.Properties["podTemplateSpec"].Properties["spec"].Properties["containers"].Items
	runner.Description = `Short for the container named "runner" in podTemplateSpec.spec.containers.`
	runner.Properties = maps.Clone(runner.Properties)
	delete(runner.Properties, "name")
	delete(runner.Properties, "$patch")

	texts := nullable(valueSchema{Type: []string{"object"}, PatternProperties: map[string]valueSchema{anyKey: nullable(typed("string"))}})
	metadata := object(map[string]valueSchema{
		"name":        {Type: []string{"string"}, Pattern: "^" + dnsSubdomain + "$", MaxLength: new(int64(63))},
		"namespace":   {Type: []string{"string"}, Pattern: "^" + dnsLabel + "$", MaxLength: new(int64(63))},
		"labels":      texts,
		"annotations": texts,
	})
	for name, own := range map[string]valueSchema{"enabled": typed("boolean"), "metadata": metadata, "runner": runner} {
		if _, taken := pool.Properties[name]; taken {
			return valueSchema{}, fmt.Errorf("the pools chart has its own value %q: give spec.%[1]s another name", name)
		}
		pool.Properties[name] = own
	}

	ref := valueSchema{Ref: "#/definitions/pool"}
	pools := object(nil)
	pools.Description = "The pools, by name."
	pools.PatternProperties = map[string]valueSchema{"^" + dnsSubdomain + "$": ref}
	values := object(map[string]valueSchema{
		"global":   typed("object"),
		"enabled":  {Type: []string{"boolean"}, Description: "For the condition of a parent chart."},
		"defaults": ref,
		"pools":    nullable(pools),
	})
	values.Schema = "http://json-schema.org/draft-07/schema#"
	values.Comment = generatedNotice
	values.Definitions = map[string]valueSchema{"pool": nullable(pool)}
	return values, nil
}

// partial returns a schema in which no field is required, any may be null, and an unknown one is refused.
func partial(s schema) valueSchema {
	value := valueSchema{
		Description: s.Description, Enum: s.Enum, Pattern: s.Pattern, Minimum: s.Minimum, Maximum: s.Maximum,
		MinLength: s.MinLength, MaxLength: s.MaxLength, MaxItems: s.MaxItems,
	}
	switch {
	case s.XIntOrString:
		value.Type = []string{"integer", "string"}
	case s.Type != "":
		value.Type = []string{s.Type}
	}
	if s.Items != nil {
		value.Items = new(partial(*s.Items.Schema))
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		value.PatternProperties = map[string]valueSchema{anyKey: nullable(partial(*s.AdditionalProperties.Schema))}
	} else if s.Type == "object" && s.XPreserveUnknownFields == nil {
		value.AdditionalProperties = new(false)
	}
	value.Properties = map[string]valueSchema{}
	for name, field := range s.Properties {
		child := nullable(partial(field))
		if child.Items != nil && slices.Contains(mergedLists, name) {
			child.Items.Properties["$patch"] = valueSchema{Enum: []apiextensionsv1.JSON{{Raw: []byte(`"delete"`)}}}
		}
		value.Properties[name] = child
	}
	return value
}

func nullable(value valueSchema) valueSchema {
	if len(value.Type) > 0 {
		value.Type = slices.Concat(value.Type, []string{"null"})
	}
	if len(value.Enum) > 0 {
		value.Enum = slices.Concat(value.Enum, []apiextensionsv1.JSON{{}})
	}
	return value
}

func typed(name string) valueSchema {
	return valueSchema{Type: []string{name}}
}

func object(properties map[string]valueSchema) valueSchema {
	return valueSchema{Type: []string{"object"}, Properties: properties, AdditionalProperties: new(false)}
}
