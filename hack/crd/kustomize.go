package main

import (
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// mergeData is an OpenAPI document that holds only what kustomize reads: how to merge each list.
type mergeData struct {
	Comment     string                 `json:"x-comment"`
	Definitions map[string]mergeSchema `json:"definitions"`
}

type mergeSchema struct {
	Kinds      []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind,omitempty"`
	Ref        string                    `json:"$ref,omitempty"`
	Type       string                    `json:"type,omitempty"`
	Strategy   string                    `json:"x-kubernetes-patch-strategy,omitempty"`
	Key        string                    `json:"x-kubernetes-patch-merge-key,omitempty"`
	Keys       []string                  `json:"x-kubernetes-list-map-keys,omitempty"`
	Items      *mergeSchema              `json:"items,omitempty"`
	Properties map[string]mergeSchema    `json:"properties,omitempty"`
}

// listKeys has the keys of list items that a struct tag does not give in full.
var listKeys = map[reflect.Type][]string{
	reflect.TypeFor[v1alpha1.Schedule]():               {"name"},
	reflect.TypeFor[corev1.ContainerPort]():            {"containerPort", "protocol"},
	reflect.TypeFor[corev1.ServicePort]():              {"port", "protocol"},
	reflect.TypeFor[corev1.TopologySpreadConstraint](): {"topologyKey", "whenUnsatisfiable"},
}

// kustomizeData describes pools, and Kubernetes' stable kinds too. Kustomize drops its built-in data when it is
// given a file, and a patch of a Deployment in the same build would otherwise start to replace its containers.
func kustomizeData() mergeData {
	data := mergeData{Comment: generatedNotice, Definitions: map[string]mergeSchema{}}
	data.addKind(metav1.GroupVersionKind(v1alpha1.GroupVersion.WithKind("GithubActionRunner")), reflect.TypeFor[v1alpha1.GithubActionRunner]())
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		if _, stored := goType.FieldByName("ObjectMeta"); stored && (kind.Version == "v1" || kind.Version == "v2") {
			data.addKind(metav1.GroupVersionKind(kind), goType)
		}
	}
	return data
}

func (d mergeData) addKind(kind metav1.GroupVersionKind, goType reflect.Type) {
	d.Definitions[definitionName(goType)] = mergeSchema{Kinds: []metav1.GroupVersionKind{kind}, Properties: d.fields(goType)}
}

// fields returns those fields of a struct that are, or lead to, a list that merges.
func (d mergeData) fields(goType reflect.Type) map[string]mergeSchema {
	fields := map[string]mergeSchema{}
	for _, field := range reflect.VisibleFields(goType) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" || name == "status" || !inlined(goType, field) {
			continue
		}
		if field.Type.Kind() != reflect.Slice {
			if ref := d.define(field.Type); ref != "" {
				fields[name] = mergeSchema{Ref: ref}
			}
			continue
		}
		list := mergeSchema{Type: "array", Strategy: field.Tag.Get("patchStrategy"), Key: field.Tag.Get("patchMergeKey")}
		if keys, ok := listKeys[field.Type.Elem()]; ok {
			list.Strategy, list.Key, list.Keys = "merge", keys[0], keys
		}
		if strings.Contains(list.Strategy, "merge") {
			list.Items = &mergeSchema{Ref: d.define(field.Type.Elem())}
			fields[name] = list
		}
	}
	return fields
}

// inlined reports whether JSON has a field at the level of goType. Go also promotes the fields of metadata.
func inlined(goType reflect.Type, field reflect.StructField) bool {
	name, _, _ := strings.Cut(goType.Field(field.Index[0]).Tag.Get("json"), ",")
	return len(field.Index) == 1 || name == ""
}

// define adds a type's definition and returns a reference to it, or "" if no list in it merges.
func (d mergeData) define(goType reflect.Type) string {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	if goType.Kind() != reflect.Struct {
		return ""
	}
	name := definitionName(goType)
	if _, defined := d.Definitions[name]; !defined {
		fields := d.fields(goType)
		if len(fields) == 0 {
			return ""
		}
		d.Definitions[name] = mergeSchema{Properties: fields}
	}
	return "#/definitions/" + name
}

func definitionName(goType reflect.Type) string {
	return strings.ReplaceAll(goType.PkgPath(), "/", ".") + "." + goType.Name()
}
