package convert

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/runneroperator/runner-operator/internal/cli/manifest"
)

// read returns a field as a T, or the zero T if it is absent, and marks the parts that a T can hold as handled.
// The type guides the reading, so a label such as 0755 or on stays the text that was written.
func read[T any](t *tracker, n *manifest.Node) T {
	var value T
	t.decode(n, reflect.ValueOf(&value).Elem())
	return value
}

// readOr is read with ARC's default for an absent field.
func readOr[T any](t *tracker, n *manifest.Node, fallback T) T {
	if n.Absent() {
		return fallback
	}
	return read[T](t, n)
}

// count reads a number of runners.
func (t *tracker) count(n *manifest.Node, fallback int) int {
	value := int(readOr(t, n, int32(fallback)))
	if value < 0 {
		t.fail(n, "must not be negative")
		return fallback
	}
	return value
}

func (t *tracker) decode(n *manifest.Node, into reflect.Value) {
	if n.Absent() {
		return
	}
	if custom, ok := into.Addr().Interface().(json.Unmarshaler); ok {
		t.decodeCustom(n, custom)
		return
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		t.decode(n, into.Elem())
	case reflect.Struct:
		t.decodeFields(t.enter(n), into)
	case reflect.Slice:
		for _, item := range t.items(n) {
			if !item.Absent() {
				into.Set(reflect.Append(into, t.decodeNew(item, into.Type().Elem())))
			}
		}
	case reflect.Map:
		if t.enter(n) == nil {
			return
		}
		into.Set(reflect.MakeMap(into.Type()))
		for _, entry := range n.Children {
			if !entry.Absent() {
				into.SetMapIndex(reflect.ValueOf(entry.Key).Convert(into.Type().Key()), t.decodeNew(entry, into.Type().Elem()))
			}
		}
	default:
		t.decodeScalar(n, into)
	}
}

func (t *tracker) decodeNew(n *manifest.Node, kind reflect.Type) reflect.Value {
	value := reflect.New(kind).Elem()
	t.decode(n, value)
	return value
}

func (t *tracker) decodeFields(n *manifest.Node, into reflect.Value) {
	for field, value := range into.Fields() {
		switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case key == "" && field.Anonymous:
			t.decodeFields(n, value)
		case key != "" && key != "-":
			t.decode(n.Get(key), value)
		}
	}
}

func (t *tracker) decodeScalar(n *manifest.Node, into reflect.Value) {
	t.markHandled(n)
	switch {
	case into.Kind() == reflect.String && n.Shape == manifest.Scalar:
		into.SetString(n.Text)
	case into.Kind() == reflect.Bool:
		truth, ok := n.Scalar.(bool)
		if !ok && n.Text != "true" && n.Text != "false" {
			t.fail(n, "must be true or false")
		}
		into.SetBool(truth || n.Text == "true")
	case into.CanInt():
		number, ok := n.Scalar.(int64)
		if !ok {
			parsed, err := strconv.ParseInt(n.Text, 10, 64)
			// A quoted 0755 could be octal or decimal.
			number, ok = parsed, err == nil && strconv.FormatInt(parsed, 10) == n.Text
		}
		if !ok || into.OverflowInt(number) {
			t.fail(n, "must be a whole number that fits in %d bits", into.Type().Bits())
			return
		}
		into.SetInt(number)
	default:
		t.fail(n, "must be one piece of text, not a list or mapping")
	}
}

// decodeCustom reads the types that parse themselves: quantities, ports and times.
func (t *tracker) decodeCustom(n *manifest.Node, into json.Unmarshaler) {
	t.markHandled(n)
	if quantity, ok := into.(*resource.Quantity); ok {
		// The parser works out a huge exponent digit by digit, for hours.
		_, exponent, _ := strings.Cut(strings.ToLower(n.Text), "e")
		if len(exponent) > len("+99") || quantity.UnmarshalJSON([]byte(n.Text)) != nil {
			t.fail(n, "must be a quantity, such as 500m, 2 or 4Gi")
		}
		return
	}
	encoded, err := json.Marshal(n.Unstructured())
	if err == nil {
		err = into.UnmarshalJSON(encoded)
	}
	if err != nil {
		t.fail(n, "cannot be read: %v", err)
	}
}
