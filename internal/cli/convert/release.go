package convert

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

const (
	chartName = "gha-runner-scale-set"
	// askCluster is the way that works whatever tool installed the chart.
	askCluster = "convert what `kubectl get autoscalingrunnerset -n NAMESPACE -o yaml` prints"
)

// chartKeys are the top-level values that tell the scale set's chart from any other.
var chartKeys = []string{
	"githubConfigUrl", "githubConfigSecret", "runnerScaleSetName", "scaleSetLabels", "runnerGroup", "containerMode", "minRunners",
	"maxRunners", "githubServerTLS", "listenerTemplate", "listenerMetrics", "controllerServiceAccount", "resourceMeta",
}

// sharedKeys are values of that chart which other charts have too.
var sharedKeys = []string{"template", "proxy", "keyVault", "labels", "annotations", "namespaceOverride"}

// release is one installation of a chart.
type release struct {
	// source is the HelmRelease, the Application, or the first file of values.
	source          *manifest.Node
	name, namespace string
	// values is a copy that holds all layers.
	values *manifest.Node
	// objectName is the AutoscalingRunnerSet's name, where that is not the scale set's.
	objectName string
	// ofChart is set when the source names the scale set's chart.
	ofChart bool
	// chartUnknown is set when the source does not tell what the chart installs, as with a folder in git.
	chartUnknown bool
	// unfollowed holds what could not be read offline.
	unfollowed []unfollowed
}

type unfollowed struct {
	at      *manifest.Node
	message string
}

func (r *release) cannotFollow(at *manifest.Node, message string) {
	r.unfollowed = append(r.unfollowed, unfollowed{at, message})
}

func (c *converter) layer(r *release, values *manifest.Node) {
	if values.Empty() {
		return
	}
	if values.Shape != manifest.Mapping {
		c.fail(values, "must be a mapping of keys to values")
		return
	}
	r.values = c.overlay(r.values, values)
}

// set gives a release one value, as helm --set does.
func (c *converter) set(r *release, path string, value *manifest.Node) {
	r.values = cmp.Or(r.values, c.made(r.source, manifest.Mapping, ""))
	if items, isList := strings.CutPrefix(value.Text, "{"); isList && strings.HasSuffix(items, "}") {
		value = c.made(value, manifest.List, "")
		for item := range strings.SplitSeq(strings.TrimSuffix(items, "}"), ",") {
			value.Children = append(value.Children, c.made(value, manifest.Scalar, item))
		}
	} else if value.Text == "null" {
		value = c.made(value, manifest.Null, "")
	}
	c.put(r.values, path, value)
}

// namesChart reports whether a chart's name, path or address is that of the scale set's chart, or its experimental one.
func namesChart(reference string) bool {
	name := path.Base(reference)
	return strings.Contains(name, chartName) && !strings.Contains(name, "controller")
}

// namesController reports whether a chart's name or path is that of one of ARC's controllers.
func namesController(reference string) bool {
	return strings.HasSuffix(reference, chartName+"-controller") || strings.HasSuffix(reference, "actions-runner-controller")
}

// isChartValues reports whether a mapping has a value that only the scale set's charts have.
func isChartValues(n *manifest.Node) bool {
	has := func(key string) bool { return n.Get(key) != nil }
	return slices.ContainsFunc(chartKeys, has) || isExperimental(n)
}

// subcharts returns the values that an umbrella chart hands to the scale set's chart, by its name or an alias.
func subcharts(values *manifest.Node) []*manifest.Node {
	return slices.DeleteFunc(slices.Clone(children(values)), func(child *manifest.Node) bool {
		return child.Shape != manifest.Mapping || !namesChart(child.Key) && !isChartValues(child)
	})
}

// deploy converts a release that a GitOps object describes, and reports whether it is a scale set at all.
func (c *converter) deploy(r *release) bool {
	if !r.ofChart && !isChartValues(r.values) && len(subcharts(r.values)) == 0 {
		if !c.warnOfHiddenScaleSet(r.values) && r.chartUnknown {
			for _, reference := range r.unfollowed {
				c.warn(reference.at, "cannot be followed offline, so release %q is skipped although it may be a scale set: %s, "+
					"or take the release out of the input.", r.name, reference.message)
			}
		}
		return false
	}
	for _, reference := range r.unfollowed {
		c.warn(reference.at, "cannot be followed offline: %s, or %s.", reference.message, askCluster)
	}
	c.release(r)
	return true
}

// release converts the scale set that a release is, or those that it has as subcharts.
func (c *converter) release(r *release) {
	inner := subcharts(r.values)
	if len(inner) == 0 || hasURL(r.values) {
		c.chart(r)
		return
	}
	for _, other := range r.values.Children {
		if !slices.Contains(inner, other) {
			c.notNeeded(other, "it belongs to the umbrella chart, or to another of its subcharts.")
			c.warnOfHiddenScaleSet(other)
		}
	}
	for _, values := range inner {
		if enabled := values.Get("enabled"); enabled.String() == "false" {
			c.warn(enabled, "skipped this scale set, which is switched off. To convert it, set this to true.")
			continue
		}
		c.markHandled(values.Get("enabled"))
		subchart := *r
		subchart.values = values
		c.chart(&subchart)
	}
}

