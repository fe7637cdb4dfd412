package fakerunner

import (
	"path"
	"regexp"
	"strings"
	"sync"
)

// Kind is a family of images that start alike.
type Kind string

// The kinds.
const (
	Official   Kind = "official"
	Evryfs     Kind = "evryfs"
	Evryfs2020 Kind = "evryfs-2020" // mints its own registration token from GH_TOKEN
	Myoung34   Kind = "myoung34"
	Summerwind Kind = "summerwind"
	// Other is any unknown image. It idles until signalled, unless its command names the runner's
	// scripts: then it is taken to be built on the official image.
	Other Kind = "other"
)

var releaseTag = regexp.MustCompile(`:v?(2\.\d{3}\.\d+)`)

var (
	imagesMu sync.RWMutex
	images   = map[string]Kind{
		"actions-runner":        Official,
		"github-actions-runner": Evryfs,
		"github-runner":         Myoung34,

		"summerwind/actions-runner":                              Summerwind,
		"actions-runner-controller/actions-runner":               Summerwind,
		"quay.io/evryfs/github-actions-runner:myoung34-derivate": Myoung34, //nolint:misspell // the tag is spelt so
		"registry.acme.example/ci/runner-2020":                   Evryfs2020,
		"registry.acme.example/ci/runner-with-tools":             Evryfs,
		"registry.acme.example/ci/deploy-runner":                 Summerwind,
		"registry.acme.example/ci/runner":                        Summerwind,
		"registry.acme.example/cache/actions-runner":             Summerwind,
	}
)

// RegisterImage says what an image is, for the whole process. The name may leave out the tag, and
// leading parts of the path.
func RegisterImage(name string, kind Kind) {
	imagesMu.Lock()
	defer imagesMu.Unlock()
	images[name] = kind
}

// KindOf returns the kind under the most exact name that is known.
func KindOf(image string) Kind {
	imagesMu.RLock()
	defer imagesMu.RUnlock()
	image, _, _ = strings.Cut(image, "@")
	for ; image != ""; _, image, _ = strings.Cut(image, "/") {
		dir, last := path.Split(image)
		untagged, _, _ := strings.Cut(last, ":")
		for _, name := range []string{image, dir + untagged} {
			if kind, ok := images[name]; ok {
				return kind
			}
		}
	}
	return Other
}

// HasEntrypoint reports whether an image does anything when it is given no command.
func HasEntrypoint(image string) bool { return KindOf(image) != Official }

func (k Kind) directory() string {
	switch k {
	case Myoung34:
		return "/actions-runner"
	case Summerwind:
		return "/runner"
	}
	return "/home/runner"
}
