package topology

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tandem-platform/tandem/model"
)

const sample = `data: kept
apps:
  till:
    package: ./till
    port: 7401
    subscribe: {prices: office}
    settings: {sync: yes, Log_Level: info, downstream: [a, b]}
  office:
    command: bin/shop office
    alone: true
`

func TestAFileReadsTheSameHoweverItIsSaved(t *testing.T) {
	path := filepath.Join("shop", "up.yaml")
	at := func(line int) model.Pos { return model.Pos{File: path, Line: line} }
	want := Topology{Dir: "shop", Apps: []App{
		{Name: "office", Pos: at(8), Command: []string{"bin/shop", "office"}, Alone: true, Data: filepath.Join("shop", "kept", "office")},
		{
			Name: "till", Pos: at(3), Package: "./till", Port: 7401, Data: filepath.Join("shop", "kept", "till"),
			Subscriptions: []Subscription{{"prices", "office", at(6)}},
			Flags: []Flag{
				{"--sync=true", "sync", at(7)}, {"--log-level=info", "log-level", at(7)},
				{"--downstream=a", "downstream", at(7)}, {"--downstream=b", "downstream", at(7)},
			},
		},
	}}
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + sample)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string]string{
		"plain": sample, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"), "UTF-16": string(wide),
		"capitals": strings.NewReplacer("apps", "Apps", "  office", "  Office", "true", "TRUE").Replace(sample), "a closing rule": sample + "---\n",
	} {
		if got, err := parse(path, []byte(text), ""); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, error %v", name, got, err)
		}
	}
}

var mistakes = map[string]string{
	"":                                       `f:1: the file is empty`,
	"apps:":                                  `f:1: there are no apps`,
	"- a":                                    `f:1: the file must be a mapping`,
	"apps:\n\ta: b":                          `f:2: not valid YAML`,
	"apps: {}\n---\napps: {}":                `f:2: a second YAML document`,
	"aps: {}":                                `f:1: unknown key "aps"; did you mean "apps"?`,
	"version: 2":                             `f:1: version "2" is not known`,
	"apps:\n a:":                             `f:2: a has nothing to run`,
	"apps:\n a: ./a":                         `f:2: a must be a mapping, like {package: ./a}`,
	"apps:\n ../a: {package: .}":             `f:2: "../a" cannot be a name`,
	"apps:\n a:\n  pakage: .":                `f:3: unknown key "pakage"; did you mean "package"?`,
	"apps:\n a:\n  package:":                 `f:3: package has no value`,
	"apps:\n a:\n  package: [x]":             `f:3: package takes a single value`,
	"apps:\n a:\n  command: x 'y z'":         `f:3: no shell reads the command`,
	"apps:\n a: {package: ., command: x}":    `f:2: a has both`,
	"apps:\n a: {package: ., alone: maybe}":  `f:2: alone is "maybe"`,
	"apps:\n a: {package: ., port: 65000}":   `f:2: port is "65000"`,
	"apps:\n a: {package: .}\n A: {}":        `f:3: "a" is already on line 2`,
	"apps:\n a:\n  settings: {listen: x}":    `f:3: each node is given its own listen`,
	"apps:\n a:\n  settings: {tls-ca: x}":    `f:3: these nodes are on loopback`,
	"apps:\n a:\n  settings: {subscribe: x}": `f:3: subscribe goes beside settings`,

	"apps:\n a: {package: ., subscribe: {c: a}}":                              `f:2: a cannot subscribe to itself`,
	"apps:\n shop: {package: .}\n a: {package: ., subscribe: {c: shpo}}":      `f:3: there is no app "shpo"; did you mean "shop"?`,
	"apps:\n a: {package: ., port: 7401}\n b: {package: ., port: 7412}":       `f:3: a and b both need port 7412`,
	"apps:\n s: {package: .}\n a: &a {package: ., subscribe: {c: s}}\n b: *a": `f:3: a already reads c from s`,
}

func TestAMistakeIsNamedOnceWithItsLine(t *testing.T) {
	for text, want := range mistakes {
		if _, err := parse("f", []byte(text), ""); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q: got error %v, want %s", text, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	many := "apps:\n"
	for i := range maxApps + 1 {
		many += fmt.Sprintf(" a%d: {package: .}\n", i)
	}
	for text, want := range map[string]string{many: "limit of 32 apps", strings.Repeat("#", maxFileBytes+1): "limit of 1 MiB"} {
		path := filepath.Join(t.TempDir(), "up.yaml")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %s", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	for text := range mistakes {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		topology, err := parse("f", text, "root")
		if err != nil {
			return
		}
		for _, app := range topology.Apps {
			if filepath.Dir(app.Data) != "root" || (app.Package == "") == (len(app.Command) == 0) {
				t.Errorf("accepted %+v", app)
			}
		}
	})
}
