package manifest

import "fmt"

// Errorf returns an Error at the node, led by its path.
func (n *Node) Errorf(format string, args ...any) *Error {
	cause := fmt.Sprintf(format, args...)
	if path := n.Path(); path != "" {
		cause = path + ": " + cause
	}
	return &Error{File: n.File, Line: n.Line, Cause: cause}
}

// Error is an error at a place in a file. Line is zero when it concerns the whole file.
type Error struct {
	File  string
	Line  int
	Cause string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// Severity is the level of a Diagnostic.
type Severity string

const (
	// Note is worth knowing, and needs no change.
	Note Severity = "note"
	// Warning is about something that probably does not work as its author meant.
	Warning Severity = "warning"
)

// Diagnostic is a note or a warning about a field or an object.
type Diagnostic struct {
	Severity Severity
	File     string
	Line     int
	// Path names the field. It is empty for a whole object.
	Path    string
	Message string
}

// Diagnosticf returns a Diagnostic at the node.
func (n *Node) Diagnosticf(severity Severity, format string, args ...any) Diagnostic {
	return Diagnostic{severity, n.File, n.Line, n.Path(), fmt.Sprintf(format, args...)}
}

func (d Diagnostic) String() string {
	if d.Path == "" {
		return fmt.Sprintf("%s: %s:%d: %s", d.Severity, d.File, d.Line, d.Message)
	}
	return fmt.Sprintf("%s: %s:%d: %s: %s", d.Severity, d.File, d.Line, d.Path, d.Message)
}