func hasURL(values *manifest.Node) bool {
	return !values.Get("githubConfigUrl").Empty() || !values.Get("auth", "url").Empty()
}

func (c *converter) chart(r *release) {
	switch {
	case hasURL(r.values):
	case r.source.Get("kind") != nil:
		c.warn(r.source, "skipped release %q, a scale set whose values in the input have no githubConfigUrl. Add the rest with -f, or %s.", r.name, askCluster)
		return
	default:
		c.fail(cmp.Or(r.values.Get("githubConfigUrl"), r.values), "these Helm values have no githubConfigUrl. Give every file of the release with -f, "+
			"in Helm's order, or convert what `helm get values RELEASE -o yaml` prints")
		return
	}
	c.trees = append(c.trees, r.values)
	c.warnOfSealedValues(r.values)
	c.notNeeded(r.values.Get("global"), "the chart does not read it.")
	if r.values.Get("githubConfigUrl").Empty() {
		c.experimental(r)
	} else {
		c.values(r)
	}
}

// sealed is a value that SOPS decrypts, or that Argo CD's Vault plugin fills in, before Helm sees it.
var sealed = regexp.MustCompile(`^ENC\[\w+,data:|<path:[^>]+#[^>]+>`)

func (c *converter) warnOfSealedValues(n *manifest.Node) {
	for _, child := range n.Children {
		switch {
		case child.Key == "sops" || child.Key == "githubToken" || child.Shape == manifest.Mapping && (child.Key == "githubConfigSecret" || child.Key == "app"):
			// None of these reaches the pool.
		case sealed.MatchString(child.Text):
			c.warn(child, "cannot be followed offline: it is encrypted, or stands for an entry in a vault. Put the real value in the input, or %s.", askCluster)
		default:
			c.warnOfSealedValues(child)
		}
	}
}

// isLooseValues reports whether a document is a file of Helm values that concerns a scale set, by itself or as a layer
// over the earlier ones.
func isLooseValues(object *manifest.Node, earlier []*manifest.Node) bool {
	if object.Get("kind") != nil || object.Get("apiVersion") != nil {
		return false
	}
	for _, file := range earlier {
		overridden := func(inner *manifest.Node) bool { return object.Get(inner.Key) != nil }
		if slices.ContainsFunc(subcharts(file), overridden) || isExperimental(file) && (object.Get("runner") != nil || object.Get("auth") != nil) {
			return true
		}
	}
	isForeign := func(child *manifest.Node) bool { return !slices.Contains(sharedKeys, child.Key) }
	return isChartValues(object) || object.Get("template", "spec") != nil || len(subcharts(object)) > 0 || !slices.ContainsFunc(object.Children, isForeign)
}

// valuesFiles converts the files that no GitOps object refers to. Each lies over those before it, as with helm -f,
// unless it is a whole scale set of another name.
func (c *converter) valuesFiles(files []*manifest.Node) {
	var releases []*release
	for _, file := range files {
		c.markHandled(file)
		if last := len(releases) - 1; last < 0 || c.isAnotherRelease(releases[last].values, file) {
			releases = append(releases, &release{source: file, name: c.Release})
		} else {
			c.reportLayer(releases[last], file)
		}
		c.layer(releases[len(releases)-1], file)
	}
	for _, r := range releases {
		if isChartValues(r.values) || r.values.Get("template") != nil || len(subcharts(r.values)) > 0 {
			c.release(r)
		} else {
			c.skip(r.source)
		}
	}
}

func nameIn(values *manifest.Node) *manifest.Node {
	return cmp.Or(values.Get("scaleset", "name"), values.Get("runnerScaleSetName"))
}

func (c *converter) isAnotherRelease(below, file *manifest.Node) bool {
	if hasURL(below) && hasURL(file) {
		old, named := cmp.Or(nameIn(below).String(), c.Release), cmp.Or(nameIn(file).String(), c.Release)
		return old != "" && named != "" && old != named
	}
	return slices.ContainsFunc(subcharts(file), func(inner *manifest.Node) bool {
		return hasURL(inner) && (hasURL(below) || c.isAnotherRelease(below.Get(inner.Key), inner))
	}) || hasURL(file) && slices.ContainsFunc(subcharts(below), hasURL)
}

// reportLayer says that a file overrides others, and warns where it may rather be a release of its own.
func (c *converter) reportLayer(r *release, file *manifest.Node) {
	if filepath.Base(file.File) == "values.yaml" && file.File != r.source.File {
		c.warn(file, "overrides %s, as it comes later. If it holds the defaults, give it first with -f.", r.source.File)
	} else {
		c.note(file, "overrides the values before it, from %s on, as with helm -f.", r.source.File)
	}
	c.warnOfLostScaleSet(r, r.values, file)
	for _, inner := range subcharts(file) {
		c.warnOfLostScaleSet(r, r.values.Get(inner.Key), inner)
	}
}

