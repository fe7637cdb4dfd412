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
	// No vowels, so that a suffix spells no word.
	suffixLetters = "bcdfghjklmnpqrstvwxz2456789"
)

// Names makes and recognises the names of one pool's runners, which are also the names of their pods. Each holds a
// hash of the pool's UID, because other pools and clusters share the organization and may share the pool's name.
type Names struct{ prefix string }

// NewNames returns the names of a pool.
func NewNames(poolName string, uid types.UID) Names {
	sum := sha256.Sum256([]byte(uid))
	// Some images register under the host name, which ends at the first dot.
	stem := strings.ReplaceAll(poolName, ".", "-")
	stem = stem[:min(len(stem), validation.DNS1123LabelMaxLength-hashLength-suffixLength-len("--"))]
	return Names{prefix: strings.TrimRight(stem, "-") + "-" + hex.EncodeToString(sum[:])[:hashLength] + "-"}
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
	return len(name) == len(n.prefix)+suffixLength && strings.HasPrefix(name, n.prefix)
}

// Prefix returns what all of the pool's names begin with.
func (n Names) Prefix() string { return n.prefix }
