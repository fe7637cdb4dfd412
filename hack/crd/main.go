// Command crd turns controller-gen's CRD into the one that ships, and writes what follows from it: the API
// reference, the pools chart's schema and kustomize's OpenAPI data.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

const generatedNotice = `Generated from api/ by "make generate". Do not edit.`

type schema = apiextensionsv1.JSONSchemaProps

// manifest is a CRD without the status, which would show as drift in GitOps tools.
type manifest struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta                            `json:"metadata"`
	Spec            apiextensionsv1.CustomResourceDefinitionSpec `json:"spec"`
}

func main() {
	in := flag.String("in", "", "the CRD that controller-gen wrote")
	out := flag.String("out", "", "where to write the CRD that ships")
	docs := flag.String("docs", "", "where to write the API reference")
	values := flag.String("values", "", "where to write the schema of the pools chart's values")
	openAPI := flag.String("openapi", "", "where to write kustomize's OpenAPI data")
	flag.Parse()
	if err := run(*in, *out, *docs, *values, *openAPI); err != nil {
		fmt.Fprintln(os.Stderr, "crd:", err)
		os.Exit(1)
	}
}

func run(in, out, docs, values, openAPI string) error {
	if in == "" || out == "" || docs == "" || values == "" || openAPI == "" {
		return errors.New("give -in, -out, -docs, -values and -openapi")
	}
	raw, err := os.ReadFile(in)
	if err != nil {
		return err
	}
	var crd manifest
	if err := yaml.UnmarshalStrict(raw, &crd); err != nil {
		return fmt.Errorf("reading %s: %w", in, err)
	}
	if len(crd.Spec.Versions) != 1 {
		return fmt.Errorf("%s has %d versions, and this program handles one", in, len(crd.Spec.Versions))
	}
	root := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	if err := trim(root); err != nil {
		return err
	}
	trimmed, err := yaml.Marshal(crd)
	if err != nil {
		return err
	}
	if err := os.WriteFile(out, trimmed, 0o644); err != nil {
		return err
	}
	chartSchema, err := valuesSchema(root.Properties["spec"])
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(docs, []byte(reference(&crd.Spec)), 0o644),
		writeJSON(values, chartSchema),
		writeJSON(openAPI, kustomizeData()),
	)
}

func writeJSON[T valueSchema | mergeData](path string, document T) error {
	text, err := json.MarshalIndent(document, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}