func (c *converter) warnOfLostScaleSet(r *release, below, above *manifest.Node) {
	changes := func(old, changed *manifest.Node) bool {
		return !old.Empty() && !changed.Empty() && old.Text != changed.Text
	}
	old, url := nameIn(below), below.Get("githubConfigUrl")
	// The first file may well hold a name that is meant to be overridden.
	if changes(old, nameIn(above)) && old.File != r.source.File || changes(url, above.Get("githubConfigUrl")) {
		c.warn(above, "replaces the name or githubConfigUrl of the values before it, so they give one pool. If they are separate "+
			"releases, convert them apart.")
	} else if hasURL(below) && hasURL(above) && nameIn(above).Empty() && !above.Get("githubConfigSecret").Empty() {
		c.warn(above, "could be installed by itself, but has no runnerScaleSetName, so it gives one pool with the values before it. "+
			"If they are separate releases, convert them apart. If not, keep githubConfigUrl in one file.")
	}
}

// warnOfHiddenScaleSet keeps a scale set from being skipped in silence, where it is in a form that nothing here reads.
func (c *converter) warnOfHiddenScaleSet(object *manifest.Node) bool {
	isSource := strings.HasPrefix(object.Get("apiVersion").String(), "source.toolkit.fluxcd.io/")
	if isSource || object.Get("kind").String() == "CustomResourceDefinition" {
		return false
	}
	for n := range descendants(object) {
		installs := n.Key == "chart" && namesChart(n.Text) ||
			n.Key == "helmCharts" && slices.ContainsFunc(n.Children, func(chart *manifest.Node) bool { return namesChart(chart.Get("name").String()) })
		if installs || n.Key == "githubConfigUrl" || strings.Contains(n.Text, "githubConfigUrl:") {
			c.warn(n, "skipped a scale set in a form that convert does not read. Pass its Helm values as a file, or %s.", askCluster)
			return true
		}
	}
	return false
}

// find returns an object of the input. An absent namespace matches any, since Kustomize often adds it.
func (c *converter) find(kind, namespace, name string) *manifest.Node {
	var loose *manifest.Node
	for _, object := range c.objects {
		if object.Get("kind").String() != kind || object.Get("metadata", "name").String() != name {
			continue
		}
		switch own := object.Get("metadata", "namespace").String(); {
		case own == namespace:
			return object
		case own == "" || namespace == "":
			loose = object
		}
	}
	return loose
}

// valuesFile returns the documents of the input file whose path ends like a path in a repository, and whether the
// whole of either path matched.
func (c *converter) valuesFile(reference string) (documents []*manifest.Node, certain bool) {
	wanted, best, tied := pathParts(reference), 0, false
	for _, object := range c.objects {
		if object.Get("kind") != nil {
			continue
		}
		absolute, _ := filepath.Abs(object.File)
		given, shared := pathParts(absolute), 0
		for shared < min(len(given), len(wanted)) && given[shared] == wanted[shared] {
			shared++
		}
		switch {
		case shared > best:
			documents, best, tied = []*manifest.Node{object}, shared, false
		case shared == 0 || shared < best:
		case object.File == documents[0].File:
			documents = append(documents, object)
		default:
			tied = true
		}
	}
	if tied {
		return nil, false
	}
	return documents, best == len(wanted)
}

// pathParts returns the names in a path, the last one first.
func pathParts(name string) []string {
	parts := strings.Split(path.Clean("/"+filepath.ToSlash(name)), "/")[1:]
	slices.Reverse(parts)
	return parts
}

// layerFile lays a file of the repository over a release's values, if the input has it.
func (c *converter) layerFile(r *release, at *manifest.Node, reference string) {
	documents, certain := c.valuesFile(reference)
	switch {
	case len(documents) == 0:
		r.cannotFollow(at, "add the file "+reference+" with -f")
		return
	case !certain && !r.ofChart:
		// The release may be anything, and many files bear the same name.
		r.cannotFollow(at, "add the file "+reference+" with -f, under that path")
		return
	case !certain:
		c.warn(at, "took %s for %s, although their folders differ. Check that it is that file.", documents[0].File, reference)
	}
	for _, document := range documents {
		c.use(document)
		c.layer(r, document)
	}
}

// layerChartValues lays the values.yaml of a chart in git below a release's values, and reports whether the input has it.
func (c *converter) layerChartValues(r *release, at *manifest.Node) bool {
	own := path.Join(at.Text, "values.yaml")
	_, certain := c.valuesFile(own)
	if certain {
		c.layerFile(r, at, own)
	}
	return certain
}

func (r *release) lacksChartValues(at *manifest.Node) {
	r.cannotFollow(at, "add the chart's own "+path.Join(at.Text, "values.yaml")+" with -f")
}

// use marks an object as read on behalf of another.
func (c *converter) use(object *manifest.Node) {
	c.used[object] = true
	c.markHandled(object)
}
