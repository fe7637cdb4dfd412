// Package fakehooks makes the objects that the runner's container hooks make, from only what a runner's container is
// given. It follows version 0.7.0, which shares a volume, and 0.8.1, which copies the work folder.
//
// It works on plain JSON, as the hooks do, so that it merges a template as bluntly as they do.
package fakehooks

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Object is a Kubernetes object, or a part of one.
type Object = map[string]any

type list = []any

// Label marks what the hooks create, with the name of their runner's pod.
const Label = "runner-pod"

// Container is what the hooks can see of a runner's container.
type Container struct {
	Getenv   func(name string) string
	ReadFile func(path string) ([]byte, error)
	// Node is where the runner's pod runs.
	Node string
}

// Hooks are the hooks of one runner.
type Hooks struct {
	Container
	// Runner is the name of the runner's pod.
	Runner   string
	copies   bool
	template struct {
		Metadata struct{ Labels, Annotations Object }
		Spec     Object
		// Script is read by the operator's script, which then starts the first of these hooks.
		Script struct{ Hooks []string }
	}
}

// In returns the hooks that a container's variables select.
func In(c Container) (*Hooks, error) {
	h := &Hooks{Container: c, Runner: c.Getenv("ACTIONS_RUNNER_POD_NAME")}
	if file := c.Getenv("ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE"); file != "" {
		content, err := c.ReadFile(file)
		if err == nil {
			err = yaml.Unmarshal(content, &h.template)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the template: %w", err)
		}
	}
	paths := slices.Concat(h.template.Script.Hooks, []string{c.Getenv("ACTIONS_RUNNER_CONTAINER_HOOKS")})
	h.copies = strings.Contains(paths[0], "k8s-novolume")
	return h, nil
}

// JobPod returns the pod of a job whose container has this image.
func (h *Hooks) JobPod(image string) Object {
	job := Object{"image": image, "command": list{"tail", "-f", "/dev/null"}, "workingDir": "/__w/web/web"}
	spec := h.podSpec(job)
	if h.copies {
		spec["securityContext"] = Object{"fsGroup": 1001}
		spec["initContainers"] = list{Object{
			"name": "fs-init", "image": cmp.Or(h.Getenv("ACTIONS_RUNNER_IMAGE"), "ghcr.io/actions/actions-runner:latest"),
			"command":         list{"sh", "-c", "mv /home/runner/externals/* /mnt/externals/ && mkdir -p /mnt/work/web/web"},
			"securityContext": Object{"runAsUser": 1001, "runAsGroup": 1001},
			"volumeMounts":    list{mount("externals", "/mnt/externals"), mount("work", "/mnt/work")},
		}}
	}
	return Object{"apiVersion": "v1", "kind": "Pod", "metadata": h.metadata(h.name("-workflow")), "spec": h.merge(spec)}
}

// Action returns what the hooks that share a volume make for a container action: a Secret with the step's variables,
// and a Job. The Job's pod lacks the hooks' label.
func (h *Hooks) Action(image, script string) (secret, job Object) {
	random := strings.ToLower(rand.Text()[:8])
	name := h.name("-secret-" + random)
	secret = Object{
		"apiVersion": "v1", "kind": "Secret", "metadata": Object{"name": name, "labels": Object{Label: h.Runner}},
		"immutable": true, "stringData": Object{"INPUT_TOKEN": "a secret of the workflow"},
	}
	spec := h.podSpec(Object{"image": image, "command": list{"sh", "-c", script}, "envFrom": list{Object{"secretRef": Object{"name": name}}}})
	pod := Object{"metadata": Object{"labels": h.template.Metadata.Labels, "annotations": h.template.Metadata.Annotations}, "spec": h.merge(spec)}
	return secret, Object{
		"apiVersion": "batch/v1", "kind": "Job", "metadata": h.metadata(h.name("-step-" + random)),
		"spec": Object{"ttlSecondsAfterFinished": 300, "backoffLimit": 0, "template": pod},
	}
}

func (h *Hooks) name(suffix string) string {
	return h.Runner[:min(len(h.Runner), 63-len(suffix))] + suffix
}

func (h *Hooks) metadata(name string) Object {
	labels := Object{Label: h.Runner}
	maps.Copy(labels, h.template.Metadata.Labels)
	return Object{"name": name, "labels": labels, "annotations": h.template.Metadata.Annotations}
}

func (h *Hooks) podSpec(job Object) Object {
	job["name"], job["volumeMounts"] = "job", list{mount("work", "/__w")}
	spec := Object{"containers": list{job}, "restartPolicy": "Never"}
	if h.copies {
		job["volumeMounts"] = list{mount("work", "/__w"), mount("externals", "/__e")}
		spec["volumes"] = list{Object{"name": "externals", "emptyDir": Object{}}, Object{"name": "work", "emptyDir": Object{}}}
		return spec
	}
	spec["volumes"] = list{Object{"name": "work", "persistentVolumeClaim": Object{"claimName": h.Runner + "-work"}}}
	if h.Getenv("ACTIONS_RUNNER_USE_KUBE_SCHEDULER") != "true" {
		spec["nodeName"] = h.Node
		return spec
	}
	onNode := Object{"matchExpressions": list{Object{"key": "kubernetes.io/hostname", "operator": "In", "values": list{h.Node}}}}
	spec["affinity"] = Object{"nodeAffinity": Object{"requiredDuringSchedulingIgnoredDuringExecution": Object{"nodeSelectorTerms": list{onNode}}}}
	return spec
}

// merge lays the template over a pod's spec. A container named $job is laid over the job's.
func (h *Hooks) merge(spec Object) Object {
	for _, entry := range items(h.template.Spec["containers"]) {
		container, _ := entry.(Object)
		if name := fmt.Sprint(container["name"]); name == "$job" {
			overlay(items(spec["containers"])[0].(Object), container, []string{"name", "image"}, "env", "volumeMounts", "ports")
		} else if !strings.HasPrefix(name, "$") {
			spec["containers"] = append(items(spec["containers"]), container)
		}
	}
	overlay(spec, h.template.Spec, []string{"containers"}, "volumes")
	return spec
}

// overlay replaces each field of base, except that it leaves those in skipped and appends to those in extended.
func overlay(base, over Object, skipped []string, extended ...string) {
	for field, value := range over {
		switch {
		case slices.Contains(skipped, field):
		case slices.Contains(extended, field):
			base[field] = append(items(base[field]), items(value)...)
		default:
			base[field] = value
		}
	}
}

func items(value any) list {
	found, _ := value.(list)
	return found
}

func mount(volume, path string) Object { return Object{"name": volume, "mountPath": path} }

// Decode turns an object into one of Kubernetes' types.
func Decode[T any](object Object) (*T, error) {
	encoded, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	decoded := new(T)
	return decoded, json.Unmarshal(encoded, decoded)
}
