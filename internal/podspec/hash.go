package podspec

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
)

// shape is the user's input to a pod and its registration. Its JSON names are part of the hash, and a new field
// changes no hash while it is zero.
type shape struct {
	Organization   string                    `json:"organization"`
	Repository     string                    `json:"repository"`
	Enterprise     string                    `json:"enterprise"`
	GitHubURL      string                    `json:"githubURL"`
	Ephemeral      bool                      `json:"ephemeral"`
	JIT            bool                      `json:"jit"`
	Launch         v1alpha1.Launch           `json:"launch"`
	RunnerFrom     string                    `json:"runnerFrom"`
	ScaleSet       string                    `json:"scaleSet"`
	Labels         []string                  `json:"labels"`
	RunnerGroup    string                    `json:"runnerGroup"`
	DrainSeconds   int64                     `json:"drainSeconds"`
	Docker         *v1alpha1.Docker          `json:"docker"`
	KubernetesJobs *v1alpha1.KubernetesJobs  `json:"kubernetesJobs"`
	Cache          *cacheShape               `json:"cache"`
	Proxy          *v1alpha1.Proxy           `json:"proxy"`
	CABundleRef    *v1alpha1.ConfigMapKeyRef `json:"caBundleRef"`
	PodLabels      map[string]string         `json:"podLabels"`
	PodAnnotations map[string]string         `json:"podAnnotations"`
	Pod            corev1.PodSpec            `json:"pod"`
}

// schemaDefaults are the values that some CRD fills into a template, by type and field. They count as unset.
var schemaDefaults = map[[2]string]string{
	{"ContainerPort", "protocol"}:            `"TCP"`,
	{"GRPCAction", "service"}:                `""`,
	{"FileKeySelector", "optional"}:          `false`,
	{"AzureDiskVolumeSource", "cachingMode"}: `"ReadWrite"`,
	{"AzureDiskVolumeSource", "fsType"}:      `"ext4"`,
	{"AzureDiskVolumeSource", "readOnly"}:    `false`,
	{"ISCSIVolumeSource", "iscsiInterface"}:  `"default"`,
	{"RBDVolumeSource", "keyring"}:           `"/etc/ceph/keyring"`,
	{"RBDVolumeSource", "pool"}:              `"rbd"`,
	{"RBDVolumeSource", "user"}:              `"admin"`,
	{"ScaleIOVolumeSource", "fsType"}:        `"xfs"`,
	{"ScaleIOVolumeSource", "storageMode"}:   `"ThinProvisioned"`,
}

// Hash returns a versioned digest of the user's input that shapes a pod or its registration.
func Hash(gar *v1alpha1.GithubActionRunner) string {
	spec, template := &gar.Spec, templateOf(gar)
	input := shape{
		Organization: spec.Organization, Repository: spec.Repository, Enterprise: spec.Enterprise, GitHubURL: spec.GitHubURL,
		Ephemeral: spec.Ephemeral, JIT: spec.UsesJIT(), ScaleSet: gar.ScaleSetName(), RunnerGroup: spec.RunnerGroup,
		Docker: spec.Docker, KubernetesJobs: spec.KubernetesJobs, Proxy: spec.Proxy, CABundleRef: spec.CABundleRef,
		PodLabels: template.Metadata.Labels, PodAnnotations: template.Metadata.Annotations, Pod: template.Spec,
		Cache:      cacheShapeOf(gar),
		RunnerFrom: spec.RunnerFrom,
	}
	if choosesLaunch(gar) {
		input.Launch = spec.Launch
	}
	// A scale set's labels belong to the set, not to its runners.
	if !spec.UsesScaleSet() {
		input.Labels = slices.Sorted(slices.Values(spec.Labels))
	}
	seconds := drainSeconds(gar)
	if seconds != int64(v1alpha1.DefaultDrainTimeout.Seconds()) && getsPreStop(gar) && template.Spec.TerminationGracePeriodSeconds == nil {
		input.DrainSeconds = seconds
	}
	return digest(reflect.ValueOf(input))
}

func digest(v reflect.Value) string {
	sum := sha256.Sum256([]byte(canonical(v)))
	return "v1-" + hex.EncodeToString(sum[:8])
}

// canonical writes a value so that neither the order of fields nor unset ones matter. JSON would not do: it prints
// some zero fields, and pruning them afterwards would confuse "runAsUser: 0" with no user.
func canonical(v reflect.Value) string {
	switch v.Kind() {
	case reflect.Pointer:
		return canonical(v.Elem())
	case reflect.String:
		return quote(v.String())
	case reflect.Slice:
		items := make([]string, v.Len())
		for i := range items {
			items[i] = canonical(v.Index(i))
		}
		return "[" + strings.Join(items, ",") + "]"
	case reflect.Map:
		var entries []string
		for key, value := range v.Seq2() {
			entries = append(entries, canonical(key)+":"+canonical(value))
		}
		return object(entries)
	case reflect.Struct:
		// Quantities, ports and times have a canonical form of their own.
		if marshaler, ok := reflect.TypeAssert[json.Marshaler](v); ok {
			if encoded, err := marshaler.MarshalJSON(); err == nil {
				return string(encoded)
			}
		}
		return object(fields(v))
	default:
		return fmt.Sprint(v)
	}
}

// fields returns a struct's fields that are set, with those of inlined structs.
func fields(v reflect.Value) []string {
	var entries []string
	for i := range v.NumField() {
		value := v.Field(i)
		if value.IsZero() {
			continue
		}
		field := v.Type().Field(i)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && field.Anonymous {
			entries = append(entries, fields(value)...)
			continue
		}
		encoded := canonical(value)
		empty := value.Kind() != reflect.Pointer && (encoded == "{}" || encoded == "[]")
		if !empty && encoded != schemaDefaults[[2]string{v.Type().Name(), name}] {
			entries = append(entries, cmp.Or(name, field.Name)+":"+encoded)
		}
	}
	return entries
}

func object(entries []string) string {
	slices.Sort(entries)
	return "{" + strings.Join(entries, ",") + "}"
}

// quote keeps to ASCII, since which characters strconv.Quote escapes changes with Go's Unicode tables.
func quote(s string) string {
	return strconv.QuoteToASCII(s)
}
