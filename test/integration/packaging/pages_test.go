package packaging

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	yamlBlock = regexp.MustCompile("(?ms)^```yaml\n(.*?)^```")
	codeBlock = regexp.MustCompile("(?ms)^```.*?^```")
	link      = regexp.MustCompile(`\]\(([^):]+)\)`)
	heading   = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInSlug = regexp.MustCompile(`[^a-z0-9_-]`)
)

// poolHead goes before a block that shows only some fields of a spec.
const poolHead = `apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata: {name: example}
spec:
  organization: acme
  maxRunners: 5
  `

func pages(t *testing.T) []string {
	t.Helper()
	docs, err := filepath.Glob(root + "docs/*.md")
	must(t, err)
	return append(docs, root+"README.md")
}

func TestTheAPIServerTakesEveryManifestInTheManual(t *testing.T) {
	var manifests []string
	for _, page := range pages(t) {
		for _, block := range yamlBlock.FindAllStringSubmatch(readFile(t, page), -1) {
			manifest := block[1]
			if !strings.Contains(manifest, "apiVersion:") {
				manifest = poolHead + strings.ReplaceAll(manifest, "\n", "\n  ")
			}
			manifests = append(manifests, manifest)
		}
	}
	out := kubectl(t, cluster(t), strings.Join(manifests, "\n---\n"), "apply", "--dry-run=server", "--validate=strict", "--filename=-")
	if applied := strings.Count(out, "(server dry run)"); applied == 0 || applied < len(manifests) {
		t.Errorf("of %d manifests, kubectl applied:\n%s", len(manifests), out)
	}
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, found := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(readFile(t, page), ""), -1) {
			file, anchor, _ := strings.Cut(found[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s links to %s, which does not exist", filepath.Base(page), found[1])
			}
		}
	}
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	readme := readFile(t, root+"README.md")
	for _, page := range pages(t) {
		if page = strings.TrimPrefix(page, root); page != "README.md" && !strings.Contains(readme, "("+page+")") {
			t.Errorf("the README does not link to %s", page)
		}
	}
}

func anchors(t *testing.T, page string) []string {
	t.Helper()
	var slugs []string
	for _, found := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(readFile(t, page), ""), -1) {
		slugs = append(slugs, notInSlug.ReplaceAllString(strings.ReplaceAll(strings.ToLower(found[1]), " ", "-"), ""))
	}
	return slugs
}
