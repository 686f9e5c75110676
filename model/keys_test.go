package model_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tandem-platform/tandem/model"
)

const modelWithKeys = `
model: bank
strings:
  Code: {max: 8}
values:
  Leg:
    fields: {account: uint32}
messages:
  Transfer:
    fields: {from: uint32, to: Leg, account: uint32}
  Visit:
    fields: {where: Code, teller: string, note: string}
  Rate:
    key: pair
    fields: {pair: string}
entities:
  Books:
    fields:
      accounts: {type: map<Account>, found_by: [Transfer.from, Transfer.to.account]}
      branches: map<Branch>
      tellers: map<Teller>
      rates: {type: "map<string, int64>", sharding: partitioned}
  Account: {key: id, fields: {id: uint32}}
  Branch: {key: code, fields: {code: Code}}
  Teller: {key: name, fields: {name: string}}
state: Books
`

func TestKeyFieldsAreThoseNamedOrElseGuessed(t *testing.T) {
	name := filepath.Join(t.TempDir(), "bank.yaml")
	if err := os.WriteFile(name, []byte(modelWithKeys), 0o600); err != nil {
		t.Fatal(err)
	}
	schema, err := model.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	for message, want := range map[string][]string{
		"Transfer": {"accounts from", "accounts to account"},
		"Visit":    {"branches where", "tellers teller"},
		"Rate":     {"rates pair"},
	} {
		var got []string
		for _, key := range schema.KeyFields(schema.Message(message)) {
			text := key.Of.Name
			for _, f := range key.Path {
				text += " " + f.Name
			}
			got = append(got, text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", message, got, want)
		}
	}
}
