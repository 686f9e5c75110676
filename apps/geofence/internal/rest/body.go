package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tandem-platform/tandem/model"
)

// maxMembers keeps a body of tiny members from taking many times its size as a map.
const maxMembers = 10_000

type object map[string]json.RawMessage

func hasTooManyMembers(data []byte) bool {
	value := gjson.ParseBytes(data)
	members := 0
	value.ForEach(func(_, _ gjson.Result) bool {
		members++
		return members <= maxMembers
	})
	return value.IsObject() && members > maxMembers
}

type bodyKey struct{}

func withBody(r *http.Request, body []byte) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), bodyKey{}, body))
}

// bodyOf returns a request's whole body, which is valid until its handler returns.
func bodyOf(r *http.Request) []byte {
	body, _ := r.Context().Value(bodyKey{}).([]byte)
	return body
}

// readJSON reads a request's body, whatever its Content-Type says, into a struct.
func readJSON[T any](r *http.Request) (*T, error) {
	value, err := decode[T](bodyOf(r))
	return value, invalid(err)
}

// decode goes a field at a time, so that each error names its field. A null
// sets a field to zero, which for most means none.
func decode[T any](data []byte) (*T, error) {
	given, err := parseObject(data)
	if err != nil {
		return nil, err
	}
	value := new(T)
	fields := fieldsOf(reflect.ValueOf(value).Elem())
	if _, isPlace := fields["geometry"]; isPlace && string(given["type"]) == `"Feature"` {
		if hasTooManyMembers(given["properties"]) {
			return nil, fmt.Errorf("properties: there are over %d, which is the limit", maxMembers)
		}
		given = flattenFeature(given, fields)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		field, known := fields[name]
		if !known {
			return nil, fmt.Errorf("unknown field %.100q; %s", name, model.Suggest(name, slices.Sorted(maps.Keys(fields))))
		} else if err := decodeField(given[name], field); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return value, nil
}

func parseObject(data []byte) (given object, err error) {
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil || !utf8.Valid(data) {
		return nil, errors.New("the body is not UTF-8")
	}
	if hasTooManyMembers(data) {
		return nil, fmt.Errorf("the body is over the limit of %d fields", maxMembers)
	}
	err = json.Unmarshal(data, &given)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && len(bytes.TrimSpace(data)) > 0 {
		return nil, fmt.Errorf("the body is not JSON: line %d: %w", 1+bytes.Count(data[:max(0, syntax.Offset-1)], []byte("\n")), err)
	} else if err != nil || given == nil {
		return nil, errors.New("the body must be a JSON object")
	}
	return given, nil
}

func fieldsOf(value reflect.Value) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for field, v := range value.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields[name] = v
	}
	return fields
}

func decodeField(data json.RawMessage, field reflect.Value) error {
	if string(data) == "null" && field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		return nil
	}
	err := json.Unmarshal(data, field.Addr().Interface())
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("it must be %s, not %.40s", describe(wrong.Type), data)
	}
	return err
}

func describe(wanted reflect.Type) string {
	switch wanted.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Uint16:
		return "a whole number up to 65535"
	case reflect.Uint64:
		return "a whole number"
	default:
		return "a number"
	}
}

// flattenFeature keeps what a GeoJSON Feature says of the fields. Its other properties are its owner's business.
func flattenFeature(feature object, fields map[string]reflect.Value) object {
	var properties object
	_ = json.Unmarshal(feature["properties"], &properties) // it may have none
	flat := object{}
	for name, value := range properties {
		if _, known := fields[name]; known && string(value) != "null" {
			flat[name] = value
		}
	}
	delete(flat, "id")
	for _, id := range []json.RawMessage{properties["name"], properties["id"], feature["id"]} {
		if bytes.HasPrefix(id, []byte(`"`)) {
			flat["id"] = id
		} else if bytes.IndexAny(id, "-0123456789") == 0 {
			flat["id"] = fmt.Appendf(nil, "%q", id)
		}
	}
	if geometry, found := feature["geometry"]; found {
		flat["geometry"] = geometry
	}
	return flat
}
