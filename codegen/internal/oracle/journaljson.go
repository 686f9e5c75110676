package oracle

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/tandem-platform/tandem/model"
)

// members returns the values in an array or an object, in order.
func (j journalCheck) members(text json.RawMessage) (values []json.RawMessage) {
	in := json.NewDecoder(bytes.NewReader(text))
	for first, _ := in.Token(); in.More(); {
		if first == json.Delim('{') {
			_, _ = in.Token() // an error comes again from Decode
		}
		var value json.RawMessage
		if err := in.Decode(&value); err != nil {
			j.t.Fatalf("%v in %s", err, text)
		}
		values = append(values, value)
	}
	return values
}

func (j journalCheck) sameEntity(path string, text json.RawMessage, plain *entity, declared *model.Struct) {
	fields := j.members(text)
	for i, f := range declared.Fields {
		at, items := path+"/"+f.Name, plain.collections[f.Name]
		switch value, isSet := plain.fields[f.Name]; {
		case isSet:
			j.sameValue(at, fields[i], value, f.Type)
		case !f.Type.IsCollection(): // the hash shows that it is zero
		case f.Type.Kind != model.EntityKind:
			j.sameItems(at, j.members(fields[i]), items, f.Type)
		case string(fields[i]) != "null":
			j.sameItems(at, fields[i:i+1], items, f.Type)
		default:
			j.sameItems(at, nil, items, f.Type)
		}
	}
}

func (j journalCheck) sameItems(path string, got []json.RawMessage, items []item, t model.Type) {
	expect("the length of "+path, len(got), len(items))
	for i, it := range items {
		switch at := fmt.Sprint(path, "#", i); {
		case t.Entity() != "":
			j.sameEntity(at, got[i], it.entity, j.schema.Entity(t.Entity()))
		case t.Kind == model.SetKind:
			j.sameValue(at, got[i], it.key, *t.Key)
		default:
			j.sameValue(at, got[i], it.value, *t.Elem)
		}
	}
}

func (j journalCheck) sameValue(path string, text json.RawMessage, v reflect.Value, t model.Type) {
	switch t.Kind {
	case model.OptionalKind:
		expect(path+"'s presence", string(text) != "null", v.FieldByName("Present").Bool())
		if string(text) != "null" {
			j.sameValue(path, text, v.FieldByName("Value"), *t.Elem)
		}
	case model.ListKind:
		got := j.members(text)
		expect("the length of "+path, len(got), v.Len())
		for i := range got {
			j.sameValue(path, got[i], v.Index(i), *t.Elem)
		}
	case model.ValueKind:
		for i, got := range j.members(text) {
			j.sameValue(path, got, v.Field(i), j.schema.Value(t.Name).Fields[i].Type)
		}
	default:
		got := string(text)
		_ = json.Unmarshal(text, &got) // it stays as it is unless it is a string
		expect(path, got, spell(v))
	}
}

func spell(v reflect.Value) string {
	switch x := v.Interface().(type) {
	case time.Time:
		return x.Format(time.RFC3339Nano)
	case []byte:
		return base64.StdEncoding.EncodeToString(x)
	}
	if v.CanFloat() && math.IsInf(v.Float(), 1) {
		return "Infinity"
	} else if v.CanFloat() {
		return strconv.FormatFloat(v.Float(), 'g', -1, 64)
	}
	return show(v)
}
