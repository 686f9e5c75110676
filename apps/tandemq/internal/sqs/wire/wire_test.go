package wire

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestBothProtocolsGiveOneRequest(t *testing.T) {
	var fromJSON, fromForm Request
	errJSON := new(Decoder).DecodeJSON(&fromJSON, "AmazonSQS.SendMessageBatch", []byte(`{"QueueUrl": "q", "Unknown": [null], "Entries": [
		{"Id": "a", "MessageBody": "\u00e9 \ud83d\ude00", "DelaySeconds": 0},
		{"Id": "b", "MessageAttributes": {"n": {"DataType": "Binary", "BinaryValue": "AP8="}}}]}`))
	errForm := new(Decoder).DecodeQuery(&fromForm, []byte("Action=SendMessageBatch&QueueUrl=q"), []byte(strings.ReplaceAll(
		"E.10.Id=b&E.10.MessageAttribute.1.Name=n&E.10.MessageAttribute.1.Value.DataType=Binary&E.10.MessageAttribute.1.Value.BinaryValue=AP8%3D"+
			"&E.9.Id=a&E.9.MessageBody=%C3%A9+😀&E.9.DelaySeconds=0", "E.", "SendMessageBatchRequestEntry.")))
	if errJSON != nil || errForm != nil || !reflect.DeepEqual(fromJSON, fromForm) || string(fromJSON.Entries[0].Body) != "é 😀" {
		t.Errorf("got\n%+v, %v\n%+v, %v", fromJSON, errJSON, fromForm, errForm)
	}
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`{"MessageBody": "a\n\u0041", "Tags": {"a": "b"}, "x": [-1.5e3, true]}`, `{"MessageBody": "\ud800"}`, `{"a":` + strings.Repeat("[", 100), `{} x`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var r Request
		var want map[string]json.RawMessage
		if new(Decoder).DecodeJSON(&r, "", bytes.Clone(body)) != nil || len(bytes.TrimSpace(body)) == 0 {
			return
		} else if err := json.Unmarshal(body, &want); err != nil {
			t.Fatalf("accepted what is not JSON: %v", err)
		}
		var text *string
		if json.Unmarshal(want["MessageBody"], &text) == nil && text != nil && utf8.Valid(r.Body) && *text != string(r.Body) {
			t.Errorf("got %q, want %q", r.Body, *text)
		}
	})
}

func FuzzForm(f *testing.F) {
	for _, seed := range []string{"MessageBody=a+%26&Tag.1.Key=a&Tag.1.Value=b", "a.b.c.d.e.f.g.h.i=1", "MessageBody=%4"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, form string) {
		var r Request
		want, err := url.ParseQuery(form)
		if new(Decoder).DecodeQuery(&r, nil, []byte(form)) == nil && err == nil && strings.Join(want["MessageBody"], "") != string(r.Body) {
			t.Errorf("got %q, want %q", r.Body, want["MessageBody"])
		}
	})
}

func FuzzTextStaysText(f *testing.F) {
	f.Add("</Body>]]>&\"\\\r\n\x00\xff")
	f.Add(strings.Repeat("<é", pieceBytes))
	f.Fuzz(func(t *testing.T, text string) {
		for protocol, unmarshal := range map[Protocol]func([]byte, any) error{Query: xml.Unmarshal, JSON: json.Unmarshal} {
			var reply Reply
			var got struct {
				Body string `xml:"XResult>Body"`
			}
			recorder := httptest.NewRecorder()
			reply.Reset(recorder, protocol)
			reply.Result("X", func() { reply.Text("Body", text) })
			if err := unmarshal(recorder.Body.Bytes(), &got); err != nil || got.Body != toText(text) {
				t.Errorf("got %q and %v", got.Body, err)
			}
		}
	})
}
