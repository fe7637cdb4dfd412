package verify

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const namePrefix = "gar-verify-"

// A name is the prefix, the run's expiry, a random number, a checksum of those three, and at most one word. No runner
// of a pool has this form, since its name ends in a hash of eight digits and a suffix. The checksum rules out a name
// that a person made up.
var nameForm = regexp.MustCompile(`^(` + namePrefix + `([0-9]{10})-[0-9a-f]{8})([0-9a-f]{8})(-[a-z]+)?$`)

// runID identifies one run of the command, and begins the name of everything that it creates.
type runID struct {
	name string
	// expires is a time on GitHub's clock by which the run has ended its checks. Until then it may be in progress.
	expires time.Time
}

func newRunID(expires time.Time) runID {
	var random [4]byte
	_, _ = rand.Read(random[:]) // It never fails.
	stem := fmt.Sprintf("%s%010d-%x", namePrefix, expires.Unix(), random)
	return runID{stem + checksum(stem), expires}
}

func checksum(stem string) string {
	sum := sha256.Sum256([]byte(stem))
	return fmt.Sprintf("%x", sum[:4])
}

// creatorOf returns the run that gave out a name, if any did.
func creatorOf(name string) (runID, bool) {
	parts := nameForm.FindStringSubmatch(name)
	if parts == nil || checksum(parts[1]) != parts[3] {
		return runID{}, false
	}
	seconds, _ := strconv.ParseInt(parts[2], 10, 64) // It is ten digits.
	return runID{parts[1] + parts[3], time.Unix(seconds, 0)}, true
}

func (id runID) owns(name string) bool {
	creator, ok := creatorOf(name)
	return ok && creator.name == id.name
}

// with returns one of the run's names. The word is of lowercase letters.
func (id runID) with(word string) string { return id.name + "-" + word }

// ofLength returns one of the run's names, padded to a length.
func (id runID) ofLength(length int) string {
	return id.with(strings.Repeat("x", max(1, length-len(id.name)-1)))
}
