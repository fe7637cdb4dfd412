// Package schema admits or refuses a pool offline, with the API server's own code and the embedded CRD.
package schema

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/config/crd"
)

// maxValues bounds a pool, because the validator's time grows with the square of the number of wrong values.
const maxValues = 10_000

// Violation is one reason why the API server would refuse a pool.
type Violation struct {
	// Path names the field, such as spec.labels[0].
	Path    string
	Message string
	// WrongType is set when the value is of another type than the field.
	WrongType bool
}

// Checker holds the compiled schema and rules.
type Checker struct {
	structure *structural.Structural
	values    validation.SchemaValidator
	rules     *cel.Validator
}

// New compiles the embedded CRD.
func New() (*Checker, error) {
	var definition apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(crd.YAML, &definition); err != nil {
		return nil, fmt.Errorf("reading the embedded CRD: %w", err)
	}
	var props apiextensions.JSONSchemaProps
	convertErr := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(
		definition.Spec.Versions[0].Schema.OpenAPIV3Schema, &props, nil)
	structure, structureErr := structural.NewStructural(&props)
	values, _, valuesErr := validation.NewSchemaValidator(&props)
	if err := errors.Join(convertErr, structureErr, valuesErr); err != nil {
		return nil, fmt.Errorf("compiling the embedded CRD: %w", err)
	}
	return &Checker{structure, values, cel.NewValidator(structure, true, celconfig.PerCallLimit)}, nil
}

// Admit returns the pool as the API server would store it on creation, or else the reasons why it would not.
// It changes object.
func (c *Checker) Admit(ctx context.Context, object map[string]any) (*v1alpha1.GithubActionRunner, []Violation) {
	delete(object, "status")
	if countValues(object) > maxValues {
		return nil, []Violation{{Message: fmt.Sprintf("the pool has more than the limit of %d values: make its template smaller", maxValues)}}
	}
	meta, _, unknown, err := objectmeta.GetObjectMetaWithOptions(object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return nil, metadataViolations(object["metadata"], err)
	}
	unknown = append(unknown, pruning.PruneWithOptions(object, c.structure, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	defaulting.PruneNonNullableNullsWithoutDefaults(object, c.structure)
	defaulting.Default(object, c.structure)

	var violations []Violation
	for _, path := range unknown {
		violations = append(violations, Violation{Path: path, Message: "unknown field: " + c.suggest(path)})
	}
	explained := explain("", object, c.structure)
	violations = append(violations, explained...)
	for _, err := range c.validate(ctx, meta, object) {
		if violation := violationOf(err); !slices.ContainsFunc(explained, violation.repeats) {
			violations = append(violations, violation)
		}
	}
	if len(violations) > 0 {
		slices.SortFunc(violations, func(a, b Violation) int {
			return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
		})
		return nil, violations
	}
	var gar v1alpha1.GithubActionRunner
	encoded, err := json.Marshal(object)
	if err == nil {
		err = json.Unmarshal(encoded, &gar)
	}
	if err != nil {
		return nil, []Violation{{Path: "spec", Message: err.Error()}}
	}
	return &gar, nil
}

func countValues(value any) int {
	count := 1
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			count += countValues(child)
		}
	case []any:
		for _, child := range value {
			count += countValues(child)
		}
	}
	return count
}

func (c *Checker) validate(ctx context.Context, meta *metav1.ObjectMeta, object map[string]any) field.ErrorList {
	// kubectl supplies the namespace, and the server a generated name.
	complete := *cmp.Or(meta, &metav1.ObjectMeta{})
	complete.Namespace = cmp.Or(complete.Namespace, metav1.NamespaceDefault)
	if complete.Name == "" && complete.GenerateName != "" {
		complete.Name = complete.GenerateName + "xxxxx"
		object["metadata"].(map[string]any)["name"] = complete.Name
	}
	errs := apivalidation.ValidateObjectMeta(&complete, true, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
	errs = append(errs, validation.ValidateCustomResource(nil, object, c.values)...)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, c.structure, object)...)
	if slices.ContainsFunc(errs, blocksRules) {
		return errs
	}
	broken, _ := c.rules.Validate(ctx, nil, c.structure, object, nil, celconfig.RuntimeCELCostBudget)
	return append(errs, broken...)
}

// blocksRules reports whether an error breaks what CEL rules take for granted.
func blocksRules(err *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid,
	}, err.Type)
}

// violationOf leaves out the value, which may be a secret in the wrong place.
func violationOf(err *field.Error) Violation {
	path := strings.TrimPrefix(err.Field, "<nil>")
	message := strings.TrimPrefix(err.Detail, path+" in body ")
	switch {
	case err.Type == field.ErrorTypeRequired && message == "":
		message = "is required"
	case err.Type == field.ErrorTypeDuplicate:
		message = "repeats an earlier item: give each a name of its own"
	case err.Type == field.ErrorTypeTypeInvalid:
		message, _, _ = strings.Cut(message, `: "`)
	case message == "":
		message = err.Type.String()
	}
	return Violation{Path: path, Message: message, WrongType: err.Type == field.ErrorTypeTypeInvalid}
}

// metadataViolations finds the field behind a decoding error, which names none. Mostly it is an unquoted label.
func metadataViolations(metadata any, err error) []Violation {
	var violations []Violation
	check := func(path string, value any) {
		if _, ok := value.(string); !ok && value != nil {
			violations = append(violations, Violation{Path: path, Message: "must be of type string", WrongType: true})
		}
	}
	fields, _ := metadata.(map[string]any)
	check("metadata.name", fields["name"])
	check("metadata.namespace", fields["namespace"])
	for _, group := range []string{"labels", "annotations"} {
		entries, _ := fields[group].(map[string]any)
		for key, value := range entries {
			check("metadata."+group+"."+key, value)
		}
	}
	if len(violations) == 0 {
		return []Violation{{Path: "metadata", Message: err.Error()}}
	}
	return violations
}

func (v Violation) String() string {
	if v.Path == "" {
		return v.Message
	}
	return v.Path + ": " + v.Message
}
