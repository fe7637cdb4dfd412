package convert

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

// application converts the scale sets among the sources of an Argo CD Application, and reports whether it has any.
func (c *converter) application(object *manifest.Node) bool {
	sources := children(object.Get("spec", "sources"))
	if len(sources) == 0 {
		sources = []*manifest.Node{object.Get("spec", "source")}
	}
	found := false
	for _, source := range sources {
		found = c.deploy(c.argoRelease(object, source)) || found
	}
	return found
}

// argoRelease lays the values over each other in Argo CD's order: files, inline values, parameters.
func (c *converter) argoRelease(object, source *manifest.Node) *release {
	helm, folder := source.Get("helm"), source.Get("path").String()
	r := &release{
		source:    object,
		name:      cmp.Or(helm.Get("releaseName").String(), object.Get("metadata", "name").String()),
		namespace: cmp.Or(helm.Get("namespace").String(), object.Get("spec", "destination", "namespace").String()),
		ofChart: namesChart(source.Get("chart").String()) || helm != nil && namesChart(folder) ||
			source.Get("ref") == nil && namesChart(source.Get("repoURL").String()),
		chartUnknown: folder != "" && !namesController(folder),
	}
	// A chart in a git folder brings its own values.yaml.
	if folder != "" && folder != "." && !c.layerChartValues(r, source.Get("path")) {
		if helm != nil {
			r.lacksChartValues(source.Get("path"))
		} else if !slices.ContainsFunc(children(object.Get("spec", "sources")), func(s *manifest.Node) bool { return s.Get("chart") != nil }) &&
			slices.ContainsFunc(pathParts(folder), namesChart) {
			r.ofChart = true
			r.cannotFollow(source.Get("path"), "add the files in "+folder+" with -f")
		}
	}
	for _, file := range children(helm.Get("valueFiles")) {
		reference := path.Join(folder, file.Text)
		if strings.HasPrefix(file.Text, "$") {
			_, reference, _ = strings.Cut(file.Text, "/")
		}
		c.layerFile(r, file, reference)
	}
	switch text := helm.Get("values"); {
	case !helm.Get("valuesObject").Empty():
		c.layer(r, helm.Get("valuesObject"))
		if r.ofChart {
			c.drop(text, "Argo CD ignored it too, since valuesObject is set. Move there what should apply.")
		}
	case !text.Empty() && text.Shape == manifest.Scalar:
		c.layer(r, c.embedded(text, text.Text))
	default:
		c.layer(r, text)
	}
	for _, parameter := range children(helm.Get("parameters")) {
		c.set(r, parameter.Get("name").String(), cmp.Or(parameter.Get("value"), c.made(parameter, manifest.Scalar, "")))
	}
	for _, parameter := range children(helm.Get("fileParameters")) {
		r.cannotFollow(parameter, "set "+parameter.Get("name").String()+" in the values")
	}
	return r
}
