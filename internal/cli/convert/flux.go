package convert

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

// substitution is a variable that a Flux Kustomization fills in after its build. $${NAME} is left alone.
var substitution = regexp.MustCompile(`(?:^|[^$])\$\{(\w+)`)

// helmRelease converts a Flux HelmRelease, and reports whether it is a scale set.
func (c *converter) helmRelease(object *manifest.Node) bool {
	spec, home := object.Get("spec"), object.Get("metadata", "namespace").String()
	name, target := object.Get("metadata", "name").String(), spec.Get("targetNamespace").String()
	if target != "" {
		name = target + "-" + name
	}
	chart, certain := c.fluxChart(spec, home)
	inGit := slices.Contains([]string{"GitRepository", "Bucket"}, spec.Get("chart", "spec", "sourceRef", "kind").String())
	r := &release{
		source: object, name: cmp.Or(spec.Get("releaseName").String(), name), namespace: cmp.Or(target, home),
		ofChart: namesChart(chart), chartUnknown: (inGit || !certain) && !namesController(chart),
	}
	folder, files := spec.Get("chart", "spec", "chart"), children(spec.Get("chart", "spec", "valuesFiles"))
	// valuesFiles replace the chart's own values.yaml.
	if inGit && folder != nil && len(files) == 0 && !c.layerChartValues(r, folder) {
		r.lacksChartValues(folder)
	}
	for _, file := range files {
		c.layerFile(r, file, file.Text)
	}
	references := children(spec.Get("valuesFrom"))
	for _, reference := range references {
		if reference.Get("targetPath").Empty() {
			c.valuesFrom(r, reference, home)
		}
	}
	c.layer(r, spec.Get("values"))
	// Flux lets a single value override even the inline ones.
	for _, reference := range references {
		if !reference.Get("targetPath").Empty() {
			c.valuesFrom(r, reference, home)
		}
	}
	if !c.deploy(r) {
		return false
	}
	c.drop(spec.Get("postRenderers"), "convert applies no patches. Make the same changes to the pool, or %s.", askCluster)
	for n := range descendants(spec) {
		if match := substitution.FindStringSubmatch(n.Text); match != nil {
			c.warn(n, "cannot be followed offline: ${%s} stays as it is. If a Kustomization fills it in, apply the pool through that "+
				"one, or pipe the file through `flux envsubst` first.", match[1])
		}
	}
	return true
}

// fluxChart returns the chart's name or address. Where its source is not in the input, that source's name must do, and
// certain is false.
func (c *converter) fluxChart(spec *manifest.Node, home string) (chart string, certain bool) {
	reference := spec.Get("chartRef")
	name := reference.Get("name").String()
	source := c.find(reference.Get("kind").String(), cmp.Or(reference.Get("namespace").String(), home), name).Get("spec")
	chart = cmp.Or(spec.Get("chart", "spec", "chart").String(), source.Get("url").String(), source.Get("chart").String())
	return cmp.Or(chart, name), chart != ""
}

func (c *converter) valuesFrom(r *release, reference *manifest.Node, home string) {
	kind, name := reference.Get("kind").String(), reference.Get("name").String()
	key, target := cmp.Or(reference.Get("valuesKey").String(), "values.yaml"), reference.Get("targetPath").String()
	if hasAnyPrefix(target, "githubConfigSecret.", "auth.app.", "auth.githubToken") {
		// A credential is never printed, so it is enough to know that it is there.
		c.set(r, target, c.made(reference, manifest.Scalar, "unread"))
		return
	}
	object := c.find(kind, home, name)
	holder, text := dataOf(object, key)
	if holder == nil {
		if file := c.generatedFrom(kind, name, key); file != "" && target == "" {
			c.layerFile(r, reference, file)
		} else {
			r.cannotFollow(reference, fmt.Sprintf("add %s %q with -f, with its key %s unencrypted", kind, name, key))
		}
		return
	}
	c.use(object)
	if kind == "Secret" && r.ofChart {
		c.warn(reference, "values from Secret %q, other than GitHub's credentials, now stand in the pool. Check that it holds nothing secret.", name)
	}
	if target == "" {
		c.layer(r, c.embedded(holder, text))
	} else {
		c.set(r, target, c.made(holder, manifest.Scalar, strings.TrimSpace(text)))
	}
}

// dataOf returns a key of a ConfigMap or Secret, or nil where that is absent or encrypted.
func dataOf(object *manifest.Node, key string) (holder *manifest.Node, text string) {
	if object.Get("sops") != nil {
		return nil, ""
	}
	if plain := object.Get("stringData", key); plain != nil {
		return plain, plain.Text
	}
	holder = object.Get("data", key)
	if object.Get("kind").String() != "Secret" {
		return holder, holder.String()
	}
	decoded, err := base64.StdEncoding.DecodeString(holder.String())
	if err != nil {
		return nil, ""
	}
	return holder, string(decoded)
}

// generatedFrom returns the file from which a kustomization in the input makes a ConfigMap's key, or "".
func (c *converter) generatedFrom(kind, name, key string) string {
	for _, object := range c.objects {
		generator := itemNamed(object.Get("configMapGenerator"), name)
		files := children(generator.Get("files"))
		i := slices.IndexFunc(files, func(file *manifest.Node) bool {
			return strings.HasPrefix(file.Text, key+"=") || !strings.Contains(file.Text, "=") && filepath.Base(file.Text) == key
		})
		if kind == "ConfigMap" && i >= 0 {
			return filepath.Join(filepath.Dir(object.File), strings.TrimPrefix(files[i].Text, key+"="))
		}
	}
	return ""
}
