package rest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tandem-platform/tandem/model"
)

type object map[string]json.RawMessage

func readBody(r *http.Request) ([]byte, error) {
	data, err := io.ReadAll(r.Body)
	if _, large := errors.AsType[*http.MaxBytesError](err); err != nil && !large {
		return nil, invalidField("the body broke off", err)
	}
	return data, err
}

// readJSON reads a request's body, whatever its Content-Type says, into a struct.
func readJSON[T any](r *http.Request) (*T, error) {
	data, err := readBody(r)
	if err != nil {
		return nil, err
	}
	value, err := decode[T](data)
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
