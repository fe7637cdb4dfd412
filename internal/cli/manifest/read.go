package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Limits on one file. The manual states them.
const (
	// MaxBytes bounds a file, and separately the text that its aliases add.
	MaxBytes = 8 << 20
	// MaxEntries bounds the keys and list items. The YAML library takes some 200 bytes for each, however short it is.
	MaxEntries = 400_000
	// MaxAliasValues bounds the values that aliases add.
	MaxAliasValues = 100_000
	// MaxDepth bounds nesting.
	MaxDepth = 100
)

// ReadPaths returns the objects in some files. A path may be "-" for stdin, or a folder, which stands for the
// .yaml, .yml and .json files in it. Every broken file is reported, not just the first.
func ReadPaths(paths []string, stdin io.Reader) ([]*Node, error) {
	var objects []*Node
	var errs []error
	for _, path := range paths {
		files, err := expand(path)
		errs = append(errs, err)
		for _, file := range files {
			found, err := readFile(file, stdin)
			objects, errs = append(objects, found...), append(errs, err)
		}
	}
	return objects, errors.Join(errs...)
}

func expand(path string) ([]string, error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // Opening the file reports it.
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	var files []string
	for _, entry := range entries {
		if !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(entry.Name()))) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if len(files) == 0 {
		return nil, &Error{File: path, Cause: "the folder has no .yaml, .yml or .json file"}
	}
	return files, nil
}

func readFile(path string, stdin io.Reader) ([]*Node, error) {
	if path == "-" {
		return Read("stdin", stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	defer file.Close()
	return Read(path, file)
}

func fileError(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return &Error{File: path, Cause: err.Error()}
}

// Read returns the objects in one file, each a Mapping. Lists are unpacked, and empty documents left out.
func Read(name string, r io.Reader) ([]*Node, error) {
	raw, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, fileError(name, err)
	}
	if len(raw) > MaxBytes {
		return nil, &Error{File: name, Cause: fmt.Sprintf("the file is larger than the limit of %d MiB: split it", MaxBytes>>20)}
	}
	text, err := normalize(name, raw)
	if err != nil {
		return nil, err
	}
	if countEntries(text) > MaxEntries {
		return nil, &Error{File: name, Cause: fmt.Sprintf(
			"the file has more than the limit of %d keys and list items, counted by their punctuation: split it", MaxEntries)}
	}
	documents, err := parse(name, text)
	if err != nil {
		return nil, err
	}
	return unpack(documents)
}

// countEntries returns an upper bound on a file's keys and list items, without parsing it: each comes with one of
// these characters. The YAML library has no limit of its own, and cannot be stopped within a document.
func countEntries(text []byte) int {
	count := 0
	for _, indicator := range []string{",", ":", "?", "[", "{", "- ", "-\t", "-\n", "-\u0085", "-\u2028", "-\u2029"} {
		count += bytes.Count(text, []byte(indicator))
	}
	return count
}

func parse(name string, text []byte) ([]*Node, error) {
	if !startsLikeJSON.Match(text) {
		return parseYAML(name, text)
	}
	converted, jsonErr := jsonToYAML(name, text)
	if jsonErr == nil {
		return parseYAML(name, converted)
	}
	// YAML's flow style can start in the same way.
	if documents, err := parseYAML(name, text); err == nil {
		return documents, nil
	}
	return nil, jsonErr
}

func unpack(documents []*Node) ([]*Node, error) {
	var objects []*Node
	for _, document := range documents {
		document.parent = nil
		items := document
		if inner := document.Get("items"); inner != nil && strings.HasSuffix(document.Get("kind").String(), "List") {
			items = inner
		}
		switch {
		case items.Shape == List:
			found, err := unpack(items.Children)
			if err != nil {
				return nil, err
			}
			objects = append(objects, found...)
		case items.Shape == Scalar:
			return nil, items.Errorf("this is plain text, not an object: a manifest holds lines such as `kind: Name`")
		case items != document && !items.Empty():
			return nil, items.Errorf("must be a list: begin each item with a dash")
		case !items.Empty():
			objects = append(objects, document)
		}
	}
	return objects, nil
}
