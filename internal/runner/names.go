package runner

import (
	"crypto/sha256"
	"encoding/hex"
	"math/rand/v2"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	hashLength   = 8
	suffixLength = 6
	// longestName is how much of a runner's name the container hooks keep in the name of its job's pod.
	longestName = 54
	// No vowels, so that a suffix spells no word.
	suffixLetters = "bcdfghjklmnpqrstvwxz2456789"
)

// Names makes and recognises the names of one pool's runners, which are also the names of their pods. Each holds a
// hash of the pool's UID, because other pools and clusters share the organization and may share the pool's name.
type Names struct {
	prefix string
	// earlier is the prefix from releases whose names could fill a DNS label. It differs only for a long pool name.
	earlier string
}

// NewNames returns the names of a pool.
func NewNames(poolName string, uid types.UID) Names {
	sum := sha256.Sum256([]byte(uid))
	// Some images register under the host name, which ends at the first dot.
	stem := strings.ReplaceAll(poolName, ".", "-")
	prefix := func(nameLength int) string {
		kept := stem[:min(len(stem), nameLength-hashLength-suffixLength-len("--"))]
		return strings.TrimRight(kept, "-") + "-" + hex.EncodeToString(sum[:])[:hashLength] + "-"
	}
	return Names{prefix: prefix(longestName), earlier: prefix(validation.DNS1123LabelMaxLength)}
}

// New returns a fresh name.
func (n Names) New() string { return n.Draw(rand.IntN) }

// Draw returns a fresh name from a given source of random numbers.
func (n Names) Draw(intN func(int) int) string {
	suffix := make([]byte, suffixLength)
	for i := range suffix {
		suffix[i] = suffixLetters[intN(len(suffixLetters))]
	}
	return n.prefix + string(suffix)
}

// Owns reports whether this pool gave out the name.
func (n Names) Owns(name string) bool {
	if len(name) <= suffixLength {
		return false
	}
	prefix := name[:len(name)-suffixLength]
	return prefix == n.prefix || prefix == n.earlier
}

// Prefix returns what the pool's new names begin with.
func (n Names) Prefix() string { return n.prefix }

// EarlierPrefix returns what the names from an earlier release begin with. It is Prefix unless the pool's name is long.
func (n Names) EarlierPrefix() string { return n.earlier }
