package schema

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/api/resource"
)

// explain returns one violation, with its fix, for each value of the wrong shape. The validator's own messages for
// these give no fix, and come several at a time for a quantity.
func explain(path string, value any, schema *structural.Structural) []Violation {
	if message := wrongShape(value, schema); message != "" {
		return []Violation{{Path: path, Message: message}}
	}
	var violations []Violation
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			at := strings.TrimPrefix(path+"."+key, ".")
			if property, known := schema.Properties[key]; known {
				violations = append(violations, explain(at, child, &property)...)
			} else if more := schema.AdditionalProperties; more != nil && more.Structural != nil {
				violations = append(violations, explain(at, child, more.Structural)...)
			}
		}
	case []any:
		for i := 0; i < len(value) && schema.Items != nil; i++ {
			violations = append(violations, explain(fmt.Sprintf("%s[%d]", path, i), value[i], schema.Items)...)
		}
	}
	return violations
}

func wrongShape(value any, schema *structural.Structural) string {
	_, isMap := value.(map[string]any)
	_, isList := value.([]any)
	switch {
	case value == nil:
		return ""
	case schema.XIntOrString && schema.ValueValidation != nil && schema.ValueValidation.Pattern != "":
		return wrongQuantity(value)
	case schema.Type == "array" && !isList:
		return "must be of type array: write a list, with a dash before each item"
	case schema.Type != "object" || isMap:
		return ""
	case value == true && (schema.ValueValidation == nil || len(schema.ValueValidation.Required) == 0):
		return "must be of type object: write {} to turn it on"
	case value == false:
		return "must be of type object: remove the field to turn it off"
	case len(schema.Properties) == 0:
		return "must be of type object: write keys with values, and no dashes"
	default:
		fields := slices.Sorted(maps.Keys(schema.Properties))
		return "must be of type object: give it fields such as " + strings.Join(fields[:min(len(fields), 4)], ", ")
	}
}

var sizeWithUnit = regexp.MustCompile(`(?i)^(\d{1,9}(?:\.\d{1,9})?) ?([kmgt])i?b?$`)

func wrongQuantity(value any) string {
	const general = "is not a quantity: write a number with an optional unit, such as 2, 500m or 4Gi"
	switch value := value.(type) {
	case int64:
		return ""
	case float64:
		if value == math.Trunc(value) {
			return ""
		}
		return fmt.Sprintf(`a fraction must be a string: write "%v", with the quotes`, value)
	case string:
		if _, err := resource.ParseQuantity(value); err == nil {
			return ""
		}
		if parts := sizeWithUnit.FindStringSubmatch(value); parts != nil {
			return fmt.Sprintf("has a unit that Kubernetes does not know: write %s%si", parts[1], strings.ToUpper(parts[2]))
		}
	}
	return general
}

// repeats reports whether one of the validator's violations is about a value that has been explained. For a value that
// may have two types, it puts the path in the message.
func (v Violation) repeats(explained Violation) bool {
	return v.Path == explained.Path || v.Path == "" && strings.Contains(v.Message+" ", explained.Path+" ") ||
		strings.Contains(v.Message, `"`+explained.Path+`"`)
}
