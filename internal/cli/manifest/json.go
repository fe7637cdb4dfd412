package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
)

var (
	startsLikeJSON = regexp.MustCompile(`^\s*[\[{][\s\[\]{}]*"`)
	jsonString     = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// jsonToYAML rewrites JSON for the YAML parser, and moves nothing to another line. That parser reads JSON, except for
// several values in a row, which become one list here, and some escapes and characters in strings.
func jsonToYAML(name string, text []byte) ([]byte, error) {
	list := []byte("[")
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		start := decoder.InputOffset()
		if err := decoder.Decode(new(json.RawMessage)); errors.Is(err, io.EOF) {
			return jsonString.ReplaceAllFunc(append(list, ']'), requote), nil
		} else if err != nil {
			return nil, jsonError(name, text, err)
		}
		list = append(append(list, text[start:decoder.InputOffset()]...), ',')
	}
}

// requote writes a valid JSON string with Go's escapes, all of which YAML has too.
func requote(quoted []byte) []byte {
	var value string
	_ = json.Unmarshal(quoted, &value)
	return strconv.AppendQuote(nil, value)
}

func jsonError(name string, text []byte, err error) error {
	read, cause := bytes.TrimRight(text, " \t\n"), "the JSON ends too soon: a bracket or quote is not closed"
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		read, cause = text[:syntax.Offset-1], "broken JSON: "+err.Error()
	}
	return &Error{name, 1 + bytes.Count(read, []byte("\n")), cause}
}
