// Package garo builds what GARO, the operator that this one replaces, leaves in a cluster.
package garo

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/runneroperator/runner-operator/test/support/controlplane"
)

type (
	schema = apiextensionsv1.JSONSchemaProps
	fields = map[string]schema
)

// CRD returns GARO's CRD. It prunes every field of ours, takes any string as a duration and requires
// status.currentSize.
func CRD() (*apiextensionsv1.CustomResourceDefinition, error) {
	ours, err := controlplane.CRD()
	if err != nil {
		return nil, err
	}
	version := ours.Spec.Versions[0]
	top := version.Schema.OpenAPIV3Schema.Properties
	root := object(fields{
		"apiVersion": {Type: "string"},
		"kind":       {Type: "string"},
		"metadata":   {Type: "object"},
		"spec":       specSchema(top["spec"].Properties["podTemplateSpec"]),
		"status": object(fields{
			"currentSize": {Type: "integer"},
			"conditions":  top["status"].Properties["conditions"],
		}, "currentSize"),
	})
	return &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   ours.TypeMeta,
		ObjectMeta: metav1.ObjectMeta{Name: ours.Name},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: ours.Spec.Group,
			Names: ours.Spec.Names,
			Scope: ours.Spec.Scope,
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name:         version.Name,
				Served:       true,
				Storage:      true,
				Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &root},
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
			}},
		},
	}, nil
}

// ChartCRD returns the older copy in GARO's chart, which also prunes native sidecars' restartPolicy.
func ChartCRD() (*apiextensionsv1.CustomResourceDefinition, error) {
	crd, err := CRD()
	if err != nil {
		return nil, err
	}
	template := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["podTemplateSpec"]
	delete(template.Properties["spec"].Properties["initContainers"].Items.Schema.Properties, "restartPolicy")
	return crd, nil
}

func specSchema(template schema) schema {
	podSpec := template.Properties["spec"]
	podSpec.Required = []string{"containers"}
	text := schema{Type: "string"}
	return object(fields{
		"organization":         text,
		"repository":           text,
		"minRunners":           {Type: "integer", Minimum: new(0.0), Default: literal(`1`)},
		"maxRunners":           {Type: "integer", Minimum: new(1.0)},
		"minTtl":               {Type: "string", Default: literal(`"0m"`)},
		"reconciliationPeriod": {Type: "string", Default: literal(`"1m"`)},
		"deletionOrder": {
			Type:    "string",
			Default: literal(`"LeastRecent"`),
			Enum:    []apiextensionsv1.JSON{*literal(`"LeastRecent"`), *literal(`"MostRecent"`)},
		},
		"tokenRef":        object(fields{"name": text, "key": text, "optional": {Type: "boolean"}}, "key"),
		"podTemplateSpec": object(fields{"metadata": template.Properties["metadata"], "spec": podSpec}),
	}, "organization", "minRunners", "maxRunners", "podTemplateSpec")
}

func object(properties fields, required ...string) schema {
	return schema{Type: "object", Properties: properties, Required: required}
}

func literal(json string) *apiextensionsv1.JSON { return &apiextensionsv1.JSON{Raw: []byte(json)} }
