package manifest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

const clean = "kind: A\nspec:\n  name: Åse 😀\n  size: 2\n  script: |\n    one\n    two\n"

func values(t *testing.T, text string) []any {
	t.Helper()
	objects, err := Read("f", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	var all []any
	for _, object := range objects {
		all = append(all, object.Unstructured())
	}
	return all
}

func asUTF16(order binary.AppendByteOrder, text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	const asJSON = `{"kind": "A", "spec": {"name": "\u00c5se \ud83d\ude00", "size": 2.0, "script": "one\ntwo\n"}}`
	for name, text := range map[string]string{
		"CRLF":                 crlf,
		"CR":                   strings.ReplaceAll(clean, "\n", "\r"),
		"byte-order mark":      byteOrderMark + clean,
		"joined files":         byteOrderMark + "---\n" + byteOrderMark + clean,
		"PowerShell's UTF-16":  asUTF16(binary.LittleEndian, byteOrderMark+crlf),
		"big-endian UTF-16":    asUTF16(binary.BigEndian, byteOrderMark+clean),
		"JSON":                 asJSON,
		"JSON with tabs":       strings.ReplaceAll(asJSON, ", ", ",\n\t"),
		"JSON array":           "[" + asJSON + "]",
		"JSON values in a row": "{}\n" + asJSON + "\nnull",
		"List":                 `{"kind": "List", "items": [` + asJSON + `]}`,
		"empty documents":      "---\n# nothing\n---\n" + clean + "...\n---\nkind: List\nitems: []\n---\n",
		"anchors":              "kind: A\nspec:\n  <<: [&a {size: 2, name: x}, {size: 3}, *a]\n  name: Åse 😀 # own\n  script: \"one\\ntwo\\n\"\n",
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(values(t, clean), values(t, text)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestScalarsHaveTheTypesThatKubectlGivesThem(t *testing.T) {
	for _, scalar := range strings.Fields(`on Off y no "on" 1e3 '1e3' 0755 0o17 0x1F 089 1_000 1.5 2.0 -3 +4 ~ null true TRUE
		2024-01-06 2024-01-06T00:00:00+01:00 12:30 500m 4Gi 1.2.3 =`) {
		text := "v: " + scalar
		encoded, err := yaml.YAMLToJSON([]byte(text))
		var want any
		if err := errors.Join(err, utiljson.Unmarshal(encoded, &want)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff([]any{want}, values(t, text)); diff != "" {
			t.Errorf("%s: %s", scalar, diff)
		}
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	return text
}

func flowList(items int) string { return "x: [" + strings.Repeat("0,", items-1) + "0]" }

func TestJSONStringsKeepEveryCharacter(t *testing.T) {
	const text = `{"v": "\/ \\/ \" \b\f\n\r\t \u0000 \ud83d\ude00 \ud83d # ` + "\u007f \u0085 \u2028 å" + `", "<<": "key"}`
	var want any
	if err := utiljson.Unmarshal([]byte(text), &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]any{want}, values(t, text)); diff != "" {
		t.Error(diff)
	}
}

func TestABrokenFileGetsFileLineAndCause(t *testing.T) {
	for _, tt := range []struct{ name, text, place, cause string }{
		{"tab", "a:\n  b: 1\n\tc: 2\n", "f:3:", "spaces, not tabs"},
		{"indentation", "x: 1\na:\n    b: 1\n    c: 2\n    d: 3\n  e: 4\nf: 5\n", "f:6:", "indentation"},
		{"open quote", "a: 1\nb: \"two\nc: 3\n", "f:2:", "close the quote"},
		{"unknown anchor", "a: 1\nb: *none\nc: 1\n", "f:2:", "unknown anchor"},
		{"repeated key", "a: 1\nb: 2\na: 3\n", "f:3:", "already set on line 1"},
		{"second document", "a: 1\n---\nb: 1\nc: d: e\n", "f:4:", "quote a value"},
		{"template", "a: 1\nb: {{ .Values.b }}\n", "f:2:", "helm template"},
		{"no-break space", "a:\u00a0b\nc: d\n", "f:2:", "no-break space"},
		{"fence", "```yaml\na: 1\n```\n", "f:1:", "Markdown fence"},
		{"comment above JSON", "// exported\n{\n  \"a\": 1\n}", "f:3:", "remove the // comment"},
		{"Latin-1", "a: 1\nb: \xe5\n", "f:2:", "not UTF-8"},
		{"control character", "a: 1\nb: \x1b[0m\n", "f:2:", "U+001B"},
		{"cut UTF-16", "\xff\xfea\x00b", "f:", "UTF-16"},
		{"UTF-16 with no mark", asUTF16(binary.LittleEndian, clean), "f:1:", "UTF-16 without a byte-order mark: save it as UTF-8"},
		{"big-endian UTF-16 with no mark", asUTF16(binary.BigEndian, clean), "f:1:", "UTF-16 without a byte-order mark: save it as UTF-8"},
		{"plain text", "\nhello\n", "f:2:", "not an object"},
		{"JSON", "{\n\"a\": 1,\n\"b\": [1 2}\n}", "f:3:", "broken JSON"},
		{"repeated JSON key", "{\n\"a\": 1,\n\"a\": 2}", "f:3:", "already set on line 2"},
		{"cut JSON", "{\"a\": 1}\n{\"a\":\n[1,\n", "f:3:", "is not closed"},
		{"second JSON value", "{\"a\": 1}\n\n{\"a\": 1,\n\"b\" 2}\n\n\n", "f:4:", "broken JSON"},
		{"repeated key in a second JSON value", "{\"a\": 1}\n{\"a\": 1,\n\"a\": 2}", "f:3:", "already set on line 2"},
		{"too many items", flowList(4_000_000), "f:", "limit of 400000 keys and list items"},
		{"too many JSON items", `{"x": [` + strings.Repeat("0,", MaxEntries) + "0]}", "f:", "limit of 400000"},
		{"too many block items", strings.Repeat("-\n", MaxEntries+1), "f:", "limit of 400000"},
		{"too large", "a: " + strings.Repeat("x", MaxBytes), "f:", "limit of 8 MiB"},
		{"alias bomb", aliasBomb(), "f:5:", "aliases expand past"},
		{"long text many times", "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 9) + "]", "f:2:", "aliases expand past"},
		{"alias in itself", "a: &a [*a]\n", "f:1:", "nest deeper"},
		{"deep JSON", strings.Repeat(`{"a":`, 500) + "1" + strings.Repeat("}", 500), "f:1:", "nest deeper"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			_, err := Read("f", strings.NewReader(tt.text))
			if err == nil || !strings.HasPrefix(err.Error(), tt.place+" ") || !strings.Contains(err.Error(), tt.cause) {
				t.Errorf("got %v, want %s … %s", err, tt.place, tt.cause)
			}
		})
	}
}

func TestFoldersAndStdinAreReadAndEveryBadFileIsNamed(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"a.yaml": "kind: A", "b.JSON": `{"kind": "B"}`, "c.yml": "[", "notes.txt": "["} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	objects, err := ReadPaths([]string{dir, "-", "absent.yaml"}, strings.NewReader("kind: C"))
	var kinds string
	for _, object := range objects {
		kinds += object.Get("kind").String()
	}
	if message := fmt.Sprint(err); kinds != "ABC" || strings.Count(message, "\n") != 1 ||
		!strings.Contains(message, "c.yml:1") || !strings.Contains(message, "absent.yaml: no such file") {
		t.Errorf("got kinds %q and error %v", kinds, err)
	}
}

// BenchmarkRead shows the memory that the densest files take, just within MaxEntries and far past it.
func BenchmarkRead(b *testing.B) {
	var keys strings.Builder
	for i := range MaxEntries - 2 {
		fmt.Fprintf(&keys, "k%d,", i)
	}
	for _, bb := range []struct {
		name, text string
		refused    bool
	}{
		{"4000000 items", flowList(4_000_000), true},
		{"most items", flowList(MaxEntries - 1), false},
		{"most keys", "x: {" + keys.String() + "}", false},
	} {
		b.Run(bb.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Read("f", strings.NewReader(bb.text)); (err != nil) != bb.refused {
					b.Fatalf("got error %v", err)
				}
			}
		})
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{clean, aliasBomb(), `[{"a": [1, 2.5, null]}] {"b": true}`, "a: &a {b: c}\n<<: *a\n---\n- ? x\n", "\xff\xfea\x00:\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		objects, err := Read("f", strings.NewReader(text))
		if _, located := errors.AsType[*Error](err); err != nil && !located {
			t.Errorf("%v names no file", err)
		}
		for _, object := range objects {
			if _, ok := object.Unstructured().(map[string]any); !ok {
				t.Errorf("%v is not a mapping", object.Unstructured())
			}
		}
	})
}
