package frame

import (
	"errors"
	"regexp"
	"strings"
)

// AppPrefix and then its model's name make the name in the hello of an app that calls another.
const AppPrefix = "app:"

// Requester says on whose behalf a handler runs.
type Requester struct {
	// Name is that of a token or a certificate. A node takes it from a request only if that comes from one of its app's nodes.
	Name        string
	TraceParent string
}

var traceParent = regexp.MustCompile(`^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$`)

// TraceID returns the id in a W3C traceparent, or "" if that is not valid.
func TraceID(parent string) string {
	if parent == "" || !traceParent.MatchString(parent) {
		return ""
	}
	parts := strings.Split(parent, "-")
	if parts[0] == "ff" || strings.Trim(parts[1], "0") == "" || strings.Trim(parts[2], "0") == "" {
		return ""
	}
	return parts[1]
}

// LogAttrs returns what a log line says of the requester, as names and values by turns.
func (r Requester) LogAttrs() (attrs []any) {
	if r.Name != "" {
		attrs = append(attrs, "caller", r.Name)
	}
	if r.TraceParent != "" {
		attrs = append(attrs, "trace_id", TraceID(r.TraceParent))
	}
	return attrs
}

func (r Requester) check() error {
	if len(r.Name) > MaxKeyBytes || r.TraceParent != "" && TraceID(r.TraceParent) == "" {
		return errors.New("a request's caller has too long a name, or its traceparent is not valid")
	}
	return nil
}
