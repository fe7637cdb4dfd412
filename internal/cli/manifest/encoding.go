package manifest

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\uFEFF"

// normalize returns a file as UTF-8 with Unix line ends and no byte-order marks.
func normalize(name string, raw []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	// The decoder puts U+FFFD for half a character.
	if cut := []byte("\uFFFD"); err != nil || bytes.HasSuffix(text, cut) && !bytes.HasSuffix(raw, cut) {
		return nil, &Error{File: name, Cause: "the file is UTF-16 and ends within a character: save it again, as UTF-8"}
	}
	// Files that were joined have a mark at the start of each part, and DOS tools end a file with Ctrl-Z.
	unix := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	unix = strings.ReplaceAll(strings.TrimLeft(unix, byteOrderMark), "\n"+byteOrderMark, "\n")
	text = []byte(strings.TrimSuffix(unix, "\x1a"))
	return text, checkCharacters(name, text)
}

// checkCharacters finds what the YAML parser would refuse without giving a line.
func checkCharacters(name string, text []byte) error {
	for line := 1; len(text) > 0; {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == '\n':
			line++
		case r == utf8.RuneError && size == 1:
			return &Error{name, line, fmt.Sprintf("byte 0x%02X is not UTF-8: save the file as UTF-8", text[0])}
		case r == 0:
			return &Error{name, line, "the file has a zero byte, so it may be UTF-16 without a byte-order mark: save it as UTF-8"}
		case r < ' ' && r != '\t':
			return &Error{name, line, fmt.Sprintf("control character %U has no place in a manifest: remove it, and save the file as UTF-8 text", r)}
		}
		text = text[size:]
	}
	return nil
}
