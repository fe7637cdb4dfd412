package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// otherNames says what a pool has in place of the fields that people know from Deployments and from ARC.
var otherNames = map[string]string{
	"spec.template":           "podTemplateSpec",
	"spec.podTemplate":        "podTemplateSpec",
	"spec.replicas":           "minRunners and maxRunners",
	"spec.minReplicas":        "minRunners",
	"spec.maxReplicas":        "maxRunners",
	"spec.group":              "runnerGroup",
	"spec.githubConfigUrl":    "organization, repository or enterprise",
	"spec.githubConfigSecret": "credentialsRef",
	"spec.runnerScaleSetName": "scaling.scaleSet.name",
	"spec.containerMode":      "docker or kubernetesJobs",
	"spec.dockerEnabled":      "docker",
	"spec.image":              "podTemplateSpec.spec.containers[].image",
	"spec.resources":          "podTemplateSpec.spec.containers[].resources",
}

// maxMisplacement is how many levels too high a field is looked for.
const maxMisplacement = 3

// suggest says what to do about an unknown field, naming a known one beside it that is spelled much alike, or the
// place further down where it belongs.
func (c *Checker) suggest(path string) string {
	const fallback = "remove it, or check its spelling and indentation"
	if name, known := otherNames[path]; known {
		return fmt.Sprintf("did you mean %s?", name)
	}
	steps := strings.Split(path, ".")
	parent := c.structure
	for _, step := range steps[:len(steps)-1] {
		name, _, _ := strings.Cut(step, "[")
		next, known := parent.Properties[name]
		if !known {
			return fallback
		}
		if parent = &next; next.Items != nil {
			parent = next.Items
		}
	}
	typed := strings.ToLower(steps[len(steps)-1])
	best, least := "", min(3, len(typed)/2)
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		if edits := levenshtein.ComputeDistance(typed, strings.ToLower(name)); edits < least {
			best, least = name, edits
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %s?", best)
	}
	for depth := 1; depth <= maxMisplacement; depth++ {
		// Of several places, any one might be the wrong advice.
		if places := placesOf(steps[len(steps)-1], parent, depth); len(places) == 1 {
			return "move it to " + places[0]
		} else if len(places) > 1 {
			break
		}
	}
	return fallback
}

// placesOf returns the paths to the fields of a name that are depth levels below parent's own.
func placesOf(name string, parent *structural.Structural, depth int) (places []string) {
	for key, child := range parent.Properties {
		switch {
		case depth == 0 && key == name:
			return []string{name}
		case depth == 0 || key == "initContainers" || key == "ephemeralContainers" || key == "status":
			continue
		case child.Items != nil:
			key, child = key+"[]", *child.Items
		}
		for _, place := range placesOf(name, &child, depth-1) {
			places = append(places, key+"."+place)
		}
	}
	return places
}
