package main

import (
	"fmt"
	"strings"
)

// embedded maps the fields that hold one of Kubernetes' own types to the name of that type.
var embedded = map[string]string{
	"spec.podTemplateSpec.spec":              "PodSpec",
	"spec.kubernetesJobs.workVolume":         "PersistentVolumeClaimSpec",
	"spec.cache.volume":                      "PersistentVolumeClaimSpec",
	"spec.kubernetesJobs.resources":          "ResourceRequirements",
	"spec.kubernetesJobs.securityContext":    "SecurityContext",
	"spec.kubernetesJobs.podSecurityContext": "PodSecurityContext",
	"spec.fallback.tolerations":              "Toleration",
	"spec.fallback.affinity":                 "Affinity",
}

// quantity is stricter than controller-gen's pattern, which admits exponents that Go cannot parse, such as 1e1.5.
// One stored value of that kind would break the listing of every pool.
const quantity = `^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$`

// trim makes the embedded types small enough for client-side apply, and fit for partial templates.
func trim(root *schema) error {
	for path := range embedded {
		err := edit(root, strings.Split(path, "."), func(s *schema) {
			description := s.Description
			walk(s, loosen)
			s.Description = description
			s.Required = nil
		})
		if err != nil {
			return fmt.Errorf("trimming %s: %w", path, err)
		}
	}
	return nil
}

// loosen keeps a field's type and drops what would change or refuse a template that a pod accepts.
func loosen(s *schema) {
	s.Description = ""
	// A default would make the stored template differ from the applied one. The pod gets it anyway.
	s.Default = nil
	// Keyed lists refuse duplicates, such as two variables of one name, which pods allow and GARO stored.
	s.XListType, s.XListMapKeys = nil, nil
	if s.XIntOrString && s.Pattern != "" {
		s.Pattern = quantity
	}
}

// edit changes the schema at path.
func edit(s *schema, path []string, change func(*schema)) error {
	if len(path) == 0 {
		change(s)
		return nil
	}
	child, ok := s.Properties[path[0]]
	if !ok {
		return fmt.Errorf("no field %s", path[0])
	}
	if err := edit(&child, path[1:], change); err != nil {
		return err
	}
	s.Properties[path[0]] = child
	return nil
}

// walk changes a schema and all below it.
func walk(s *schema, change func(*schema)) {
	change(s)
	for name, child := range s.Properties {
		walk(&child, change)
		s.Properties[name] = child
	}
	if s.Items != nil && s.Items.Schema != nil {
		walk(s.Items.Schema, change)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		walk(s.AdditionalProperties.Schema, change)
	}
}
