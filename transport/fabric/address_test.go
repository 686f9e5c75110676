package fabric

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func spy(got *Address) Driver {
	return Driver{Scheme: "log", TLSScheme: "logs", Params: []string{"depth"}, Open: func(a Address) (Broker, error) {
		*got = a
		_, err := a.Number("depth", 1, 1, 9)
		return nil, err
	}}
}

func TestParseGivesADriverItsPart(t *testing.T) {
	file := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(file, []byte("from file\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for url, want := range map[string]string{
		"log://:1,[::1]:2/a/%23?depth=3&format=json": "[127.0.0.1:1 [::1]:2] a/#   false map[depth:3]",
		"logs://me:p%2F@ss@far:1/a":                  "[far:1] a me p/@ss true map[]",
		"log://me:x@far:1/a?insecure=true":           "[far:1] a me x false map[]",
		"log://me@:1/a?password-file=" + file:        "[127.0.0.1:1] a me from file false map[]",
	} {
		var a Address
		topic, err := Parse(url, spy(&a))
		if got := fmt.Sprint(a.Hosts, " ", a.Topic, " ", a.User, " ", a.Password, " ", a.TLS != nil, a.Params); err != nil || got != want || strings.ContainsAny(topic.String(), "@?") {
			t.Errorf("%s: got %q, called %v (%v); want %q", url, got, topic, err, want)
		}
	}
}

func TestParseSaysWhatIsWrongAndKeepsThePassword(t *testing.T) {
	for url, want := range map[string]string{
		"me:secret@:1/a":                      "SCHEME://",
		"me:secret://:1/a":                    "it has log://",
		"log://me:secret@far/a":               "HOST:PORT",
		"log://me:secret/a":                   "HOST:PORT",
		"log://me:12/secret@:1/a":             "%2F",
		"log://me:secret%@:1/a":               "hexadecimal",
		"log://me:secret@:1":                  "no topic",
		"log://me:secret@far:1/a":             "in clear",
		"log://me:secret@:1/a?dept=1":         "depth",
		"log://:1/a?password=secret":          "unknown parameter",
		"log://me:secret@:1/a?depth=10":       "from 1 to 9",
		"log://me:secret@:1/a?format=xml":     "binary or json",
		"log://me:secret@:1/a?resume=oldest":  "TOKEN:CHOICE",
		"log://me:secret@:1/a?ca=fabric.go":   "no certificate",
		"log://me:secret@:1/a?cert=fabric.go": "cert and key",
	} {
		if _, err := Parse(url, spy(new(Address))); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "secret") {
			t.Errorf("%s: got %v, want %q", url, err, want)
		}
	}
}

func FuzzParseAddress(f *testing.F) {
	f.Add("me:x@a:1,[::1]:2/t%23?depth=3")
	f.Fuzz(func(t *testing.T, text string) {
		if a, err := parseAddress(text); err == nil && (a.Topic == "" || len(a.Hosts) == 0 || strings.Contains(fmt.Sprint(a.Hosts), "@")) {
			t.Errorf("got %+v", a)
		}
	})
}

func FuzzParseChoices(f *testing.F) {
	f.Add("0123abcd:newer,ffffffff:skip")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, _ := parseChoices(text)
		for token, chosen := range parsed {
			if !strings.Contains(text, token+":"+string(chosen)) || len(token) != tokenBytes {
				t.Errorf("%q gives %v", text, parsed)
			}
		}
	})
}
